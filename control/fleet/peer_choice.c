#include "control/fleet/peer_choice.h"

#include <assert.h>
#include <math.h>

#include "control/rooms/labels.h"

struct choice {
	struct peer_node *peer;
	bool has_space;
	double share; /* of its free space that would be spoken for */
};

struct room_needs needs_of(uint32_t seats, uint32_t history_kb, const char *labels)
{
	return (struct room_needs){{1, seats, history_kb}, labels_from_text(labels)};
}

void space_add(struct space *sum, struct space part)
{
	sum->rooms += part.rooms;
	sum->seats += part.seats;
	sum->history_kb += part.history_kb;
}

void space_subtract(struct space *sum, struct space part)
{
	assert(space_holds(*sum, part));
	sum->rooms -= part.rooms;
	sum->seats -= part.seats;
	sum->history_kb -= part.history_kb;
}

bool space_holds(struct space whole, struct space part)
{
	return whole.rooms >= part.rooms && whole.seats >= part.seats &&
	       whole.history_kb >= part.history_kb;
}

bool peer_is_eligible(const struct peer_node *peer, const struct room_needs *needs)
{
	return peer->is_candidate && labels_include(&peer->labels, &needs->labels);
}

static double ratio(uint64_t part, uint64_t whole)
{
	return (double)part / fmax((double)whole, 1);
}

static struct choice weigh(struct peer_node *peer, struct space taken,
			   const struct room_needs *needs)
{
	space_add(&taken, needs->space);
	return (struct choice){peer,
			       space_holds(peer->free, taken) &&
				       space_holds(peer->largest_room, needs->space),
			       fmax(ratio(taken.rooms, peer->free.rooms),
				    fmax(ratio(taken.seats, peer->free.seats),
					 ratio(taken.history_kb, peer->free.history_kb)))};
}

bool peer_has_standby_space(struct peer_node *peer, const struct room_needs *needs)
{
	return peer_is_eligible(peer, needs) && weigh(peer, peer->standby_space, needs).has_space;
}

static struct choice better_of(struct choice best, struct choice other)
{
	if (!best.peer)
		return other;
	if (best.has_space != other.has_space)
		return best.has_space ? best : other;
	if (best.peer->is_near != other.peer->is_near)
		return best.peer->is_near ? best : other;
	return best.share <= other.share ? best : other;
}

struct peer_node *peers_choose_standby(const struct peers *peers, const struct room_needs *needs)
{
	struct choice best = {0};
	for (struct peer_node *peer = LIST_FIRST(&peers->all); peer; peer = LIST_NEXT(peer, link))
		if (peer_is_eligible(peer, needs))
			best = better_of(best, weigh(peer, peer->standby_space, needs));
	return best.peer;
}

static bool is_among(const char *name, const char *names)
{
	size_t size = strlen(name);
	for (const char *end; (end = strchr(names, '\t')); names = end + 1)
		if ((size_t)(end - names) == size && memcmp(names, name, size) == 0)
			return true;
	return false;
}

struct peer_node *peers_choose_target(struct peers *peers, const struct room_needs *needs,
				      const char *excluded)
{
	struct choice best = {0};
	for (struct peer_node *peer = LIST_FIRST(&peers->all); peer; peer = LIST_NEXT(peer, link))
		if (peer_is_eligible(peer, needs) && !is_among(peer->name, excluded))
			best = better_of(best, weigh(peer, peer->arriving, needs));
	if (!best.has_space)
		return NULL;
	space_add(&best.peer->arriving, needs->space);
	return best.peer;
}
