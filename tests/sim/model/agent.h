/*
 * A model of one node's control process, for one room. Each file of this folder follows its
 * namesake under control/, with the same timers. A script runs at the agent's first step at which
 * Redis answers, and its reply comes at once.
 */
#pragma once

#include "control/fleet/takeover_policy.h"
#include "protocol/checkpoint.h"
#include "tests/sim/model/redis.h"

/* Between a control's attempts to reconnect. */
enum { RETRY_MS = 200 };

/* With the session that carries it. */
struct lease {
	bool held;
	struct profile told;
	uint64_t retry_at_us;
	uint64_t waiting_since_us; /* for a heartbeat's answer; 0 if none is due */
	uint64_t answered_us, trusted_us, recovered_us, rejoined_us;
};

struct peer_node {
	bool is_candidate, has_space;
	uint64_t boot_id;
};

struct peers {
	struct peer_node nodes[WORLD_NODES_MAX];
	uint64_t version, due_us;
};

struct probe_target {
	uint64_t boot_id, until_us;
	struct takeover_policy policy;
};

enum presence { PRESENCE_NONE, PRESENCE_LIVE, PRESENCE_MOVED, PRESENCE_ORPHANED, PRESENCE_ENDING };

/* The room, as the mirror has it. */
struct local_room {
	enum presence presence;
	enum room_state state;
	struct run run;
	uint64_t release_at_us; /* once it has moved */
	bool is_fenced;         /* a player's claim stopped it, so Redis may still have it here */

	bool is_stale, is_entitled;
	uint64_t serial, handover_deadline_us;
	struct node *previous_owner;

	struct node *standby;
	bool is_protected; /* its standby had space when it was last counted */
};

struct directory {
	bool sweep_wanted;
	uint64_t edits;
	/* The room's `closed` event, which is written again if Redis loses it. */
	uint32_t closed_epoch;  /* 0 if there is none */
	uint64_t closed_serial; /* 0 until it is written */
	bool is_loss;           /* this node's reaper published it */
};

/* The run that players find silent. */
struct suspect {
	struct location location;
	bool holds_lease, is_dead;
	uint64_t asked_us, refresh_us, judge_at_us;
};

enum knowledge { ROOM_UNKNOWN, ROOM_ENDED, ROOM_MISSING, ROOM_LOCATED, ROOM_OWNERLESS };
enum query_step { STEP_NONE, STEP_LOCATE, STEP_ASSIGN };

struct forgotten_room {
	struct location owner; /* no node until a checkpoint has been read */
	uint32_t epoch;
	uint64_t owned_ms, wait_until_us;
};

struct takeover_query {
	bool is_asked; /* by the dataplane, since the last step */
	uint32_t claimed_epoch;
	enum knowledge knowledge;
	struct room_record record;
	bool has_deadline; /* this node has itself begun the time for its adoption */
	struct suspect suspect;
	struct forgotten_room forgotten;
	enum query_step step;
	uint64_t first_us, heard_us, sent_us, known_until_us;
};

struct reaper {
	struct location dead;
	uint64_t probe_at_us, reap_at_us; /* each 0 unless it is still to come */
	bool is_sent; /* the script that gives the room up, which Redis has yet to run */
};

struct agent {
	struct fleet *fleet;
	struct node *node;

	/* Faults, which outlast the process. */
	uint64_t redis_cut_until_us;
	uint64_t probe_cut_until_us; /* other nodes cannot reach it */
	uint64_t away_us;            /* when it last could not reach Redis */

	bool outlives_dataplane; /* else a crash takes the whole node */
	struct profile dataplane;
	uint64_t stats_at_us, tell_owner_at_us;
	struct lease lease;
	struct peers peers;
	struct probe_target probes[WORLD_NODES_MAX];
	struct local_room room;
	struct directory directory;
	struct takeover_query query;
	struct reaper reaper;
};

/* agent.c */
void agent_step(struct agent *agent);
uint64_t agent_now_us(const struct agent *agent);
bool agent_is_running(const struct agent *agent);
bool agent_reaches_redis(const struct agent *agent);

/* Redis, if a script would run now; else NULL. */
struct redis *agent_redis(const struct agent *agent);
enum engine_error agent_command(struct agent *agent, enum ipc_type type);
void agent_tell(struct agent *agent, enum ipc_type type, uint32_t epoch, const struct node *where,
		enum takeover_decision decision);

/* lease.c */
void lease_step(struct agent *agent);
bool lease_is_fresh(const struct agent *agent);
bool lease_saw_stall(const struct agent *agent);
bool lease_trusts_directory(const struct agent *agent);

/* peers.c */
void peers_refresh(struct agent *agent);
void peers_review(struct agent *agent);

/* One with space, other than `excluded`; or NULL. */
struct node *peers_choose_target(const struct agent *agent, const struct node *excluded);

/* standbys.c */
void standbys_shed(struct agent *agent);
void standbys_protect(struct agent *agent);

/* probes.c */
void probes_step(struct agent *agent);
bool probes_find_dead(struct agent *agent, struct location location, bool lease_held,
		      uint64_t asked_us);

/* mirror.c */
void mirror_step(struct agent *agent);

/* Stops the room here, in favour of the run that the record names. */
void mirror_yield(struct agent *agent, const struct room_record *record);
void mirror_release(struct agent *agent);

/* directory.c */
void directory_step(struct agent *agent);

/* For the epoch that the script with this serial number has reported lost; 0 for none. */
void directory_keep_loss(struct agent *agent, uint32_t epoch, uint64_t serial);
void directory_review(struct agent *agent, const struct heartbeat *heartbeat);

/* takeover.c */
void takeover_step(struct agent *agent);
void takeover_note_arrival(struct agent *agent);
void takeover_take_description(struct agent *agent, const struct ipc_evidence *evidence);

/* forgotten_room.c */
enum takeover_decision forgotten_room_decide(struct agent *agent);
void forgotten_room_put_back(struct agent *agent, struct redis *redis);

/* reaper.c */
void reaper_step(struct agent *agent);
void reap_node(struct agent *agent, struct node *dead);
void reap_overdue_room(struct agent *agent, struct redis *redis);
