/* The owner's disk: the blocks that it was given, in any order, from which it serves reads. */
#include "protocol/record.h"
#include "tests/fuzz/match/match.h"

enum { BLOCKS_MAX = 4096, DISK_BYTES = 16 * 1024 * 1024, READS_MAX = 16 };

struct stored_block {
	struct bytes encoded;
	uint32_t first_record, end_record, first_frame, last_frame;
};

static uint8_t memory[DISK_BYTES];

static struct {
	size_t used;
	unsigned block_count, read_count;
	uint32_t unacknowledged_end;
} disk;

static struct stored_block blocks[BLOCKS_MAX];
static struct ipc_history_read reads[READS_MAX];

void disk_clear(void)
{
	memset(&disk, 0, sizeof disk);
}

static struct stored_block measure(struct bytes encoded)
{
	struct reader reader = reader_of(encoded.data, encoded.size);
	struct history_block block;
	REQUIRE(history_block_read(&block, &reader));
	struct stored_block stored = {encoded, block.first_record,
				      .end_record = block.first_record};
	reader = reader_of(block.records.data, block.records.size);
	for (struct record record; record_read(&reader, &record); stored.last_frame = record.frame)
		if (stored.end_record++ == block.first_record)
			stored.first_frame = record.frame;
	REQUIRE(!reader.failed && stored.end_record > stored.first_record);
	return stored;
}

void disk_take_message(enum ipc_type type, struct reader body)
{
	if (type == IPC_READ_HISTORY) {
		if (disk.read_count < READS_MAX)
			read_into(&body, &reads[disk.read_count++], sizeof *reads);
		return;
	}
	read_bytes(&body, INSTANCE_BYTES);
	struct stored_block block = measure(read_rest(&body));
	if (disk.block_count == BLOCKS_MAX || block.encoded.size > DISK_BYTES - disk.used)
		return;
	block.encoded.data = memcpy(memory + disk.used, block.encoded.data, block.encoded.size);
	disk.used += block.encoded.size;
	blocks[disk.block_count++] = block;
	if (type == IPC_RECORDS)
		disk.unacknowledged_end = block.end_record;
}

/* The block may stop within the frame before, which the engine must notice. */
static bool serves(const struct stored_block *block, const struct ipc_history_read *read)
{
	if (read->unit == HISTORY_BY_RECORD)
		return block->first_record <= read->position && read->position < block->end_record;
	if (!read->position)
		return !block->first_record;
	return block->first_frame < read->position && read->position <= block->last_frame + 1;
}

enum ipc_type disk_next_answer(struct bytes *body)
{
	static uint8_t buffer[2 * HISTORY_BLOCK_BYTES_MAX];
	struct writer writer = writer_of(buffer, sizeof buffer);
	if (disk.unacknowledged_end) {
		struct ipc_stored stored = {.end_record = disk.unacknowledged_end};
		memcpy(stored.instance, INSTANCE, INSTANCE_BYTES);
		disk.unacknowledged_end = 0;
		write_bytes(&writer, &stored, sizeof stored);
		*body = writer_bytes(&writer);
		return IPC_STORED;
	}
	if (!disk.read_count)
		return 0;
	const struct ipc_history_read *read = &reads[--disk.read_count];
	const struct stored_block *best = NULL;
	for (const struct stored_block *block = blocks; block < blocks + disk.block_count; block++)
		if (serves(block, read) && (!best || block->end_record > best->end_record))
			best = block;
	write_bytes(&writer, read, sizeof *read);
	if (best)
		write_bytes(&writer, best->encoded.data, best->encoded.size);
	*body = writer_bytes(&writer);
	return IPC_HISTORY;
}
