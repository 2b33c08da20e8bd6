#include "protocol/replay.h"

#include <sodium.h>

#include "protocol/record.h"

enum { SIGNATURE_BYTES = 8 };

/* Compression is most of what a replay costs. A frame mostly repeats the last, so little is lost.
 */
enum { COMPRESSION_LEVEL = -2, HASH_LOG_MIN = 8, HASH_LOG_MAX = 12 };

static const char SIGNATURE[SIGNATURE_BYTES + 1] = "TRREPLAY";

static void compute_checksum(uint8_t checksum[DIGEST_BYTES], const uint8_t *block, size_t size)
{
	crypto_generichash(checksum, DIGEST_BYTES, block, size, NULL, 0);
}

static uint8_t *begin_block(struct writer *writer, enum replay_block_kind kind)
{
	uint8_t *start = writer->at;
	write_u8(writer, kind);
	write_u32(writer, 0);
	return start;
}

/* Leaves the checksum as zeros. */
static void end_block(struct writer *writer, uint8_t *start)
{
	uint32_t body_size = (uint32_t)(writer->at - start - REPLAY_BLOCK_HEAD_BYTES);
	write_bytes(writer, (uint8_t[DIGEST_BYTES]){0}, DIGEST_BYTES);
	if (!writer->failed)
		memcpy(start + 1, &body_size, sizeof body_size);
}

static void fill_in_checksum(const struct writer *writer, const uint8_t *start)
{
	if (!writer->failed)
		compute_checksum(writer->at - DIGEST_BYTES, start,
				 (size_t)(writer->at - start) - DIGEST_BYTES);
}

static void finish_block(struct writer *writer, uint8_t *start)
{
	end_block(writer, start);
	fill_in_checksum(writer, start);
}

void replay_write_header(struct writer *writer, const struct replay_header *header)
{
	write_bytes(writer, SIGNATURE, SIGNATURE_BYTES);
	write_u32(writer, REPLAY_VERSION);

	uint8_t *start = begin_block(writer, REPLAY_HEADER);
	write_bytes(writer, header->instance, INSTANCE_BYTES);
	write_u64(writer, header->created_unix_ms);
	write_u32(writer, header->tick_hz);
	write_sized(writer, (struct bytes){(const uint8_t *)header->room, strlen(header->room)});
	finish_block(writer, start);
}

struct replay_span replay_span_of(uint32_t first_record, struct bytes records)
{
	struct replay_span span = {.first_record = first_record, .next_record = first_record};
	struct reader reader = reader_of(records.data, records.size);

	for (struct record record; record_read(&reader, &record); span.next_record++) {
		if (span.next_record == first_record)
			span.first_frame = record.frame;
		span.next_frame = record.frame + record.ends_frame;
	}
	return span;
}

/* zstd's table of matches need only reach back a frame, and a larger one is slower. */
static int hash_log_for(struct replay_span span, size_t size)
{
	uint32_t frames = span.next_frame - span.first_frame;
	size_t frame_bytes = frames ? size / frames : size;
	int log = HASH_LOG_MIN;
	while (log < HASH_LOG_MAX && frame_bytes >> log)
		log++;
	return log;
}

struct replay_span replay_write_unchecked_records(struct writer *writer, ZSTD_CCtx *zstd,
						  uint32_t first_record, struct bytes records)
{
	struct replay_span span = replay_span_of(first_record, records);
	uint8_t *start = begin_block(writer, REPLAY_RECORDS);

	write_bytes(writer, &span, sizeof span);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, hash_log_for(span, records.size));
	size_t size =
		ZSTD_compress2(zstd, writer->at, writer_left(writer), records.data, records.size);
	if (ZSTD_isError(size))
		writer->failed = true;
	else
		writer->at += size;
	end_block(writer, start);
	return span;
}

struct replay_span replay_write_records(struct writer *writer, ZSTD_CCtx *zstd,
					uint32_t first_record, struct bytes records)
{
	const uint8_t *start = writer->at;
	struct replay_span span =
		replay_write_unchecked_records(writer, zstd, first_record, records);
	fill_in_checksum(writer, start);
	return span;
}

void replay_write_chain(struct writer *writer, const struct replay_chain *chain)
{
	uint8_t *start = begin_block(writer, REPLAY_CHAIN);
	write_u32(writer, chain->epoch);
	write_bytes(writer, chain->anchor, DIGEST_BYTES);
	write_bytes(writer, chain->keys.data, chain->keys.size);
	finish_block(writer, start);
}

void replay_write_end(struct writer *writer, const struct replay_end *end)
{
	uint8_t *start = begin_block(writer, REPLAY_END);
	write_u32(writer, end->frames);
	write_u8(writer, end->reason);
	finish_block(writer, start);
}

