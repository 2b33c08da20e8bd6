/* Entries: what a frame holds. Each is a part; an input's kind is its seat's number. */
#pragma once

#include "protocol/cursor.h"
#include "protocol/limits.h"

enum entry_kind {
	ENTRY_INPUT = 0, /* 0 to 191 on the wire */
	ENTRY_START = 192,
	ENTRY_SEAT,
	ENTRY_JOINED,
	ENTRY_AWAY,
	ENTRY_LEFT,
	ENTRY_INPUT_DROPPED,
	ENTRY_PAUSED,
	ENTRY_RESUMED,
	ENTRY_END,
	ENTRY_SNAPSHOT_WANTED,
	ENTRY_SNAPSHOT_DONOR,
	ENTRY_SNAPSHOT_KEPT,
	ENTRY_DESYNC,
	ENTRY_KIND_END,
};

/* Only the relay reads it. Clients skip the kind, so games still see nothing of spectators. */
enum { ENTRY_SPECTATOR_OUT = 255 };

/* In the order in which they stand in an entry's body. */
enum entry_field {
	ENTRY_HAS_SEAT = 1 << 0,
	ENTRY_HAS_SEQUENCE = 1 << 1,
	ENTRY_HAS_ROLE = 1 << 2,
	ENTRY_HAS_REASON = 1 << 3,
	ENTRY_HAS_FRAME = 1 << 4,
	ENTRY_HAS_TIE = 1 << 5,
	ENTRY_HAS_SEED = 1 << 6,
	ENTRY_HAS_NAME = 1 << 7,
	ENTRY_HAS_DATA = 1 << 8,
	ENTRY_HAS_GENERATION = 1 << 9,
};

enum { ENTRY_BYTES_MAX = 3 + 9 + NAME_BYTES_MAX + METADATA_BYTES_MAX + 2 };

/* A kind uses the fields that name it. */
struct entry {
	enum entry_kind kind;
	uint16_t seat;     /* INPUT, INPUT_DROPPED, SEAT, JOINED, AWAY, LEFT, SNAPSHOT_DONOR */
	uint16_t sequence; /* INPUT, INPUT_DROPPED */
	uint8_t role;      /* SEAT */
	uint8_t reason;    /* LEFT, END */
	uint8_t tie;       /* DESYNC */
	uint32_t frame;    /* SNAPSHOT_DONOR, SNAPSHOT_KEPT, DESYNC */
	struct bytes seed; /* START */
	struct bytes name; /* SEAT */
	/* INPUT: the input. START, SEAT: metadata. DESYNC: the odd seats, a byte each. */
	struct bytes data;
	uint32_t generation; /* SEAT: of its holder's ticket */
};

/* Skips unknown kinds. False at the end, and on a malformed entry, which also fails the reader. */
bool entry_read(struct reader *reader, struct entry *entry);

void entry_write(struct writer *writer, const struct entry *entry);

/* "input", "start", "seat" and so on. */
const char *entry_kind_name(enum entry_kind kind);

/* The entry_field bits of the fields that a kind uses. */
unsigned entry_kind_fields(enum entry_kind kind);

static inline size_t input_entry_bytes(size_t input_size)
{
	return part_bytes(sizeof(uint16_t) + input_size);
}

static inline void input_entry_write(struct writer *writer, unsigned seat, uint16_t sequence,
				     struct bytes input)
{
	write_part_head(writer, (uint8_t)seat, sizeof sequence + input.size);
	write_u16(writer, sequence);
	write_bytes(writer, input.data, input.size);
}
