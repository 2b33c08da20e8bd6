#include "control/replay/parts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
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
	size_t size_max;
	struct bytes chunk;
	part_chunk_read *read;
	void *context;
};

static struct path part_path(const struct part_task *part, const char *suffix, uint32_t epoch)
{
	char numbered[32];
	format_into(numbered, sizeof numbered, "%s-%u", suffix, epoch);
	return store_path(part->store, &part->prefix, numbered);
}

static struct part_task *task_new(struct replays *replays, struct part_name name)
{
	struct part_task *part = must(malloc(sizeof *part));
	*part = (struct part_task){.task.size = sizeof *part,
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

/* 0 if there is no such file. */
static uint32_t last_epoch_in(const struct path *path, struct codec *codec)
{
	struct replay_header header;
	uint32_t epoch = 1;
	FILE *file = fopen(path->text, "rbe");
	if (!file)
		return 0;
	if (replay_read_header(file, codec->block, &header) == REPLAY_OK)
		for (struct segment_ref ref = {.end = ftello(file)};
		     segment_find(file, ref.end, &ref);)
			epoch = (uint32_t)max(epoch, ref.epoch);
	(void)fclose(file);
	return epoch;
}

static void rename_after_epoch(const struct part_task *part, const char *suffix,
			       const char *new_suffix)
{
	struct path from = store_path(part->store, &part->prefix, suffix);
	uint32_t epoch = part->epoch ?: last_epoch_in(&from, part->codec);
	struct path to = part_path(part, new_suffix, epoch);
	if (epoch)
		(void)rename(from.text, to.text);
}

static void set_aside(struct disk_task *task)
{
	rename_after_epoch((struct part_task *)task, REPLAY_SUFFIX, MOVED_SUFFIX);
	rename_after_epoch((struct part_task *)task, HISTORY_SUFFIX, HISTORY_SUFFIX);
}

void part_set_aside(struct replays *replays, const struct room_identity *identity, uint32_t epoch)
{
	submit(replays, identity, task_new(replays, (struct part_name){identity, .epoch = epoch}),
	       set_aside);
}

/* Most parts are much smaller than a chunk, so the buffer is sized by the file. */
static struct bytes read_at(int file, uint64_t offset, size_t size_max)
{
	struct stat facts;
	if (fstat(file, &facts) != 0)
		return (struct bytes){0};
	size_t size = min(size_max, max((uint64_t)facts.st_size, offset) - offset);
	uint8_t *data = must(malloc(max(size, 1)));
	ssize_t count = pread(file, data, size, (off_t)offset);
	if (count >= 0)
		return (struct bytes){data, (size_t)count};
	free(data);
	return (struct bytes){0};
}

static void read_chunk(struct disk_task *task)
{
	struct part_task *part = (struct part_task *)task;
	struct path replay = part_path(part, MOVED_SUFFIX, part->epoch);
	struct path history = part_path(part, HISTORY_SUFFIX, part->epoch);
	int file = open(replay.text, O_RDONLY | O_CLOEXEC);
	if (file < 0 && !part->must_be_replay)
		file = open(history.text, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return;
	part->chunk = read_at(file, part->offset, part->size_max);
	close(file);
}

static void on_chunk_read(struct disk_task *task)
{
	struct part_task *part = (struct part_task *)task;
	part->read(part->context, part->chunk);
	free((void *)part->chunk.data);
}

void part_read(struct replays *replays, struct part_name name, uint64_t offset, size_t size,
	       part_chunk_read *read, void *context)
{
	struct part_task *part = task_new(replays, name);
	part->task.done = on_chunk_read;
	part->offset = offset;
	part->size_max = size;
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
	submit(replays, name.identity, task_new(replays, name), delete_history);
}
