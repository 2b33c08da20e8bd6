#include "rooms/failover/keepers.h"

#include "rooms/room/engine_state.h"

/* Any lockstep actor may be the only one to have seen the last frame, which must not be lost. */
bool keepers_must_include(const struct room *room, const struct seat *seat)
{
	return room_seats_used(room) <= KEEPERS_MAX ||
	       (!room->is_state_room && !(seat->flags & SEAT_SPECTATING));
}

/* From a random seat on, so that players cannot arrange to be chosen. */
static bool add_keeper(struct room *room, enum role role)
{
	uint32_t start;
	engine_random(room->engine, &start, sizeof start);
	start %= role == ROLE_SPECTATOR ? room->seat_count : max(room->actor_end, 1);
	for (unsigned i = 0; i < room->seat_count; i++) {
		struct seat *seat = &room->seats[(start + i) % room->seat_count];
		struct seat_detail *detail = seat_detail(room, seat);
		if (seat_is_reachable(seat) && detail->role == role && !detail->keeper) {
			detail->keeper = true;
			return true;
		}
	}
	return false;
}

void keepers_choose(struct room *room)
{
	unsigned count = 0;
	for_each_seat (seat, room) {
		struct seat_detail *detail = seat_detail(room, seat);
		detail->keeper =
			seat_is_reachable(seat) && (keepers_must_include(room, seat) ||
						    (detail->keeper && count < KEEPERS_MAX));
		count += detail->keeper;
	}
	if (room_seats_used(room) <= KEEPERS_MAX)
		return;
	while (count < KEEPERS_MAX && add_keeper(room, ROLE_AUTHORITY))
		count++;
	while (count < KEEPERS_WANTED &&
	       (add_keeper(room, ROLE_PLAYER) || add_keeper(room, ROLE_SPECTATOR)))
		count++;
}

unsigned keepers_count(const struct room *room)
{
	unsigned count = 0;
	for_each_seat (seat, room)
		count += seat_is_reachable(seat) && seat_detail(room, seat)->keeper;
	return count;
}
