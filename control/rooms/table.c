#include "control/rooms/table.h"

#include <jansson.h>
#include <search.h>
#include <sodium.h>

#include "control/base/memory.h"

/* The trees hold pointers to the keys themselves, from which ROOM_OF finds the room. */
#define ROOM_OF(key, member) \
	((struct local_room *)((char *)(key)-offsetof(struct local_room, member)))

static int compare_instances(const void *a, const void *b)
{
	return memcmp(a, b, INSTANCE_BYTES);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

struct local_room room_of_report(const struct room_report *report)
{
	return (struct local_room){
		.identity = report->room.identity,
		.core = report->core,
		.tick_hz = report->room.settings.tick_hz,
		.ticket_ttl_s = report->room.settings.ticket_ttl_s,
		.seats = report->room.seats,
		.history_kb = report->room.settings.history_kb + report->room.state_kb,
		.epoch = report->room.epoch,
		.standby = report->room.standby,
		.mode = report->room.settings.mode,
		.state = report->room.state,
	};
}

struct local_room *rooms_add(struct room_table *rooms, const struct room_report *report)
{
	struct local_room *room = allocate_zeroed(sizeof *room);
	*room = room_of_report(report);
	LIST_INSERT_HEAD(&rooms->all, room, link);
	must(tsearch(room->identity.instance, &rooms->by_instance, compare_instances));
	if (!report_is_open(report))
		return room;

	char **holder = must(tsearch(room->identity.name, &rooms->by_name, compare_names));
	room->named = *holder == room->identity.name;
	room->weight = room_weight(&report->room.settings, report->room.seats);
	rooms->load[room->core] += room->weight;
	rooms->open_count += room->named;
	return room;
}

void rooms_retire(struct room_table *rooms, struct local_room *room)
{
	if (room->named)
		tdelete(room->identity.name, &rooms->by_name, compare_names);
	rooms->open_count -= room->named;
	rooms->load[room->core] -= room->weight;
	room->named = false;
	room->weight = 0;
}

void rooms_remove(struct room_table *rooms, struct local_room *room)
{
	rooms_retire(rooms, room);
	tdelete(room->identity.instance, &rooms->by_instance, compare_instances);
	LIST_REMOVE(room, link);
	sodium_memzero(room->identity.secret, KEY_BYTES);
	json_decref(room->last_replay);
	free(room);
}

struct local_room *rooms_find(const struct room_table *rooms,
			      const uint8_t instance[INSTANCE_BYTES])
{
	void **found = tfind(instance, &rooms->by_instance, compare_instances);
	return found ? ROOM_OF(*found, identity.instance) : NULL;
}

struct local_room *rooms_find_named(const struct room_table *rooms, const char *name)
{
	void **found = tfind(name, &rooms->by_name, compare_names);
	return found ? ROOM_OF(*found, identity.name) : NULL;
}

struct name_search {
	const char *after;
	const char **min; /* the least name above `after` so far */
};

/* It never finds, so tfind() goes all the way down, past the name that is wanted. */
static int note_if_above(const void *key, const void *name)
{
	const struct name_search *search = key;
	if (strcmp(search->after, name) >= 0)
		return 1;
	*search->min = name;
	return -1;
}

struct local_room *rooms_find_after(const struct room_table *rooms, const char *name)
{
	const char *min = NULL;
	(void)tfind(&(struct name_search){name, &min}, &rooms->by_name, note_if_above);
	return min ? ROOM_OF(min, identity.name) : NULL;
}

int rooms_least_loaded_core(const struct room_table *rooms, unsigned core_count, uint64_t excluded)
{
	int best = -1;
	for (unsigned core = 0; core < core_count; core++)
		if (!(excluded >> core & 1) && (best < 0 || rooms->load[core] < rooms->load[best]))
			best = (int)core;
	return best;
}
