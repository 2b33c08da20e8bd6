#include "control/replay/segment.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "control/base/memory.h"
#include "protocol/keys.h"
#include "protocol/numbers.h"
#include "protocol/record.h"

/* A batch of the dataplane's fits. A core hashes all of a segment in one turn to send it again. */
enum { RECORDS_BYTES_MAX = 24 * 1024 };

struct codec *codec_new(void)
{
	struct codec *codec = allocate_zeroed(sizeof *codec);
	codec->compressor = must(ZSTD_createCCtx());
	codec->decompressor = must(ZSTD_createDCtx());
	return codec;
}

void codec_free(struct codec *codec)
{
	ZSTD_freeCCtx(codec->compressor);
	ZSTD_freeDCtx(codec->decompressor);
	free(codec);
}

/* Records whose encryption is being put on or taken off, under one key. */
struct toggling {
	uint8_t key[KEY_BYTES];
	unsigned count;
	struct cipher_job jobs[64];
};

static void finish_toggling(struct toggling *toggling)
{
	crypto_batch_ciphers(toggling->jobs, toggling->count);
	toggling->count = 0;
}

static void change_key(struct toggling *toggling, const uint8_t secret[KEY_BYTES], uint32_t label)
{
	finish_toggling(toggling);
	record_key_derive(toggling->key, secret, label);
}

/* Writes the record as encrypted or not, as `label` is given or NULL. */
static void write_toggled(struct writer *writer, const struct record *record, uint32_t number,
			  struct toggling *toggling, const uint32_t *label)
{
	uint8_t head[RECORD_HEAD_BYTES];
	size_t label_size = label ? RECORD_LABEL_BYTES : 0;
	record_write_head(head, sizeof head + label_size + record->entries.size,
			  (record->ends_frame ? RECORD_ENDS_FRAME : 0) |
				  (label ? RECORD_ENCRYPTED : 0),
			  record->frame);
	write_bytes(writer, head, sizeof head);
	write_bytes(writer, label, label_size);
	uint8_t *entries = writer->at;
	write_bytes(writer, record->entries.data, record->entries.size);
	if (writer->failed)
		return;
	toggling->jobs[toggling->count++] =
		(struct cipher_job){toggling->key, entries, (uint32_t)record->entries.size, number};
	if (toggling->count == sizeof toggling->jobs / sizeof *toggling->jobs)
		finish_toggling(toggling);
}

static void decrypt(struct writer *plain, struct writer *keys, const struct history_block *block,
		    const uint8_t secret[KEY_BYTES])
{
	struct reader reader = reader_of(block->records.data, block->records.size);
	uint32_t number = block->first_record, label = 0;
	struct toggling toggling = {0};
	for (struct record record; record_read(&reader, &record); number++) {
		if (!record.encrypted) {
			write_bytes(plain, record.whole.data, record.whole.size);
			continue;
		}
		if (!writer_size(keys) || record.key_label != label) {
			label = record.key_label;
			change_key(&toggling, secret, label);
			write_u32(keys, number);
			write_u32(keys, label);
		}
		write_toggled(plain, &record, number, &toggling, NULL);
	}
	finish_toggling(&toggling);
}

/* Cuts off what one segment holds. `anchor` follows the chain only if records are left. */
static struct history_block take_records(struct history_block *block, uint8_t anchor[DIGEST_BYTES])
{
	struct history_block taken = *block;
	block->records.size = 0;
	if (taken.records.size <= RECORDS_BYTES_MAX)
		return taken;
	struct reader reader = reader_of(taken.records.data, taken.records.size);
	for (struct record record;
	     reader.at - taken.records.data <= RECORDS_BYTES_MAX - RECORD_BYTES_MAX &&
	     record_read(&reader, &record);
	     block->first_record++)
		record_chain(anchor, anchor, record.whole);
	taken.records.size = min(taken.records.size - reader_left(&reader), RECORDS_BYTES_MAX);
	block->records = reader.failed ? (struct bytes){0} : read_rest(&reader);
	return taken;
}

