/* A drain's handover of the room, as control/migration/source.c and target.c make it. */
#pragma once

#include "tests/sim/model/agent.h"

enum handover_phase {
	HANDOVER_NONE,
	HANDOVER_CHOSEN,
	HANDOVER_FROZEN,
	HANDOVER_OFFERED,
	HANDOVER_READ
};

struct handover {
	enum handover_phase phase;
	struct agent *source, *target;
	struct run run;       /* the source's */
	uint64_t deadline_us; /* for the target's commit */
	bool is_checking;     /* the source is asking Redis whether the target made it */
	size_t size;
	uint8_t bytes[IPC_BYTES_MAX];
};

/* Does nothing if the source has seen Redis stall. */
void handover_begin(struct handover *handover, struct agent *source, struct agent *target);
void handover_step(struct handover *handover);
