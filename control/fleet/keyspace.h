/* The names of a fleet's keys in Redis. All begin with its hash tag, so they share one slot. */
#pragma once

#include <stdbool.h>

#define CONSUMER_GROUP "controls"

enum { KEY_NAME_BYTES = 320, KEY_SUFFIX_BYTES_MAX = 200 };

struct key {
	char name[KEY_NAME_BYTES];
};

struct keyspace {
	struct key prefix; /* "{fleet}:" */
	struct key requests, events, nodes, load, rooms, room_names, node_rooms;
	struct key lease, inbox; /* this node's */
};

#define KEYS_OF_EVERY_SCRIPT(keys) \
	WORDS((keys)->nodes.name, (keys)->load.name, (keys)->rooms.name, (keys)->room_names.name, \
	      (keys)->node_rooms.name)

void keyspace_init(struct keyspace *keyspace, const char *fleet, const char *node);

struct key keyspace_reply(const struct keyspace *keyspace, const char *entry_id);
struct key keyspace_done(const struct keyspace *keyspace, const char *request_id);
struct key keyspace_inbox(const struct keyspace *keyspace, const char *node);

/* Whether a key lies inside the fleet, and is none of those that control keeps. */
bool keyspace_is_for_users(const struct keyspace *keyspace, const char *name);
