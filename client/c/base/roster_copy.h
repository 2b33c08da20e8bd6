/* What a game that loads is shown of its room before any frame: who is there, and who is ready. */
#pragma once

#include "protocol/datagram.h"
#include "protocol/entry.h"

struct roster_copy {
	bool has_presence, changed;
	uint64_t ask_at_us;
	unsigned seat_count;
	uint8_t presence[ACTORS_MAX], presence_shown[ACTORS_MAX];
	uint32_t generations[ACTORS_MAX];
	struct {
		uint32_t generation;
		uint16_t size; /* 0 until it has come */
		uint8_t bytes[ENTRY_BYTES_MAX];
	} entries[1 + ACTORS_MAX];
	uint8_t entries_shown[(1 + ACTORS_MAX) * ENTRY_BYTES_MAX];
};

void roster_copy_take_presence(struct roster_copy *roster, struct reader *body);

/* True if one of them was lacking. */
bool roster_copy_take_entries(struct roster_copy *roster, struct reader *body);

/* The first roster index that it lacks, or ROSTER_NONE. */
unsigned roster_copy_first_lacking(const struct roster_copy *roster);

/* False unless it is whole and has changed. What it gives lasts until the next call. */
bool roster_copy_show(struct roster_copy *roster, struct bytes *entries, struct bytes *presence);
