/* Who sees a seat's avatar, for messages to those nearby. */
#include "rooms/state/entities.h"

static void add_neighbours(const struct room *room, const struct entity *avatar, uint64_t *seats)
{
	const struct state_room *state = room->state_room;
	struct neighbourhood cells = neighbourhood_of(state, avatar);
	for (unsigned i = 0; i < cells.count; i++)
		for_each_slot (slot, state, BY_CELL, cells.firsts[i]) {
			const struct entity *other = &state->entities[slot];
			uint32_t seat = seat_of_id(other->id);
			if (seat < room->seat_count && other->id == avatar_of(seat) &&
			    are_neighbours(avatar, other))
				bit_set(seats, seat);
		}
}

static void find_recipients(const struct room *room, const struct entity *avatar, uint64_t *seats)
{
	const struct state_room *state = room->state_room;
	if (state->schema.cell_size == 0 || (avatar && avatar->flags & ENTITY_GLOBAL)) {
		for_each_seat (seat, room)
			bit_set(seats, seat->number);
		return;
	}
	memcpy(seats, state->observers, sizeof state->observers);
	if (state->host.seat != NO_HOST)
		bit_set(seats, state->host.seat);
	if (avatar && avatar->owner < room->seat_count)
		bit_set(seats, avatar->owner);
	if (avatar)
		add_neighbours(room, avatar, seats);
}

unsigned state_room_list_near(const struct room *room, const struct seat *sender, uint16_t *seats)
{
	uint64_t near[BIT_WORDS(SEATS_MAX)] = {0};
	unsigned count = 0;
	find_recipients(room, entity_find(room->state_room, avatar_of(sender->number)), near);
	for (uint32_t seat = 0;
	     (seat = bit_find(near, seat, room->seat_count, true)) < room->seat_count; seat++)
		if (seat != sender->number && seat_is_held(&room->seats[seat]))
			seats[count++] = (uint16_t)seat;
	return count;
}
