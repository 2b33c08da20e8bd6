/* What a room that has a standby gives its players to keep: proofs, and sealed checkpoints. */
#pragma once

#include "protocol/checkpoint.h"

struct room;
struct seat;
struct span;

struct checkpoints {
	uint8_t proof_key[TAG_KEY_BYTES];
	struct node_addresses standby;
	uint8_t *newest; /* borrowed, until every seat has it */
	uint32_t size, capacity, serial;
	uint16_t revision;  /* the evictions of this run */
	uint32_t due_page;  /* of the log, by which its tail has grown too long */
	bool outdated;      /* by something that is not in the log */
	uint16_t next_seat; /* in a round of sending that takes several turns */
	bool undelivered;
	bool has_new_standby;
	uint64_t made_us, send_at_us;
};

/* Begins the room's run. */
void checkpoints_init(struct room *room);
void checkpoints_free(struct room *room);

void checkpoints_set_standby(struct room *room, const struct node_addresses *standby);

/* A seat that `has_claim` keeps a checkpoint already, and is a good one to keep the next. */
void checkpoints_note_connection(struct room *room, struct seat *seat, bool has_claim);
void checkpoints_note_absence(struct room *room, struct seat *seat);

/* Asks for a new one soon. */
void checkpoints_renew(struct room *room);
bool checkpoints_are_stale(const struct room *room);

/* A body, of the room between two frames, in the engine's one buffer. Empty if it is too large. */
struct bytes checkpoints_describe(const struct room *room, bool handover);

/* Writes at most CHECKPOINT_OVERHEAD_BYTES_MAX more than the body. */
void checkpoints_seal(const struct room *room, struct bytes body, struct writer *sealed);

/* Makes one if it is due, and sends it to the seats that lack it. Returns when to call again. */
uint64_t checkpoints_poll(struct room *room);

void checkpoints_note_held(struct room *room, struct seat *seat, struct reader *body);

/* The proof of the last frame that ends in the span, or 0. */
uint64_t checkpoints_prove(const struct room *room, const struct span *span);
