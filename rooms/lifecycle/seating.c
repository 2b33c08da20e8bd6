#include "rooms/lifecycle/seating.h"

#include "rooms/lifecycle/seats.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/results.h"
#include "rooms/room/roster.h"

static bool suits(const struct seat *seat, enum role role)
{
	return (role == ROLE_SPECTATOR) == !!(seat->flags & SEAT_SPECTATING);
}

/* A seat whose last inputs are still to be logged is not ready for another holder. */
static bool is_reusable(const struct seat *seat, enum role role)
{
	return seat->state == SEAT_LEFT && suits(seat, role) && !seat_has_inputs(seat);
}

static unsigned players_seated(const struct room *room)
{
	unsigned players = 0;
	for_each_actor (seat, room)
		players += seat_is_held(seat) && seat_detail(room, seat)->role == ROLE_PLAYER;
	return players;
}

static unsigned players_max(const struct room *room)
{
	return room->settings.max_players ?: seat_limits_of(&room->settings).players;
}

unsigned seating_count_free(const struct room *room)
{
	unsigned end = (unsigned)min(room->first_spectator, room_actor_capacity(room));
	unsigned vacant = end - room->actor_end, seated = players_seated(room);
	for_each_actor (seat, room)
		vacant += is_reusable(seat, ROLE_PLAYER);
	return (unsigned)min(vacant, max(players_max(room), seated) - seated);
}

/* Unused seats go first, so that the closing event can speak of as many players as possible. */
static struct seat *find_vacancy(struct room *room, enum role role, struct seat *former)
{
	struct seat_limits limits = seat_limits_of(&room->settings);
	if (role == ROLE_PLAYER && room->actor_end >= players_max(room) &&
	    players_seated(room) >= players_max(room))
		return NULL;
	if (former && is_reusable(former, role))
		return former;
	if (room->actor_end < room->first_spectator) {
		if (role == ROLE_SPECTATOR)
			return &room->seats[room->first_spectator - 1];
		if (room->actor_end < limits.actors)
			return &room->seats[room->actor_end];
	}
	for_each_seat (seat, room)
		if (is_reusable(seat, role))
			return seat;
	return NULL;
}

static enum engine_error give_seat(struct room *room, struct seat *seat,
				   const struct seat_request *request, struct bytes metadata)
{
	struct entry entry = {.kind = ENTRY_SEAT,
			      .seat = seat->number,
			      .role = request->role,
			      .name = {(const uint8_t *)request->name, strlen(request->name)}};
	/* Spectators are not in the log, so nobody would ever see theirs. */
	if (request->role != ROLE_SPECTATOR)
		entry.data = metadata;
	if (!roster_make_space(room, seat, &entry) ||
	    (seat->state != SEAT_FREE && !results_vacate(room, seat, request->role)))
		return ENGINE_ROSTER_FULL;
	bool substitutes = seat->state == SEAT_CONNECTED || seat->state == SEAT_AWAY;
	if (seat->state != SEAT_FREE) {
		seat_evict(room, seat, REASON_REPLACED);
		roster_remove(room, seat);
	}
	seat_reserve(room, seat, request);
	seat_detail(room, seat)->substitutes = substitutes;
	entry.generation = seat_detail(room, seat)->generation;
	roster_add(room, seat, &entry);
	return ENGINE_OK;
}

/* Actors have no gap between them, and stay below the spectators. */
static bool can_be_listed(const struct room *room, const struct entry *entry)
{
	if (entry->role >= ROLE_COUNT || entry->name.size > NAME_BYTES_MAX ||
	    entry->data.size > METADATA_BYTES_MAX)
		return false;
	if (entry->role == ROLE_SPECTATOR)
		return entry->seat >= room->actor_end && entry->seat < room->seat_count;
	return entry->seat <= room->actor_end &&
	       entry->seat < min(room->first_spectator, room_actor_capacity(room));
}

struct seat *seating_restore(struct room *room, const struct entry *entry)
{
	struct seat *seat = can_be_listed(room, entry) ? &room->seats[entry->seat] : NULL;
	if (!seat || !roster_make_space(room, seat, entry))
		return NULL;
	if (seat->state != SEAT_FREE) {
		if (!results_vacate(room, seat, entry->role))
			return NULL;
		roster_remove(room, seat);
	}
	seat_reset(room, seat, entry->role, entry->generation);
	roster_add(room, seat, entry);
	return seat;
}

static enum engine_error renew(struct room *room, struct seat *seat,
			       const struct seat_request *request)
{
	struct seat_detail *detail = seat_detail(room, seat);
	if (detail->role != request->role)
		return ENGINE_WRONG_ROLE;
	if (seat->state == SEAT_RESERVED) {
		detail->expires_unix_s = request->expires_unix_s;
		detail->held_until_us =
			room->engine->now_us + (uint64_t)room->settings.ticket_ttl_s * US_PER_S;
		room_request_checkpoint(room);
	}
	return ENGINE_OK;
}

enum engine_error seating_enroll(struct room *room, const struct seat_request *request,
				 struct bytes metadata)
{
	struct seat *seat = find_vacancy(room, request->role, NULL);
	return seat ? give_seat(room, seat, request, metadata) : ENGINE_ROOM_FULL;
}

static bool takes_join(const struct room *room, const struct seat *former)
{
	return (room->state == ROOM_WAITING || room->settings.drop_in) &&
	       !(former && seat_detail(room, former)->reason == REASON_KICKED);
}

enum engine_error seating_admit(struct room *room, const struct seat_request *request,
				struct bytes metadata, uint16_t replaces, struct seat **seat)
{
	struct seat *former = *seat = roster_find(room, request->name);
	if (former && seat_is_held(former) && former->number != replaces)
		return renew(room, former, request);
	if (request->is_join && !takes_join(room, former))
		return ENGINE_WRONG_STATE;
	if (replaces == NO_SEAT) {
		*seat = find_vacancy(room, request->role, former);
		return *seat ? give_seat(room, *seat, request, metadata) : ENGINE_ROOM_FULL;
	}
	if (replaces >= room->seat_count || room->seats[replaces].state == SEAT_FREE)
		return ENGINE_NO_SUCH_SEAT;
	if (room->details[replaces].role != request->role)
		return ENGINE_WRONG_ROLE;
	*seat = &room->seats[replaces];
	if (request->role == ROLE_PLAYER && !seat_is_held(*seat) &&
	    players_seated(room) >= players_max(room))
		return ENGINE_ROOM_FULL;
	return give_seat(room, *seat, request, metadata);
}
