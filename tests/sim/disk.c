#include "tests/sim/disk.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "protocol/record.h"
#include "rooms/lifecycle/create.h"
#include "tests/sim/fleet.h"

enum { DISK_US = 2 * US_PER_MS, FETCH_US = 80 * US_PER_MS, READ_BYTES = 32 * 1024 };

struct stored_record {
	uint8_t anchor[DIGEST_BYTES], digest[DIGEST_BYTES];
	uint32_t frame;
	uint16_t size;
	uint8_t bytes[];
};

/* What one run of a room has on its node's disk, which outlives a crash. */
struct file {
	struct node *node;
	uint8_t instance[INSTANCE_BYTES];
	struct run run;
	struct stored_record **records; /* by number; NULL where it lacks one */
	uint32_t capacity;
	uint32_t first, end;  /* of its last records without a gap */
	uint64_t fetch_at_us; /* from the earlier runs' nodes; NEVER once that is over */
	SLIST_ENTRY(file) link;
};

struct answer {
	struct file *file;
	uint64_t due_us;
	enum ipc_type type;
	struct ipc_history_read read;
	uint32_t end_record;
	STAILQ_ENTRY(answer) link;
};

struct disk {
	struct world *world;
	SLIST_HEAD(, file) files;
	STAILQ_HEAD(, answer) answers;
	uint64_t fetch_at_us;
	unsigned reads;
};

struct disk *disk_new(struct world *world)
{
	struct disk *disk = calloc(1, sizeof *disk);
	*disk = (struct disk){world, .fetch_at_us = NEVER};
	STAILQ_INIT(&disk->answers);
	return disk;
}

void disk_free(struct disk *disk)
{
	for (struct answer *answer; (answer = STAILQ_FIRST(&disk->answers)); free(answer))
		STAILQ_REMOVE_HEAD(&disk->answers, link);
	for (struct file *file; (file = SLIST_FIRST(&disk->files)); free(file)) {
		SLIST_REMOVE_HEAD(&disk->files, link);
		for (uint32_t number = 0; number < file->capacity; number++)
			free(file->records[number]);
		free(file->records);
	}
	free(disk);
}

static struct file *file_of(struct node *node, const uint8_t instance[INSTANCE_BYTES])
{
	struct disk *disk = node->world->disk;
	const struct room *room = room_find(node->engine, instance);
	struct file *file = SLIST_FIRST(&disk->files);
	while (file && file->run.id != room->run.id)
		file = SLIST_NEXT(file, link);
	if (file)
		return file;
	file = calloc(1, sizeof *file);
	*file = (struct file){node, .run = room->run, .fetch_at_us = NEVER};
	memcpy(file->instance, instance, INSTANCE_BYTES);
	if (room->run.epoch > 1)
		file->fetch_at_us = node->world->now_us + FETCH_US;
	disk->fetch_at_us = min(disk->fetch_at_us, file->fetch_at_us);
	SLIST_INSERT_HEAD(&disk->files, file, link);
	return file;
}

static void store(struct file *file, uint32_t number, const struct stored_record *record)
{
	if (number >= file->capacity) {
		uint32_t capacity = 2 * number + 256;
		struct stored_record **records = calloc(capacity, sizeof(struct stored_record *));
		for (uint32_t i = 0; i < file->capacity; i++)
			records[i] = file->records[i];
		free(file->records);
		file->records = records;
		file->capacity = capacity;
	}
	size_t size = sizeof *record + record->size;
	if (!file->records[number])
		file->records[number] = memcpy(malloc(size), record, size);
	CHECK(file->node->world, !memcmp(file->records[number], record, 2 * DIGEST_BYTES));
	if (number > file->end)
		file->first = number;
	file->end = (uint32_t)max(file->end, number + 1);
	while (file->first && file->records[file->first - 1])
		file->first--;
}

static void store_block(struct file *file, const struct history_block *block)
{
	struct stored_record *stored = malloc(sizeof *stored + RECORD_BYTES_MAX);
	struct reader reader = reader_of(block->records.data, block->records.size);
	uint32_t number = block->first_record;
	memcpy(stored->digest, block->anchor, DIGEST_BYTES);
	for (struct record record; record_read(&reader, &record); number++) {
		memcpy(stored->anchor, stored->digest, DIGEST_BYTES);
		record_chain(stored->digest, stored->anchor, record.whole);
		stored->frame = record.frame;
		stored->size = (uint16_t)record.whole.size;
		memcpy(stored->bytes, record.whole.data, record.whole.size);
		store(file, number, stored);
	}
	free(stored);
}

/* Takes what leads up to the file's first record from any earlier run whose node can be reached. */
static void fetch(struct file *file)
{
	struct world *world = file->node->world;
	for (struct file *other = SLIST_FIRST(&world->disk->files); other;
	     other = SLIST_NEXT(other, link)) {
		if (other->run.epoch >= file->run.epoch || !world->fleet ||
		    !fleet_serves_files(world->fleet, other->node))
			continue;
		for (const struct stored_record *record;
		     file->first && file->first <= other->end &&
		     (record = other->records[file->first - 1]) &&
		     !memcmp(record->digest, file->records[file->first]->anchor, DIGEST_BYTES);)
			store(file, file->first - 1, record);
	}
}

