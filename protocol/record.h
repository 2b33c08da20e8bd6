/*
 * Records: the unit of a room's log. A frame is one or more records, each of which fits a datagram
 * and holds whole entries. Records are numbered from 0 and chained by digest.
 */
#pragma once

#include "protocol/cursor.h"
#include "protocol/limits.h"

enum {
	RECORD_HEAD_BYTES = 6,
	RECORD_LABEL_BYTES = 4,
	RECORD_SIZE_MASK = 0x07ff,
	RECORD_ENCRYPTED = 0x4000,
	RECORD_ENDS_FRAME = 0x8000,
};

struct record {
	struct bytes whole; /* as it is hashed and sent */
	struct bytes entries;
	uint32_t frame;
	uint32_t key_label; /* names the record key, if encrypted */
	bool ends_frame, encrypted;
};

/* False at the end, and on a malformed record, which also fails the reader. */
bool record_read(struct reader *reader, struct record *record);

/* `size` counts the head; `flags` are RECORD_ENCRYPTED and RECORD_ENDS_FRAME. */
static inline void record_write_head(uint8_t *head, size_t size, unsigned flags, uint32_t frame)
{
	struct writer writer = writer_of(head, RECORD_HEAD_BYTES);
	write_u16(&writer, (uint16_t)(size | flags));
	write_u32(&writer, frame);
}

/* The digest after `record`, from the one before it. The two may be the same memory. */
void record_chain(uint8_t next[DIGEST_BYTES], const uint8_t previous[DIGEST_BYTES],
		  struct bytes record);
