/* The order in which seats are served: along the grid, so that neighbours share cached entities. */

#include "rooms/state/entities.h"

enum axis { COLUMN, ROW };

/* A counting sort, which keeps the order of equals. */
static void sort_along(enum axis axis, struct send_position *to, const struct send_position *from,
		       unsigned count)
{
	uint16_t starts[GRID_SIDE_MAX + 1] = {0};
	for (unsigned i = 0; i < count; i++)
		starts[from[i].cell[axis] + 1]++;
	for (unsigned cell = 1; cell < GRID_SIDE_MAX; cell++)
		starts[cell] += starts[cell - 1];
	for (unsigned i = 0; i < count; i++)
		to[starts[from[i].cell[axis]]++] = from[i];
}

void send_order_plan(struct room *room)
{
	struct state_room *state = room->state_room;
	struct send_position by_column[SEATS_MAX];
	for (uint16_t seat = 0; seat < room->seat_count; seat++) {
		const struct entity *avatar = entity_find(state, avatar_of(seat));
		state->send_order[seat] =
			avatar ? (struct send_position){seat, {avatar->column, avatar->row}}
			       : (struct send_position){.seat = seat};
	}
	sort_along(COLUMN, by_column, state->send_order, room->seat_count);
	sort_along(ROW, state->send_order, by_column, room->seat_count);
}
