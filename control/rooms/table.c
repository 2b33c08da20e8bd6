#include "control/rooms/table.h"

#include <assert.h>
#include <search.h>
#include <sodium.h>

#include "control/base/json.h"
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
		.free_seats = report->room.free_seats,
		.drop_in = report->room.settings.drop_in,
		.history_kb = report->room.settings.history_kb + report->room.state_kb,
		.reserved_kb = room_reserved_log_kb(&report->room.settings) + report->room.state_kb,
		.epoch = report->room.epoch,
		.mode = report->room.settings.mode,
		.state = report->room.state,
	};
}

struct local_room *rooms_add(struct room_table *rooms, const struct room_report *report)
{
	assert(!rooms_find(rooms, report->room.identity.instance));
	struct local_room *room = allocate_zeroed(sizeof *room);
	*room = room_of_report(report);
	if (report->metadata.size)
		room->metadata = json_into_text(opaque_to_json(report->metadata));
	LIST_INSERT_HEAD(&rooms->all, room, link);
	must(tsearch(room->identity.instance,
		     instance_tree(&rooms->by_instance, room->identity.instance),
		     compare_instances));
	if (!report_is_open(report))
		return room;

	char **holder = must(tsearch(room->identity.name, &rooms->by_name, compare_names));
	room->weight = room_weight(&report->room.settings, report->room.seats);
	rooms->load[room->core] += room->weight;
	rooms->open_count += *holder == room->identity.name;
	return room;
}

void rooms_retire(struct room_table *rooms, struct local_room *room)
{
	if (rooms_find_named(rooms, room->identity.name) == room) {
		tdelete(room->identity.name, &rooms->by_name, compare_names);
		rooms->open_count--;
	}
	assert(rooms->load[room->core] >= room->weight);
	rooms->load[room->core] -= room->weight;
	room->weight = 0;
}

void rooms_remove(struct room_table *rooms, struct local_room *room)
{
	assert(!room->replay.recorder && !room->migration && !room->closed_event);
	rooms_retire(rooms, room);
	tdelete(room->identity.instance,
		instance_tree(&rooms->by_instance, room->identity.instance), compare_instances);
	LIST_REMOVE(room, link);
	sodium_memzero(room->identity.secret, KEY_BYTES);
	json_decref(room->replay.summary);
	free(room->directory.ending);
	free(room->metadata);
	free(room);
}

struct local_room *rooms_find(const struct room_table *rooms,
			      const uint8_t instance[INSTANCE_BYTES])
{
	void **found =
		tfind(instance, instance_tree(&rooms->by_instance, instance), compare_instances);
	return found ? ROOM_OF(*found, identity.instance) : NULL;
}

struct local_room *rooms_find_named(const struct room_table *rooms, const char *name)
{
	void **found = tfind(name, &rooms->by_name, compare_names);
	return found ? ROOM_OF(*found, identity.name) : NULL;
}

struct room_ref room_ref_to(const struct room_table *rooms, const struct local_room *room)
{
	struct room_ref ref = {.rooms = rooms, .epoch = room->epoch};
	memcpy(ref.instance, room->identity.instance, INSTANCE_BYTES);
	return ref;
}

struct local_room *room_of_ref(const struct room_ref *ref)
{
	struct local_room *room = rooms_find(ref->rooms, ref->instance);
	return room && room->epoch == ref->epoch ? room : NULL;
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

struct room_walk {
	room_visitor *visit;
	void *context;
};

static void visit_node(const void *node, VISIT when, void *context)
{
	const struct room_walk *walk = context;
	if (when == postorder || when == leaf)
		walk->visit(walk->context, ROOM_OF(*(void *const *)node, identity.instance));
}

void rooms_visit(const struct room_table *rooms, room_visitor *visit, void *context)
{
	for (size_t i = 0; i < COUNT_OF(rooms->by_instance.trees); i++)
		twalk_r(rooms->by_instance.trees[i], visit_node,
			&(struct room_walk){visit, context});
}

int rooms_least_loaded_core(const struct room_table *rooms, unsigned core_count, uint64_t excluded)
{
	int best = -1;
	for (unsigned core = 0; core < core_count; core++)
		if (!(excluded >> core & 1) && (best < 0 || rooms->load[core] < rooms->load[best]))
			best = (int)core;
	return best;
}
