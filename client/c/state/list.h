/* A queue that runs through its members, any of which can leave at once. */
#pragma once

#include <stdbool.h>

/* The queue itself, or a member's place in it. */
struct ring {
	struct ring *next, *previous;
};

static inline void ring_init(struct ring *ring)
{
	ring->next = ring->previous = ring;
}

/* Of a queue: it has members. Of a place: it is in a queue. */
static inline bool ring_is_linked(const struct ring *ring)
{
	return ring->next != ring;
}

/* A member keeps its place. */
static inline void ring_join(struct ring *queue, struct ring *place)
{
	if (ring_is_linked(place))
		return;
	*place = (struct ring){queue, queue->previous};
	queue->previous->next = place;
	queue->previous = place;
}

static inline void ring_leave(struct ring *place)
{
	place->previous->next = place->next;
	place->next->previous = place->previous;
	ring_init(place);
}
