/* What one seat can see, what it has been told of that, and what has arrived. */
#pragma once

#include "rooms/state/entities.h"

/* A seat's eyes, for one scan. */
struct watcher {
	struct seat *seat;
	unsigned parties;
	bool sees_all;
	const struct entity *avatar; /* NULL if it has none */
};

struct watcher watcher_of(const struct room *room, const struct seat *seat);

static inline bool watcher_sees(const struct watcher *watcher, const struct entity *entity)
{
	return (watcher->avatar && are_neighbours(watcher->avatar, entity)) || watcher->sees_all ||
	       entity->flags & ENTITY_GLOBAL || entity->owner == watcher->seat->number;
}

/* For a new connection, or for none: gives back what was borrowed. */
void view_reset(struct room *room, unsigned seat);

/* Forgets what the seat knows, so that it is sent everything again. Untold faults are kept. */
void view_restart(struct view *view);

/*
 * After a fault, or else a spawn: has the entity sent again whole, or taken away. Returns the steps
 * that this took.
 */
unsigned view_correct(struct room *room, struct seat *seat, uint32_t id, enum fault fault,
		      uint8_t property);

/* What a scan needs of the STATE parts in flight. */
void view_prefetch(const struct view *view);

/* Counts what has arrived or is lost, and gives each entity in sight a sighting. */
void view_scan(struct room *room, const struct watcher *watcher);

/* The next STATE's serial. There must be fewer than STATE_WINDOW in flight. */
uint16_t view_note_sent(struct room *room, struct view *view);
