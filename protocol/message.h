/* Messages, their headers and their queues, as in docs/reference/protocol-messages.md. */
#pragma once

#include "protocol/cursor.h"
#include "protocol/limits.h"

enum channel { CHANNEL_ORDERED, CHANNEL_UNORDERED, CHANNEL_LATEST, CHANNELS };

enum {
	RELIABLE_CHANNELS = CHANNEL_LATEST,
	LATEST_BYTES_MAX = 1024,
	ADDRESSEES_MAX = 4096,
	LATEST_ADDRESSEES_MAX = 32,
	MESSAGE_BYTES_MAX = 5 + 2 * ADDRESSEES_MAX + MESSAGE_DATA_BYTES_MAX,
	/* What a message counts for beside its bytes, so that empty ones are bounded too. */
	MESSAGE_OVERHEAD_BYTES = 64,
	/* Type, sender and kind. */
	DELIVERY_KEY_BYTES = 4,
	DELIVERY_BYTES_MAX = DELIVERY_KEY_BYTES + 5,
	/* Reports of players: a client keeps to half the burst that the relay allows. */
	PLAYER_REPORT_US = US_PER_S,
	PLAYER_REPORT_BURST = 32,
};

enum audience { TO_EVERYONE, TO_SEATS, TO_HOST, TO_AUTHORITY, TO_NEARBY, TO_RELAY_VERDICT };

enum { SEND_AT_ONCE = 1, SEND_NUMBERED = 2 };

/* A message that may also take a direct path has its sender's session and count, as two u32. */
enum { MESSAGE_NUMBER_BYTES = 8 };

/* A message on its way up. */
struct send_header {
	uint8_t to, flags, kind;
	struct bytes seats, number, data; /* one after the other */
	uint32_t held;                    /* of a verdict */
	bool approved;
};

bool send_header_read(struct send_header *send_header, struct bytes message, enum channel channel);

enum delivery_header_type { DELIVERY_MESSAGE, DELIVERY_HELD, DELIVERY_LOST, DELIVERY_NUMBERED };

/* What stands before the data of a message on its way down. */
struct delivery_header {
	uint8_t type;
	uint16_t sender;
	uint8_t kind;
	uint32_t held;
	uint8_t channel; /* on which a held message was sent */
};

void delivery_header_write(struct writer *writer, const struct delivery_header *delivery_header);
bool delivery_header_read(struct delivery_header *delivery_header, struct reader *message);

/* Where messages and queues get their memory: the relay has no malloc. */
struct message_store {
	void *(*take)(void *context, size_t size);
	void (*give)(void *context, void *memory, size_t size);
	void *context;
	size_t used;
};

void *store_take(struct message_store *store, size_t size);
void store_give(struct message_store *store, void *memory, size_t size);

/* Shared by all the queues that it waits in. */
struct shared_message {
	uint32_t users, size;
	uint32_t mark; /* for whoever must number the messages of many queues */
	uint8_t bytes[];
};

/* With one user, and its bytes still to be filled in. NULL if there is no memory. */
struct shared_message *message_new(struct message_store *store, size_t size);
void message_release(struct message_store *store, struct shared_message *message);

/* Takes no memory while it is empty. */
struct message_queue {
	struct shared_message **ring;
	uint32_t capacity, first, count;
	uint32_t bytes; /* with each message's overhead */
};

static inline struct shared_message *queue_at(const struct message_queue *queue, uint32_t index)
{
	return queue->ring[(queue->first + index) & (queue->capacity - 1)];
}

/* Makes space for one push. */
bool queue_reserve(struct message_queue *queue, struct message_store *store);
void queue_push(struct message_queue *queue, struct shared_message *message);
void queue_pop(struct message_queue *queue, struct message_store *store);
void queue_clear(struct message_queue *queue, struct message_store *store);

/*
 * Adds an unreliable message, in place of a recent one whose first `key_size` bytes are the same,
 * and of the oldest if the queue is long. Returns how many messages were lost.
 */
unsigned queue_put_latest(struct message_queue *queue, struct message_store *store,
			  struct shared_message *message, size_t key_size);
