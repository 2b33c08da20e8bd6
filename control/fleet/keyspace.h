/* The names of a fleet's keys in Redis. All begin with its hash tag, so they share one slot. */
#pragma once

#include <stdbool.h>

#define CONSUMER_GROUP "controls"

enum { KEY_NAME_BYTES = 320, KEY_SUFFIX_BYTES_MAX = 200 };

struct key {
	char name[KEY_NAME_BYTES];
};

/* clang-format off */
/* In the order of lua/prelude/common.lua. */
#define SCRIPT_KEYS(X) \
	X(nodes, "nodes") X(profiles, "profiles") X(pools, "pools") X(turns, "turns") \
	X(instances, "instances") X(rooms, "rooms") X(room_names, "room-names") \
	X(node_rooms, "node-rooms") X(deadlines, "deadlines") X(recovery, "recovery") \
	X(events, "events") X(provoked, "provoked") X(offers, "offers") \
	X(ended_rooms, "ended-rooms")
#define FLEET_KEYS(X) \
	SCRIPT_KEYS(X) X(requests, "requests") X(reap_times, "reap-times") X(format, "format") \
	X(upgrade, "upgrade")
/* clang-format on */

struct keyspace {
	struct key prefix; /* "{fleet}:" */
#define AS_KEY(member, suffix) struct key member;
	FLEET_KEYS(AS_KEY)
#undef AS_KEY
	struct key inbox, peer_rpc; /* this node's */
	/* Points into this struct, and ends with NULL. */
	const char *script_keys[16];
};

void keyspace_init(struct keyspace *keyspace, const char *fleet, const char *node);

struct key keyspace_reply(const struct keyspace *keyspace, const char *entry_id);
struct key keyspace_done(const struct keyspace *keyspace, const char *request_id);
struct key keyspace_joined(const struct keyspace *keyspace, const char *key, const char *player);
struct key keyspace_inbox(const struct keyspace *keyspace, const char *node);
struct key keyspace_peer_rpc(const struct keyspace *keyspace, const char *node);

/* Whether a key lies inside the fleet, and is none of those that control keeps. */
bool keyspace_is_for_users(const struct keyspace *keyspace, const char *name);
