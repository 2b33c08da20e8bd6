#include "control/replay/parts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "control/base/memory.h"
#include "protocol/numbers.h"

struct part_task {
	struct disk_task task;
	const struct store *store;
	struct codec *codec;
	struct file_prefix prefix;
	uint32_t epoch;
	bool must_be_replay;

	uint64_t offset;
	ssize_t size; /* -1 if there is no file */
	part_chunk_read *read;
	void *context;
	uint8_t chunk[];
};

static struct path part_path(const struct part_task *part, const char *suffix, uint32_t epoch)
{
	char numbered[32];
	format_into(numbered, sizeof numbered, "%s-%u", suffix, epoch);
	return store_path(part->store, &part->prefix, numbered);
}

static struct part_task *task_new(struct replays *replays, struct part_name name, size_t size)
{
	struct part_task *part = must(malloc(sizeof *part + size));
	*part = (struct part_task){.task.size = sizeof *part + size,
				   .store = &replays->store,
				   .codec = replays_writer(replays, name.identity->instance)->codec,
				   .prefix = file_prefix_of(name.identity),
				   .epoch = name.epoch,
				   .must_be_replay = name.must_be_replay};
	return part;
}

static void submit(struct replays *replays, const struct room_identity *identity,
		   struct part_task *part, void (*work)(struct disk_task *task))
{
	part->task.work = work;
	disk_submit(replays_writer(replays, identity->instance)->disk, &part->task);
}

static void rename_after_epoch(const struct part_task *part, const char *suffix,
			       const char *new_suffix)
{
	struct path from = store_path(part->store, &part->prefix, suffix);
	struct replay_header header;
	uint32_t epoch = 1;
	FILE *file = fopen(from.text, "rbe");
	if (!file)
		return;
	if (replay_read_header(file, part->codec->block, &header) == REPLAY_OK)
		for (struct segment_ref ref = {.end = ftello(file)};
		     segment_find(file, ref.end, &ref);)
			epoch = (uint32_t)max(epoch, ref.epoch);
	(void)fclose(file);
	struct path to = part_path(part, new_suffix, epoch);
	(void)rename(from.text, to.text);
}

static void set_aside(struct disk_task *task)
{
	rename_after_epoch((struct part_task *)task, REPLAY_SUFFIX, MOVED_SUFFIX);
	rename_after_epoch((struct part_task *)task, HISTORY_SUFFIX, HISTORY_SUFFIX);
}

void part_set_aside(struct replays *replays, const struct room_identity *identity)
{
	submit(replays, identity, task_new(replays, (struct part_name){.identity = identity}, 0),
	       set_aside);
}

static void read_chunk(struct disk_task *task)
{
	struct part_task *part = (struct part_task *)task;
	struct path replay = part_path(part, MOVED_SUFFIX, part->epoch);
	struct path history = part_path(part, HISTORY_SUFFIX, part->epoch);
	int file = open(replay.text, O_RDONLY | O_CLOEXEC);
	if (file < 0 && !part->must_be_replay)
		file = open(history.text, O_RDONLY | O_CLOEXEC);
	part->size = -1;
	if (file < 0)
		return;
	part->size = pread(file, part->chunk, task->size - sizeof *part, (off_t)part->offset);
	close(file);
}

static void on_chunk_read(struct disk_task *task)
{
	struct part_task *part = (struct part_task *)task;
	part->read(part->context, part->size < 0 ? (struct bytes){0}
						 : (struct bytes){part->chunk, (size_t)part->size});
}

void part_read(struct replays *replays, struct part_name name, uint64_t offset, size_t size,
	       part_chunk_read *read, void *context)
{
	struct part_task *part = task_new(replays, name, size);
	part->task.done = on_chunk_read;
	part->offset = offset;
	part->read = read;
	part->context = context;
	submit(replays, name.identity, part, read_chunk);
}

static void delete_history(struct disk_task *task)
{
	struct part_task *part = (struct part_task *)task;
	struct path path = part_path(part, HISTORY_SUFFIX, part->epoch);
	store_delete(path.text);
}

void part_release(struct replays *replays, struct part_name name)
{
	submit(replays, name.identity, task_new(replays, name, 0), delete_history);
}
