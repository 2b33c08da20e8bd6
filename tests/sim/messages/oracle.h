/* A record of every message that is sent, against which each that arrives is checked. */
#pragma once

#include "tests/sim/world.h"

enum {
	RECEIVERS_MAX = 64,
	SENT_MESSAGES_MAX = 1 << 17,
	KINDS = 4,
	TAGGED_BYTES_MIN = sizeof(uint32_t)
};

/* A client object. A restarted app is another. */
struct receiver {
	struct player *player;
	uint32_t ordered_from[RECEIVERS_MAX],
		latest_from[RECEIVERS_MAX][KINDS]; /* the newest message's id */
	unsigned received, shown, losses;
	uint64_t lost_us;
	bool abstains; /* from verdicts. Otherwise it refuses each third message */
};

struct sent_message {
	tickrelay_message message;
	uint8_t sender;
	uint16_t seat;          /* if it is to one */
	uint64_t owed, reached; /* a bit for each receiver */
	uint64_t shown_to;
	uint64_t sent_us, arrived_us;
	bool held;
};

struct message_oracle {
	uint32_t sent_count; /* ids start at 1 */
	struct receiver receivers[RECEIVERS_MAX];
	struct sent_message sent_messages[SENT_MESSAGES_MAX];
};

/* Of the one world that is running. */
extern struct message_oracle message_oracle;

void oracle_reset(void);

/* From now on the oracle checks what this player is given, and judges what it is shown. */
void oracle_watch(struct player *player);
struct receiver *oracle_receiver(struct player *player);

/* Fills in the data, of which only the size is given. Its message is the oracle's last. */
tickrelay_status oracle_send(struct player *player, tickrelay_message message);

static inline struct sent_message *oracle_last(void)
{
	return &message_oracle.sent_messages[message_oracle.sent_count];
}

/* Whether each reliable message has reached all who are owed it, or one end was told of a loss. */
bool oracle_is_settled(void);