struct written_segment segment_write(struct writer *writer, struct codec *codec, uint32_t epoch,
				     struct history_block *block, uint8_t anchor[DIGEST_BYTES],
				     const uint8_t *secret)
{
	struct replay_chain chain = {.epoch = epoch};
	memcpy(chain.anchor, anchor, DIGEST_BYTES);
	struct history_block taken = take_records(block, anchor);
	if (secret) {
		struct writer plain = writer_of(codec->records, sizeof codec->records);
		struct writer keys = writer_of(codec->keys, sizeof codec->keys);
		decrypt(&plain, &keys, &taken, secret);
		taken.records = writer_bytes(&plain);
		chain.keys = writer_bytes(&keys);
	}
	replay_write_chain(writer, &chain);
	assert(!writer->failed);
	struct written_segment written = {.checksum.data = writer->at};
	written.span = replay_write_unchecked_records(writer, codec->compressor, taken.first_record,
						      taken.records);
	written.checksum.size = (size_t)(writer->at - written.checksum.data) - DIGEST_BYTES;
	return written;
}

bool segment_find(FILE *file, off_t from, struct segment_ref *ref)
{
	*ref = (struct segment_ref){.offset = from, .end = from};
	for (uint8_t head[REPLAY_BLOCK_HEAD_BYTES + sizeof ref->span];
	     pread(fileno(file), head, sizeof head, ref->end) == sizeof head;) {
		struct reader reader = reader_of(head, sizeof head);
		uint8_t kind = read_u8(&reader);
		off_t start = ref->end;
		ref->end += REPLAY_BLOCK_HEAD_BYTES + (off_t)read_u32(&reader) + DIGEST_BYTES;
		if (kind == REPLAY_RECORDS) {
			read_into(&reader, &ref->span, sizeof ref->span);
			return true;
		}
		ref->offset = kind == REPLAY_CHAIN ? start : ref->end;
		ref->epoch = kind == REPLAY_CHAIN ? read_u32(&reader) : 0;
		if (!kind)
			break; /* a power cut can leave zeros */
	}
	return false;
}

bool segment_load(FILE *file, const struct segment_ref *ref, struct codec *codec,
		  struct segment *segment)
{
	struct replay_block *block = &segment->block;
	*segment = (struct segment){0};
	if (fseeko(file, ref->offset, SEEK_SET) != 0 ||
	    replay_read_block(file, codec->keys, block) != REPLAY_OK)
		return false;
	if (block->kind == REPLAY_CHAIN) {
		segment->chain = block->chain;
		if (replay_read_block(file, codec->block, block) != REPLAY_OK)
			return false;
	}
	return block->kind == REPLAY_RECORDS && !memcmp(&block->span, &ref->span, sizeof ref->span);
}

bool segment_unpack(struct segment *segment, struct codec *codec, uint32_t end_record)
{
	const struct replay_block *block = &segment->block;
	size_t size =
		ZSTD_decompressDCtx(codec->decompressor, codec->records, sizeof codec->records,
				    block->compressed.data, block->compressed.size);
	if (ZSTD_isError(size))
		return false;
	struct reader reader = reader_of(codec->records, size);
	struct record record;
	for (uint32_t number = block->span.first_record; number < end_record; number++)
		if (!record_read(&reader, &record))
			return false;
	segment->records = (struct bytes){codec->records, size - reader_left(&reader)};
	return true;
}

void segment_restore(const struct segment *segment, const uint8_t secret[KEY_BYTES],
		     struct writer *records)
{
	struct reader keys = reader_of(segment->chain.keys.data, segment->chain.keys.size);
	if (!reader_left(&keys)) {
		write_bytes(records, segment->records.data, segment->records.size);
		return;
	}
	struct reader reader = reader_of(segment->records.data, segment->records.size);
	uint32_t number = segment->block.span.first_record, label = 0,
		 next_change = read_u32(&keys);
	struct toggling toggling = {0};
	for (struct record record; record_read(&reader, &record); number++) {
		if (number == next_change && !keys.failed) {
			label = read_u32(&keys);
			change_key(&toggling, secret, label);
			next_change = read_u32(&keys);
		}
		write_toggled(records, &record, number, &toggling, &label);
	}
	finish_toggling(&toggling);
}