static void read_header_fields(struct reader *body, struct replay_header *header)
{
	read_into(body, header->instance, INSTANCE_BYTES);
	header->created_unix_ms = read_u64(body);
	header->tick_hz = read_u32(body);
	size_t name_size = read_length(body);
	if (name_size <= NAME_BYTES_MAX)
		read_into(body, header->room, name_size);
	else
		body->failed = true;
}

static bool read_fields(struct reader body, struct replay_block *block)
{
	if (block->kind == REPLAY_HEADER) {
		read_header_fields(&body, &block->header);
	} else if (block->kind == REPLAY_RECORDS) {
		read_into(&body, &block->span, sizeof block->span);
		block->compressed = read_rest(&body);
	} else if (block->kind == REPLAY_END) {
		block->end.frames = read_u32(&body);
		block->end.reason = read_u8(&body);
	} else if (block->kind == REPLAY_CHAIN) {
		block->chain.epoch = read_u32(&body);
		read_into(&body, block->chain.anchor, DIGEST_BYTES);
		block->chain.keys = read_rest(&body);
		return true; /* a replay can be read without it */
	}
	return !body.failed;
}

static enum replay_status short_read(FILE *file, enum replay_status otherwise)
{
	return ferror(file) ? REPLAY_SYSTEM_ERROR : otherwise;
}

enum replay_status replay_read_block(FILE *file, uint8_t buffer[REPLAY_BLOCK_BYTES_MAX],
				     struct replay_block *block)
{
	size_t got = fread(buffer, 1, REPLAY_BLOCK_HEAD_BYTES, file);
	if (got < REPLAY_BLOCK_HEAD_BYTES)
		return short_read(file, got ? REPLAY_CUT : REPLAY_FINISHED);

	struct reader head = reader_of(buffer, REPLAY_BLOCK_HEAD_BYTES);
	*block = (struct replay_block){.kind = read_u8(&head)};
	size_t size = read_u32(&head);
	if (size > REPLAY_BLOCK_BYTES_MAX - REPLAY_BLOCK_HEAD_BYTES - DIGEST_BYTES)
		return REPLAY_CORRUPT;

	uint8_t *body = buffer + REPLAY_BLOCK_HEAD_BYTES, checksum[DIGEST_BYTES];
	if (fread(body, size + DIGEST_BYTES, 1, file) != 1)
		return short_read(file, REPLAY_CUT);
	compute_checksum(checksum, buffer, REPLAY_BLOCK_HEAD_BYTES + size);
	if (memcmp(checksum, body + size, DIGEST_BYTES) != 0)
		return REPLAY_CORRUPT;
	block->whole = (struct bytes){buffer, REPLAY_BLOCK_HEAD_BYTES + size + DIGEST_BYTES};
	return read_fields(reader_of(body, size), block) ? REPLAY_OK : REPLAY_CORRUPT;
}

enum replay_status replay_read_header(FILE *file, uint8_t buffer[REPLAY_BLOCK_BYTES_MAX],
				      struct replay_header *header)
{
	uint32_t version;
	if (fread(buffer, SIGNATURE_BYTES, 1, file) != 1 ||
	    memcmp(buffer, SIGNATURE, SIGNATURE_BYTES) != 0)
		return short_read(file, REPLAY_FOREIGN);
	if (fread(&version, sizeof version, 1, file) != 1)
		return short_read(file, REPLAY_CUT);
	if (version != REPLAY_VERSION)
		return version > REPLAY_VERSION ? REPLAY_TOO_NEW : REPLAY_CORRUPT;

	struct replay_block block;
	enum replay_status status = replay_read_block(file, buffer, &block);
	if (status != REPLAY_OK)
		return status == REPLAY_FINISHED ? REPLAY_CUT : status;
	*header = block.header;
	return block.kind == REPLAY_HEADER ? REPLAY_OK : REPLAY_CORRUPT;
}

static void skip_to_frame(struct replay_progress *progress, uint32_t frame)
{
	if (frame <= progress->next_frame)
		return;
	progress->frames_missing += frame - progress->next_frame;
	progress->next_frame = frame;
	progress->gaps++;
}

void replay_progress_add(struct replay_progress *progress, const struct replay_block *block)
{
	if (block->kind == REPLAY_RECORDS) {
		/* The frame that follows a gap may have lost its start, so it counts as missing. */
		if (block->span.first_record != progress->next_record) {
			progress->gap_first_record = progress->next_record;
			progress->gap_end_record = block->span.first_record;
			progress->gap_end_frame = block->span.first_frame + 1;
			skip_to_frame(progress, progress->gap_end_frame);
		}
		progress->next_record = block->span.next_record;
		if (block->span.next_frame > progress->next_frame)
			progress->next_frame = block->span.next_frame;
	} else if (block->kind == REPLAY_END) {
		skip_to_frame(progress, block->end.frames);
		progress->ended = true;
	}
}
