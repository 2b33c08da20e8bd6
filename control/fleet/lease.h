/* This node's place in the fleet: a lease in Redis, renewed with its health and load. */
#pragma once

#include "control/fleet/probes.h"
#include "control/fleet/session.h"
#include "control/rooms/health.h"

/* What Redis said when it renewed the lease. */
struct heartbeat {
	bool joined;         /* it is the first of a session */
	bool is_new;         /* Redis had no trace of this node */
	bool continuous;     /* the fleet has had this node as live since the one before */
	uint64_t live_count; /* of nodes with a lease */
	const char *version; /* of the fleet, for peers.h */
	const char *dead;    /* a node that it is this one's turn to reap, or "" */
	uint64_t serial;     /* of this node's last write that Redis has; 0 if it has none */
	uint64_t edits;      /* how often others have changed this node's records */
	uint64_t redis_ms;   /* Redis's time */
	bool overdue;        /* some room's deadline has passed */
	const char *evicted; /* a key that Redis was found to have evicted, or "" */
};

struct lease_listener {
	void *context;
	void (*connected)(void *context); /* before a session's first heartbeat */
	void (*renewed)(void *context, const struct heartbeat *heartbeat);
	void (*lost)(void *context); /* with the session */
	void (*gate)(void *context, bool takes_requests);
	json_t *(*describe_drain)(void *context); /* for the profile */
};

/* Another host that has this node's name, or had it last. */
struct name_conflict {
	json_t *profile;    /* NULL if there is none */
	uint64_t lapses_ms; /* by Redis's clock; 0 if its lease has lapsed */
	/* It was seen to renew its lease. The name then stays its own, even while it reboots. */
	bool confirmed;
	struct error problem;
};

struct lease {
	const struct config *config;
	const struct fleet_keys *keys;
	const struct mirror *mirror;
	struct redis_session *redis;
	struct probes *probes;
	const bool *draining, *listing, *catching_up;
	const unsigned *rooms_unprotected;
	const char *peer_address; /* where other nodes fetch history; may be empty */
	const struct gateway_hints *gateway_hints;
	struct lease_listener listener;

	struct name_conflict conflict;
	char holder[2 * DIGEST_BYTES + 1];
	bool held, given_up;
	bool told_healthy, told_takes_rooms;
	bool has_peers;
	uint64_t heartbeat_ms, answered_ms, healthy_ms, settled_ms, trusted_ms, recovered_ms;
	uint64_t owner_boot_id, owner_due_ms; /* of the cores' last ipc_owner, and their next */
	uint64_t rejoined_ms; /* when Redis last came back, or was found empty; 0 if it never did */
	uint64_t redis_ms;    /* Redis's time, a moment before `answered_ms` */
};

void lease_start(struct lease *lease, struct event_base *loop);
session_changed lease_take_session;

/* Ends the lease for good, so that no request waits for a control that has stopped. */
void lease_give_up(struct lease *lease);

/* Tells the fleet of a change at once, ahead of any script that is run after this call. */
void lease_announce(struct lease *lease);

/* Why Redis does not have this node as live, or NULL. */
const char *lease_problem(const struct lease *lease);

/* The dataplane's health, and the node's standing in the fleet. */
struct health lease_health(const struct lease *lease);

/* Whether it is held, and Redis has answered the heartbeats in good time. */
bool lease_is_fresh(const struct lease *lease);

/* A time that Redis's clock has reached. It is close only while the lease is fresh. */
uint64_t lease_redis_ms(const struct lease *lease);

/* Whether Redis was slow or away just now, so that live nodes' leases may have lapsed. */
bool lease_saw_stall(const struct lease *lease);

/* False until the other nodes have had time to return to Redis, and to register their rooms. */
bool lease_trusts_directory(const struct lease *lease);
