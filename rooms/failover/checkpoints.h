/* What a room that has a standby gives its players to keep: proofs, and sealed checkpoints. */
#pragma once

#include "rooms/room/room.h"

/* Begins the room's run. */
void checkpoints_init(struct room *room);
void checkpoints_free(struct room *room);

void checkpoints_set_standby(struct room *room, const struct node_addresses *standby);

/* A seat that `has_claim` keeps a checkpoint already, and is a good one to keep the next. */
void checkpoints_note_connection(struct room *room, struct seat *seat, bool has_claim);

/* A body, of the room between two frames, in the engine's one buffer. Empty if it is too large. */
struct bytes checkpoints_describe(const struct room *room, bool handover);

/* Writes at most CHECKPOINT_OVERHEAD_BYTES_MAX more than the body. */
void checkpoints_seal(const struct room *room, struct bytes body, struct writer *sealed);

/* Makes one if it is due, and sends it to the seats that lack it. Returns when to call again. */
uint64_t checkpoints_poll(struct room *room);

void checkpoints_note_held(struct room *room, struct seat *seat, struct reader *body);
