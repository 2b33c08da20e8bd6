/* A letter is a message in its envelope. docs/protocol-messages.md is the specification. */
#pragma once

#include "protocol/cursor.h"
#include "protocol/limits.h"

enum channel { CHANNEL_ORDERED, CHANNEL_UNORDERED, CHANNEL_LATEST, CHANNELS };

enum {
	RELIABLE_CHANNELS = CHANNEL_LATEST,
	LATEST_BYTES_MAX = 1024,
	ADDRESSEES_MAX = 4096,
	LATEST_ADDRESSEES_MAX = 32,
	LETTER_BYTES_MAX = 5 + 2 * ADDRESSEES_MAX + MAIL_BYTES_MAX,
	/* What a letter counts for beside its bytes, so that empty ones are bounded too. */
	LETTER_OVERHEAD_BYTES = 64,
	/* Type, sender and kind. */
	POSTMARK_KEY_BYTES = 4,
	POSTMARK_BYTES_MAX = POSTMARK_KEY_BYTES + 5,
	/* Reports of players: a client keeps to half the burst that the relay allows. */
	COMPLAINT_US = US_PER_S,
	COMPLAINT_BURST = 32,
};

enum audience { TO_EVERYONE, TO_SEATS, TO_HOST, TO_AUTHORITY, TO_NEARBY, TO_RELAY_VERDICT };

enum { ENVELOPE_AT_ONCE = 1 };

/* A letter on its way up. */
struct envelope {
	uint8_t to, flags, kind;
	struct bytes seats, data;
	uint32_t held; /* of a verdict */
	bool approved;
};

bool envelope_read(struct envelope *envelope, struct bytes letter, enum channel channel);

enum postmark_type { POSTMARK_MESSAGE, POSTMARK_HELD, POSTMARK_LOST };

/* What stands before the data of a letter on its way down. */
struct postmark {
	uint8_t type;
	uint16_t sender;
	uint8_t kind;
	uint32_t held;
	uint8_t channel; /* on which a held message was sent */
};

void postmark_write(struct writer *writer, const struct postmark *postmark);
bool postmark_read(struct postmark *postmark, struct reader *letter);

/* Where letters and queues get their memory: the relay has no malloc. */
struct mail_store {
	void *(*take)(void *context, size_t size);
	void (*give)(void *context, void *memory, size_t size);
	void *context;
	size_t used;
};

void *store_take(struct mail_store *store, size_t size);
void store_give(struct mail_store *store, void *memory, size_t size);

/* Shared by all the queues that it waits in. */
struct letter {
	uint32_t users, size;
	uint32_t mark; /* for whoever must number the letters of many queues */
	uint8_t bytes[];
};

/* With one user, and its bytes still to be filled in. NULL if there is no memory. */
struct letter *letter_new(struct mail_store *store, size_t size);
void letter_release(struct mail_store *store, struct letter *letter);

/* Takes no memory while it is empty. */
struct letter_queue {
	struct letter **ring;
	uint32_t capacity, first, count;
	uint32_t bytes; /* with each letter's overhead */
};

static inline struct letter *queue_at(const struct letter_queue *queue, uint32_t index)
{
	return queue->ring[(queue->first + index) & (queue->capacity - 1)];
}

/* Makes space for one push. */
bool queue_reserve(struct letter_queue *queue, struct mail_store *store);
void queue_push(struct letter_queue *queue, struct letter *letter);
void queue_pop(struct letter_queue *queue, struct mail_store *store);
void queue_clear(struct letter_queue *queue, struct mail_store *store);

/*
 * Adds an unreliable letter, in place of a recent one whose first `key_size` bytes are the same,
 * and of the oldest if the queue is long. Returns how many letters were lost.
 */
unsigned queue_put_latest(struct letter_queue *queue, struct mail_store *store,
			  struct letter *letter, size_t key_size);
