/* What one seat can see, what it has been told of that, and what has arrived. */
#pragma once

#include "rooms/state/entities.h"

/* A seat and what it may see, for one scan. */
struct recipient {
	struct seat *seat;
	unsigned parties;
	bool sees_all;
	const struct entity *avatar; /* NULL if it has none */
};

struct recipient recipient_of(const struct room *room, const struct seat *seat);

static inline bool recipient_sees(const struct recipient *recipient, const struct entity *entity)
{
	return (recipient->avatar && are_neighbours(recipient->avatar, entity)) ||
	       recipient->sees_all || entity->flags & ENTITY_GLOBAL ||
	       entity->owner == recipient->seat->number;
}

/* For a new connection, or for none: gives back its scratch memory. */
void interest_reset(struct room *room, unsigned seat);

/* Forgets what the seat knows, so that it is sent everything again. Untold faults are kept. */
void interest_restart(struct interest_set *interest);

/*
 * After a fault, or else a spawn: has the entity sent again whole, or taken away. Returns the steps
 * that this took.
 */
unsigned interest_correct(struct room *room, struct seat *seat, uint32_t id, enum fault fault,
			  uint8_t property);

/* What a scan needs of the STATE parts in flight. */
void interest_prefetch(const struct interest_set *interest);

/* Counts what has arrived or is lost, and gives each entity in sight a replication state. */
void interest_scan(struct room *room, const struct recipient *recipient);

/* The next STATE's serial. */
uint16_t interest_note_sent(struct room *room, struct interest_set *interest);
