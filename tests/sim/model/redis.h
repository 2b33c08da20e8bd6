/*
 * Redis, holding one room. Each function that names a script does what that script of
 * control/fleet/lua/ does.
 */
#pragma once

#include "protocol/numbers.h"
#include "tests/sim/world.h"

/* One run of a node's dataplane. */
struct location {
	struct node *node;
	uint64_t boot_id;
};

enum record_state { RECORD_NONE, RECORD_OPEN, RECORD_ADOPTING, RECORD_ORPHANED, RECORD_ENDED };

struct room_record {
	enum record_state state;
	struct location location;
	uint32_t epoch;
	bool has_standby;
	struct node *previous_owner; /* NULL if there was none */
	uint64_t due_us;             /* from RECORD_ADOPTING on, when the record goes */
};

/* What a node last said of itself. */
struct profile {
	uint64_t boot_id;
	bool healthy, has_space;
};

struct node_entry {
	bool is_known;
	struct profile profile;
	uint64_t lease_until_us, reap_at_us;
	uint64_t serial;           /* of its last write */
	uint64_t edits;            /* how often others have changed its record */
	uint64_t takeover_us;      /* when the room was last taken from it */
	uint64_t alive_us;         /* when it last answered probes without a lease */
	struct room_record notice; /* an unread peer RPC that says where the room has moved */
};

/* All that a snapshot keeps, and a flush loses. */
struct redis_data {
	struct node_entry nodes[WORLD_NODES_MAX];
	struct room_record record;
	uint64_t resumed_us, changed_us, catching_up_until_us;
	uint32_t held_ending_epoch; /* of the adoption during which an earlier run closed */
	bool has_closed_event;      /* other than for a loss */
	uint64_t end_known_until_us;
};

struct redis {
	struct world *world;
	uint64_t lost_after_us;
	struct redis_data data;
	uint64_t paused_until_us; /* it answers late */
	uint64_t down_until_us;   /* it drops its connections, and refuses new ones */
	unsigned losses;          /* how often it has published `relay_lost` */
};

bool redis_is_up(const struct redis *redis);
bool redis_is_live(const struct redis *redis, const struct node *node);

/* Differs whenever the nodes' views of each other are out of date in more than their figures. */
uint64_t redis_fleet_version(const struct redis *redis);

enum heartbeat_result { LEASE_NEW, LEASE_LAPSED, LEASE_RENEWED };

struct heartbeat {
	enum heartbeat_result result;
	uint64_t serial, edits;
	struct node *dead; /* a node that it is the caller's turn to reap, or NULL */
	bool overdue;      /* the record's deadline has passed */
};

/* heartbeat.lua */
struct heartbeat redis_heartbeat(struct redis *redis, const struct node *me, struct profile profile,
				 bool is_first);

enum ownership { OWNER_HOLDS, OWNER_LAPSED, OWNER_GONE, OWNER_ENDED, OWNER_NONE };

/* locate.lua */
enum ownership redis_locate(const struct redis *redis);

/* put_back.lua */
void redis_put_back(struct redis *redis, const struct node *me, struct location owner,
		    uint32_t epoch, bool is_dead);

/* adopt.lua. False if the record stays as it is. */
bool redis_adopt(struct redis *redis, const struct node *me, uint32_t silent_epoch,
		 struct location to, uint32_t epoch);

struct registration {
	struct room_record record;
	bool is_entitled;
	uint64_t handover_deadline_us; /* 0 unless it commits a handover */
	uint64_t serial;
};

enum registration_result { REGISTRATION_DONE, REGISTRATION_MIGRATED, REGISTRATION_SUPERSEDED };

/* register.lua */
enum registration_result redis_register(struct redis *redis, struct registration registration);

/* registered.lua and unregister.lua, for a node whose dataplane does not have the room. */
void redis_unregister(struct redis *redis, const struct node *me);

/* publish.lua */
void redis_publish_closed(struct redis *redis, const struct node *me, uint32_t epoch,
			  uint64_t serial);
void redis_put_back_loss(struct redis *redis, const struct node *me, uint32_t epoch,
			 uint64_t serial);

/* reap_node.lua. When the dead node's room may be given up, or NEVER if it has none. */
uint64_t redis_reap_node(const struct redis *redis, const struct node *dead);

/* note_alive.lua */
void redis_note_alive(struct redis *redis, const struct node *node);

/* reap_rooms.lua and expire.lua. Each gives the epoch that it has reported lost, or 0. */
uint32_t redis_reap_rooms(struct redis *redis, const struct node *me, struct location dead,
			  uint64_t serial);
uint32_t redis_expire(struct redis *redis, const struct node *me, uint64_t serial);
