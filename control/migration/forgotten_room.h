/*
 * A room of which Redis knows neither the record nor the end. If its owner died before it could put
 * the record back, a player's checkpoint is all that is left. The record is then made from that, as
 * an orphan's, and the room is taken over or reported lost like any other.
 */
#pragma once

#include "control/fleet/lease.h"
#include "control/fleet/record.h"

struct forgotten_room {
	struct instance_text instance;
	char *run, *description; /* NULL until a checkpoint has been read */
	struct location owner;
	uint64_t owned_unix_ms;
	uint64_t wait_until_ms; /* for a checkpoint; 0 until a player has claimed to have one */
};

void forgotten_room_describe(struct forgotten_room *room, const struct mirror *mirror,
			     const struct ipc_evidence *evidence);
void forgotten_room_clear(struct forgotten_room *room);

/* Whether a checkpoint has been read, and is of a match that may still be going on. */
bool forgotten_room_is_recent(const struct forgotten_room *room, const struct lease *lease);

/*
 * `is_claimed` if one of those who ask says that it has a checkpoint. `progress_ms` is when any
 * room's recent checkpoint was last read, or 0.
 */
enum takeover_decision forgotten_room_decide(struct forgotten_room *room, const struct lease *lease,
					     bool is_claimed, uint64_t progress_ms);

/* Does nothing without a recent checkpoint. Repeated calls keep the owner probed. */
void forgotten_room_put_back(const struct forgotten_room *room, const struct lease *lease);
