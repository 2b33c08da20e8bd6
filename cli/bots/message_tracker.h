/* The messages that one bot sends another on one channel, and what became of them. */
#pragma once

#include "cli/bots/bots.h"
#include "client/c/include/tickrelay.h"

enum { LETTER_BYTES_MAX = 3000, CHANNEL_COUNT = TICKRELAY_LATEST + 1 };

struct letters {
	uint16_t sender;
	tickrelay_channel channel;
	uint32_t sent;
	uint32_t excused; /* those before this one may be missing, since an end was told so */
	uint32_t after_newest, first_awaited;
	uint32_t received, misplaced;
	uint8_t *arrived; /* a bit each */
	size_t capacity;
};

/* Writes the next one, and gives its size, or 0 without memory. Raise `sent` once it is taken. */
size_t letters_write(struct letters *letters, uint8_t letter[LETTER_BYTES_MAX]);

void letters_note(struct letters *letters, tickrelay_bytes letter);

/* Whether none that must arrive is still on its way. */
bool letters_are_in(struct letters *letters);

/* Adds them to the verdict, and frees what they hold. */
void letters_close(struct letters *letters, struct bots_verdict *verdict);
