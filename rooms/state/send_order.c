#include "rooms/state/send_order.h"

#include "rooms/state/entities.h"

enum axis { COLUMN, ROW };

/* A counting sort, which keeps the order of equals. */
static void sort_along(enum axis axis, struct stop *to, const struct stop *from, unsigned count)
{
	uint16_t starts[GRID_SIDE_MAX + 1] = {0};
	for (unsigned i = 0; i < count; i++)
		starts[from[i].cell[axis] + 1]++;
	for (unsigned cell = 1; cell < GRID_SIDE_MAX; cell++)
		starts[cell] += starts[cell - 1];
	for (unsigned i = 0; i < count; i++)
		to[starts[from[i].cell[axis]]++] = from[i];
}

void route_plan(struct room *room)
{
	struct scene *scene = room->scene;
	struct stop by_column[SEATS_MAX];
	for (uint16_t seat = 0; seat < room->seat_count; seat++) {
		const struct entity *avatar = entity_find(scene, avatar_of(seat));
		scene->route[seat] = avatar ? (struct stop){seat, {avatar->column, avatar->row}}
					    : (struct stop){.seat = seat};
	}
	sort_along(COLUMN, by_column, scene->route, room->seat_count);
	sort_along(ROW, scene->route, by_column, room->seat_count);
}
