/* Bringing a room to life from a checkpoint and the records that follow it. */
#pragma once

#include "rooms/room/room.h"

struct evidence {
	const uint8_t *instance;
	uint32_t epoch;     /* of the new run, at least */
	struct bytes bytes; /* the checkpoint's size, the checkpoint, and a history block */
	/* Where the block must end; NULL if that is where the checkpoint was made. */
	const struct claim *claim;
};

/* Trusts nothing in `evidence->bytes` that the fleet key or the claim does not vouch for. */
enum engine_error room_restore(struct engine *engine, const struct evidence *evidence,
			       struct room **restored);

/* Checks it likewise, and says what room it is of. */
enum engine_error evidence_describe(struct engine *engine, const struct evidence *evidence,
				    struct ipc_evidence *described);
