/*
 * A deadline for each of a thread's QUIC connections. They move with every packet and seldom come
 * due, so they lie in one array that is scanned, where a heap would be reordered each time.
 */
#pragma once

#include <stdbool.h>
#include <uv.h>

/* Kept inside its owner. */
struct deadline {
	unsigned index;
};

/* It may remove its own deadline, but no other. */
typedef void deadline_due(struct deadline *deadline);

struct deadlines {
	uv_timer_t scan;
	deadline_due *due;
	unsigned count;
	uint64_t *at_ms; /* by the loop's clock */
	struct deadline **owners;
};

bool deadlines_init(struct deadlines *deadlines, uv_loop_t *loop, unsigned capacity,
		    deadline_due *due);

/* There must be space. It is not due until it is set. */
void deadlines_add(struct deadlines *deadlines, struct deadline *deadline);
void deadlines_remove(struct deadlines *deadlines, const struct deadline *deadline);
