/* This node's rooms by instance and by name, and the load that they put on each core. */
#pragma once

#include "control/rooms/report.h"
#include "control/rooms/room.h"

/* Search trees, chosen by an instance's first bits. Those are random, so each tree stays shallow.
 */
struct instance_index {
	void *trees[1 << 15];
};

static inline void **instance_tree(const struct instance_index *index,
				   const uint8_t instance[INSTANCE_BYTES])
{
	return (void **)&index->trees[instance[0] << 7 | instance[1] >> 1];
}

struct room_table {
	LIST_HEAD(, local_room) all;
	struct instance_index by_instance;
	void *by_name; /* search trees */
	uint64_t load[CORES_MAX];
	unsigned open_count;
};

/* What a callback keeps instead of a room, which may be gone by then. */
struct room_ref {
	const struct room_table *rooms;
	uint8_t instance[INSTANCE_BYTES];
	uint32_t epoch;
};

/* Player-ticks a second, were every seat taken. */
static inline uint32_t room_weight(const struct room_settings *settings, unsigned seats)
{
	return settings->tick_hz * seats;
}

struct room_ref room_ref_to(const struct room_table *rooms, const struct local_room *room);
struct local_room *room_of_ref(const struct room_ref *ref);

/* The facts alone, in no table. */
struct local_room room_of_report(const struct room_report *report);

/* An open room gets its name unless another has it. */
struct local_room *rooms_add(struct room_table *rooms, const struct room_report *report);

/* Gives up the room's share of the load, and its name for the next match. */
void rooms_retire(struct room_table *rooms, struct local_room *room);
void rooms_remove(struct room_table *rooms, struct local_room *room);

struct local_room *rooms_find(const struct room_table *rooms,
			      const uint8_t instance[INSTANCE_BYTES]);
struct local_room *rooms_find_named(const struct room_table *rooms, const char *name);

/* The named room that follows, in the order of the names' bytes. All follow "". */
struct local_room *rooms_find_after(const struct room_table *rooms, const char *name);

/* In the order of their instances, in which Redis's index of them is quickest to change. */
typedef void room_visitor(void *context, struct local_room *room);
void rooms_visit(const struct room_table *rooms, room_visitor *visit, void *context);

/* Of the first `core_count` cores, leaving out the bits of `excluded`. -1 if none is left. */
int rooms_least_loaded_core(const struct room_table *rooms, unsigned core_count, uint64_t excluded);
