/* The messages that one bot sends another on one channel, and what became of them. */
#pragma once

#include "cli/bots/bots.h"
#include "client/c/include/tickrelay.h"

enum { PAYLOAD_BYTES_MAX = 3000, CHANNEL_COUNT = TICKRELAY_LATEST + 1 };

struct message_tracker {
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
size_t message_tracker_write(struct message_tracker *tracker, uint8_t payload[PAYLOAD_BYTES_MAX]);

void message_tracker_note(struct message_tracker *tracker, tickrelay_bytes payload);

/* Whether none that must arrive is still on its way. */
bool message_tracker_is_complete(struct message_tracker *tracker);

/* Adds them to the results, and frees what they hold. */
void message_tracker_close(struct message_tracker *tracker, struct bots_results *results);
