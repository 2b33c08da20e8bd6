#include "control/fleet/standbys.h"

#include "control/fleet/peer_choice.h"
#include "protocol/numbers.h"

/* Each room that gets another standby sends its players a checkpoint. */
enum { PROTECT_ROOMS_MAX = 5000 };

void standbys_init(struct standbys *standbys, struct peers *peers)
{
	*standbys = (struct standbys){.peers = peers};
	TAILQ_INIT(&standbys->unprotected);
}

static struct space space_of(const struct local_room *room)
{
	return (struct space){1, room->seats, room->reserved_kb};
}

/* With no peer, the room is unprotected. */
static void count_at(struct standbys *standbys, struct local_room *room, struct peer_node *peer)
{
	struct room_queue *queue = peer ? &peer->standby_rooms : &standbys->unprotected;
	TAILQ_INSERT_TAIL(queue, room, standby.link);
	room->standby.counted_at = peer;
	if (peer)
		space_add(&peer->standby_space, space_of(room));
	else
		standbys->unprotected_count++;
}

void standbys_remove(struct standbys *standbys, struct local_room *room)
{
	struct peer_node *peer = room->standby.counted_at;
	if (!room->standby.link.tqe_prev)
		return;
	struct room_queue *queue = peer ? &peer->standby_rooms : &standbys->unprotected;
	TAILQ_REMOVE(queue, room, standby.link);
	room->standby.link.tqe_prev = NULL;
	room->standby.counted_at = NULL;
	if (peer)
		space_subtract(&peer->standby_space, space_of(room));
	else
		standbys->unprotected_count--;
}

static void name_standby(struct standbys *standbys, struct local_room *room,
			 const struct peer_node *peer)
{
	struct location location = peer_location_for(peer, room->identity.instance);
	if (strcmp(room->standby.name, peer->name) == 0 &&
	    addresses_equal(&room->standby.addresses, &location.addresses))
		return;
	memcpy(room->standby.name, peer->name, sizeof room->standby.name);
	room->standby.addresses = location.addresses;
	standbys->changed(standbys->context, room);
}

/* A room keeps its standby unless that is not eligible, or only another has space. */
static void assign(struct standbys *standbys, struct local_room *room)
{
	struct room_needs needs = needs_of(room->seats, room->reserved_kb, room->identity.labels);
	struct peer_node *peer = peers_named(standbys->peers, room->standby.name);

	if (!peer || !peer_has_standby_space(peer, &needs)) {
		struct peer_node *best = peers_choose_standby(standbys->peers, &needs);
		if (!peer || !peer_is_eligible(peer, &needs) ||
		    peer_has_standby_space(best, &needs))
			peer = best;
	}
	count_at(standbys, room, peer && peer_has_standby_space(peer, &needs) ? peer : NULL);
	if (peer)
		name_standby(standbys, room, peer);
}

void standbys_recall(struct local_room *room, const struct node_addresses *reported)
{
	if (reported->count <= TICKET_ADDRESSES_MAX)
		room->standby.addresses = *reported;
}

/* The dataplane knows a standby only by its addresses. */
static void recall_name(const struct standbys *standbys, struct local_room *room)
{
	for (struct peer_node *peer = LIST_FIRST(&standbys->peers->all);
	     peer && !*room->standby.name; peer = LIST_NEXT(peer, link)) {
		const struct address *first = &peer->first_address;
		const struct address *known = &room->standby.addresses.addresses[0];
		if (memcmp(first->ip, known->ip, sizeof known->ip) == 0 &&
		    known->port >= first->port &&
		    known->port - first->port < number_at(peer->profile, "cores"))
			memcpy(room->standby.name, peer->name, sizeof room->standby.name);
	}
}

void standbys_add(struct standbys *standbys, struct local_room *room)
{
	if (room->standby.link.tqe_prev)
		return;
	if (room->standby.addresses.count)
		recall_name(standbys, room);
	assign(standbys, room);
}

static bool must_shed(const struct peer_node *peer)
{
	return !peer->is_candidate || peer->was_reconfigured ||
	       !space_holds(peer->free, peer->standby_space);
}

void standbys_shed(struct standbys *standbys)
{
	for (struct peer_node *peer = LIST_FIRST(&standbys->peers->all); peer;
	     peer = LIST_NEXT(peer, link)) {
		while (!TAILQ_EMPTY(&peer->standby_rooms) && must_shed(peer)) {
			struct local_room *room = TAILQ_LAST(&peer->standby_rooms, room_queue);
			standbys_remove(standbys, room);
			count_at(standbys, room, NULL);
		}
		peer->was_reconfigured = false;
	}
}

void standbys_protect(struct standbys *standbys)
{
	bool has_candidates = false;
	for (struct peer_node *peer = LIST_FIRST(&standbys->peers->all); peer;
	     peer = LIST_NEXT(peer, link))
		has_candidates |= peer->is_candidate;
	/* Those that stay unprotected go to the back, so the next call goes on with the others. */
	for (uint64_t left = min(standbys->unprotected_count, PROTECT_ROOMS_MAX);
	     left && has_candidates; left--) {
		struct local_room *room = TAILQ_FIRST(&standbys->unprotected);
		standbys_remove(standbys, room);
		if (room->state < ROOM_CLOSING)
			assign(standbys, room);
	}
}
