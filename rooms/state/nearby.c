/* Who sees a seat's avatar, for messages to those nearby. */
#include "rooms/state/entities.h"
#include "rooms/state/interest.h"

static void add_neighbours(const struct room *room, const struct entity *avatar, uint64_t *seats)
{
	const struct scene *scene = room->scene;
	struct neighbourhood cells = neighbourhood_of(scene, avatar);
	for (unsigned i = 0; i < cells.count; i++)
		for_each_slot (slot, scene, BY_CELL, cells.firsts[i]) {
			const struct entity *other = &scene->entities[slot];
			uint32_t seat = seat_of_id(other->id);
			if (seat < room->seat_count && other->id == avatar_of(seat) &&
			    are_neighbours(avatar, other))
				bit_set(seats, seat);
		}
}

static void find_watchers(const struct room *room, const struct entity *avatar, uint64_t *seats)
{
	const struct scene *scene = room->scene;
	if (scene->schema.cell_size == 0 || (avatar && avatar->flags & ENTITY_GLOBAL)) {
		for_each_seat (seat, room)
			bit_set(seats, seat->number);
		return;
	}
	memcpy(seats, scene->overseers, sizeof scene->overseers);
	if (scene->host.seat != NO_HOST)
		bit_set(seats, scene->host.seat);
	if (avatar && avatar->owner < room->seat_count)
		bit_set(seats, avatar->owner);
	if (avatar)
		add_neighbours(room, avatar, seats);
}

unsigned scene_list_near(const struct room *room, const struct seat *sender, uint16_t *seats)
{
	uint64_t near[BIT_WORDS(SEATS_MAX)] = {0};
	unsigned count = 0;
	find_watchers(room, entity_find(room->scene, avatar_of(sender->number)), near);
	for (uint32_t seat = 0;
	     (seat = bit_find(near, seat, room->seat_count, true)) < room->seat_count; seat++)
		if (seat != sender->number && seat_is_held(&room->seats[seat]))
			seats[count++] = (uint16_t)seat;
	return count;
}
