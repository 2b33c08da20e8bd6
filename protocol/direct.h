/* Direct paths between players, as in docs/reference/protocol-direct.md. */
#pragma once

#include "protocol/address.h"
#include "protocol/cursor.h"

/* One entry of a PEERS part. */
struct introduction {
	uint8_t seat;
	uint16_t relay_rtt_ms;
	struct address address; /* from which the relay hears it */
	uint8_t key[KEY_BYTES]; /* of the two, for as long as both connections last */
};

enum { INTRODUCTION_BYTES = 1 + sizeof(uint16_t) + sizeof(struct address) + KEY_BYTES };

static inline void introduction_write(struct writer *writer,
				      const struct introduction *introduction)
{
	write_u8(writer, introduction->seat);
	write_u16(writer, introduction->relay_rtt_ms);
	write_bytes(writer, &introduction->address, sizeof introduction->address);
	write_bytes(writer, introduction->key, KEY_BYTES);
}

static inline bool introduction_read(struct introduction *introduction, struct reader *reader)
{
	introduction->seat = read_u8(reader);
	introduction->relay_rtt_ms = read_u16(reader);
	read_into(reader, &introduction->address, sizeof introduction->address);
	read_into(reader, introduction->key, KEY_BYTES);
	return !reader->failed;
}

/* The parts of a DIRECT datagram. */
enum direct_part {
	DIRECT_PING,    /* token */
	DIRECT_PONG,    /* token */
	DIRECT_LATEST,  /* kind, number, data */
	DIRECT_PREVIEW, /* pairs of a frame and an INPUT entry */
};

/* Type, the sender's seat, and a packet number. */
enum { DIRECT_HEAD_BYTES = 2 + sizeof(uint32_t) };
