/* This node's view of the fleet: each node's profile, read again when it changes or grows old. */
#pragma once

#include "control/fleet/location.h"
#include "control/fleet/session.h"

struct space {
	uint64_t rooms, seats, history_kb;
};

TAILQ_HEAD(room_queue, local_room);

/* A node of the fleet, which may be this one. */
struct peer_node {
	config_name name;
	json_t *profile;
	bool is_listed; /* Redis still knows it */
	bool is_live;
	bool is_candidate; /* another node, live, ready and with the key; it may be full */
	bool lacks_key;    /* with which this node signs */
	bool is_near;      /* in this node's region */
	struct label_list labels;
	struct address first_address; /* of its first core */
	struct space free, largest_room;
	LIST_ENTRY(peer_node) link;

	/* peer_choice.c: the rooms sent there since the profile was read */
	struct space arriving;

	/* standbys.c: this node's rooms that are counted against its free space */
	struct room_queue standby_rooms;
	struct space standby_space;
	bool was_reconfigured; /* its addresses or labels changed; set here, and cleared there */
};

struct peers {
	const struct config *config;
	const struct fleet_keys *keys;
	struct redis_session *redis;
	void (*refreshed)(void *context);
	void *context;

	LIST_HEAD(, peer_node) all;
	char version[48]; /* of the fleet, when it was last read */
	bool is_refreshing;
	uint64_t due_ms; /* 0 until it has been read */
};

/* Reads the profiles, unless that is under way. A script that is run later finds them read. */
void peers_refresh(struct peers *peers);

/* Given the version that Redis has now. If the view is of another, it is refreshed. */
bool peers_are_current(struct peers *peers, const char *version);

/* After each heartbeat. */
void peers_review(struct peers *peers, const char *version);

/* Takes a reply of lua/nodes.lua. */
void peers_take_nodes(struct peers *peers, const redisReply *reply);

struct fleet_summary {
	unsigned live_count;
	bool survives_node_loss; /* no live node has an unprotected room */
};

struct fleet_summary peers_summarize(const struct peers *peers);

/* NULL if there is none. */
struct peer_node *peers_named(const struct peers *peers, const char *name);

/* A live node's profile, or NULL. It lasts until the event loop goes on. */
const json_t *peers_find(const struct peers *peers, const char *name);

/* The peer's core for a room: by the instance, which is random, so that rooms spread over cores. */
struct location peer_location_for(const struct peer_node *peer,
				  const uint8_t instance[INSTANCE_BYTES]);
