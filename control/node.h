/* All of control's state. Only the disk's worker runs outside the one event loop. */
#pragma once

#include "common/config.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/keyspace.h"
#include "control/replay/wall_clock.h"
#include "control/rooms/stats.h"
#include "control/rooms/table.h"
#include "protocol/keys.h"

struct node {
	struct config config;
	struct fleet_keys keys;
	struct keyspace keyspace;
	struct event_base *loop;
	struct wall_clock wall_clock;

	/* What the dataplane has said. */
	struct dataplane_link *dataplane;
	struct ipc_hello hello;
	struct stats stats;
	struct room_table rooms;
	unsigned cores_syncing;
	bool rooms_known; /* `rooms` is the dataplane's whole list, or it has stopped */

	struct redis_session *redis;
	struct lease *lease;
	struct consumer *consumer;
	struct event_queue *event_queue;
	struct gateways *gateways;
	struct drain *drain;
	struct probes *probes;
	struct replays *replays;
	struct http *http;
	struct connection_limit *connection_limit;
};

static inline struct node_addresses node_core_addresses(const struct node *node, unsigned core)
{
	struct node_addresses found = {.count = node->hello.address_count};
	for (unsigned i = 0; i < found.count; i++) {
		found.addresses[i] = node->hello.addresses[i];
		found.addresses[i].port += core;
	}
	return found;
}

/* lost_after_s, as scripts take it. */
static inline struct number_text node_lost_after_ms(const struct node *node)
{
	return number_to_text((uint64_t)node->config.node.lost_after_s * MS_PER_S);
}

/* What a callback keeps instead of a room, which may be gone by then. */
struct room_ref {
	struct node *node;
	uint8_t instance[INSTANCE_BYTES];
	uint32_t epoch;
};

static inline struct room_ref room_ref_to(struct node *node, const struct local_room *room)
{
	struct room_ref ref = {.node = node, .epoch = room->epoch};
	memcpy(ref.instance, room->identity.instance, INSTANCE_BYTES);
	return ref;
}

static inline struct local_room *room_of_ref(const struct room_ref *ref)
{
	struct local_room *room = rooms_find(&ref->node->rooms, ref->instance);
	return room && room->epoch == ref->epoch ? room : NULL;
}