static bool has_start(const struct file *file)
{
	return file->end && !file->first;
}

static void answer_soon(struct file *file, struct answer answer)
{
	struct world *world = file->node->world;
	struct answer *queued = memcpy(malloc(sizeof answer), &answer, sizeof answer);
	queued->file = file;
	queued->due_us = world->now_us + DISK_US;
	STAILQ_INSERT_TAIL(&world->disk->answers, queued, link);
}

void disk_take_message(struct node *node, enum ipc_type type, struct reader body)
{
	struct file *file = file_of(node, body.at);
	struct history_block block;
	if (type == IPC_READ_HISTORY) {
		struct answer answer = {.type = IPC_HISTORY};
		read_into(&body, &answer.read, sizeof answer.read);
		if (file->fetch_at_us == NEVER)
			answer_soon(file, answer);
		return;
	}
	read_bytes(&body, INSTANCE_BYTES);
	CHECK(node->world, history_block_read(&block, &body));
	if (node->world->disk_is_full)
		return;
	store_block(file, &block);
	if (type == IPC_RECORDS)
		answer_soon(file, (struct answer){.type = IPC_STORED, .end_record = file->end});
	else
		fetch(file);
	if (type == IPC_BACKFILL && !file->first)
		answer_soon(file, (struct answer){.type = IPC_STOP_BACKFILL});
}

/* `end` if the file cannot serve the request. */
static uint32_t find_start(const struct file *file, const struct ipc_history_read *read)
{
	uint32_t start = read->position;
	if (file->end < read->end_record || !file->end)
		return file->end;
	if (read->unit == HISTORY_BY_FRAME) {
		start = file->first;
		if (start && file->records[start]->frame >= read->position)
			return file->end;
		while (start + 1 < file->end && file->records[start + 1]->frame < read->position)
			start++;
	}
	/* The real blocks mostly start a little earlier. */
	return start < file->first || start >= file->end
		       ? file->end
		       : (uint32_t)max(start - start % 8, file->first);
}

static void write_history(struct writer *writer, const struct file *file,
			  const struct ipc_history_read *read)
{
	uint32_t number = find_start(file, read);
	write_bytes(writer, read, sizeof *read);
	if (number == file->end)
		return;
	file->node->world->disk->reads++;
	history_block_write_head(writer, number, file->records[number]->anchor);
	for (; number < file->end && writer_size(writer) < READ_BYTES; number++)
		write_bytes(writer, file->records[number]->bytes, file->records[number]->size);
}

static void send_answer(const struct answer *answer)
{
	const struct file *file = answer->file;
	struct node *node = file->node;
	const struct room *room = node->engine ? room_find(node->engine, file->instance) : NULL;
	if (!room || room->run.id != file->run.id || node->world->control_away)
		return;
	struct ipc_stored stored = {.end_record = answer->type == IPC_STORED ? answer->end_record
									     : file->first};
	memcpy(stored.instance, file->instance, INSTANCE_BYTES);
	struct writer writer = control_begin(answer->type);
	if (answer->type == IPC_HISTORY)
		write_history(&writer, file, &answer->read);
	else
		write_bytes(&writer, &stored, sizeof stored); /* a room_command starts the same */
	control_send(node, &writer);
}

static void run_fetches(struct disk *disk)
{
	disk->fetch_at_us = NEVER;
	for (struct file *file = SLIST_FIRST(&disk->files); file; file = SLIST_NEXT(file, link)) {
		if (file->fetch_at_us <= disk->world->now_us) {
			file->fetch_at_us = NEVER;
			fetch(file);
			answer_soon(file,
				    (struct answer){.type = has_start(file) ? IPC_STOP_BACKFILL
									    : IPC_START_BACKFILL});
		}
		disk->fetch_at_us = min(disk->fetch_at_us, file->fetch_at_us);
	}
}

uint64_t disk_deadline(const struct disk *disk)
{
	const struct answer *next = STAILQ_FIRST(&disk->answers);
	return min(disk->fetch_at_us, next ? next->due_us : NEVER);
}

void disk_step(struct disk *disk)
{
	if (disk->world->now_us >= disk->fetch_at_us)
		run_fetches(disk);
	for (struct answer *answer;
	     (answer = STAILQ_FIRST(&disk->answers)) && answer->due_us <= disk->world->now_us;
	     free(answer)) {
		STAILQ_REMOVE_HEAD(&disk->answers, link);
		send_answer(answer);
	}
}

unsigned disk_reads(const struct disk *disk)
{
	return disk->reads;
}

bool disk_is_whole(const struct match *match)
{
	return has_start(file_of(match->owner, match->description.identity.instance));
}

void disk_play(struct match *match)
{
	const struct file *file = file_of(match->owner, match->description.identity.instance);
	for (uint32_t number = 0; number < file->end; number++)
		log_check_note_records(
			match, number,
			(struct bytes){file->records[number]->bytes, file->records[number]->size});
}
