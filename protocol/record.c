#include "protocol/record.h"

#include <sodium.h>

bool record_read(struct reader *reader, struct record *record)
{
	if (!reader_left(reader))
		return false;
	struct reader peek = *reader;
	unsigned head = read_u16(&peek);
	record->whole = read_bytes(reader, head & RECORD_SIZE_MASK);
	record->ends_frame = head & RECORD_ENDS_FRAME;
	record->encrypted = head & RECORD_ENCRYPTED;

	struct reader fields = reader_of(record->whole.data, record->whole.size);
	read_u16(&fields);
	record->frame = read_u32(&fields);
	record->key_label = record->encrypted ? read_u32(&fields) : 0;
	record->entries = read_rest(&fields);
	reader->failed |= fields.failed || record->whole.size > RECORD_BYTES_MAX;
	return !reader->failed;
}

void record_chain(uint8_t next[DIGEST_BYTES], const uint8_t previous[DIGEST_BYTES],
		  struct bytes record)
{
	crypto_generichash_state state;
	crypto_generichash_init(&state, NULL, 0, DIGEST_BYTES);
	crypto_generichash_update(&state, previous, DIGEST_BYTES);
	crypto_generichash_update(&state, record.data, record.size);
	crypto_generichash_final(&state, next, DIGEST_BYTES);
}
