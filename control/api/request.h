/* A request of the Redis API: read from JSON and checked, with errors that say what to fix. */
#pragma once

#include "control/base/json.h"
#include "control/fleet/keyspace.h"
#include "control/redis/size_limit.h"
#include "control/rooms/commands.h"

#define OPS(X) \
	X(OP_CREATE, "create") \
	X(OP_JOIN, "join") \
	X(OP_TICKET, "ticket") \
	X(OP_GET, "get") \
	X(OP_LIST, "list") \
	X(OP_FIND, "find") \
	X(OP_KICK, "kick") \
	X(OP_START, "start") \
	X(OP_PAUSE, "pause") \
	X(OP_RESUME, "resume") \
	X(OP_CLOSE, "close") \
	X(OP_NODES, "nodes") \
	X(OP_DRAIN, "drain") \
	X(OP_UNDRAIN, "undrain")

enum op { OPS(AS_ENUMERATOR) OP_COUNT };

enum { LIST_LIMIT_MAX = 1000, LIST_LIMIT_DEFAULT = 1000 };

/* Texts are NULL where the request has none. */
struct api_request {
	enum op op;
	const char *room, *instance, *request_id, *reply_to;
	uint64_t deadline_ms;  /* 0: none */
	struct bytes metadata; /* the room's, for create and join */

	/* create, and join, whose one player is in `players` too */
	const char *key;
	struct room_settings settings;
	struct requested_seat *players;
	unsigned player_count;
	struct bytes schema;      /* as schema_write() has it; empty in lockstep */
	uint32_t state_kb;        /* the history memory that it takes beside history_kb */
	json_t *regions, *labels; /* arrays, the best region first; NULL if any node will do */
	/* join */
	uint64_t max_ping_ms;
	/* join, ticket and kick */
	struct requested_seat player;
	const char *replaces;
	/* list */
	const char *after;
	uint64_t limit;
	/* drain and undrain */
	const char *node;
	bool wait;

	const struct keyspace *keyspace;
	json_t *json, *encoded; /* own what the rest points to */
};

/*
 * `text` is NULL if the entry had no `json` field, and is not looked at if `size` is past
 * REQUEST_BYTES_MAX. Even after a failure, `request_id` and `reply_to` are set if they are sound,
 * and the request must be freed.
 */
bool request_read(struct api_request *request, const char *text, size_t size,
		  const struct keyspace *keyspace, struct error *error);
void request_free(struct api_request *request);

static inline bool request_may_create(const struct api_request *request)
{
	return request->op == OP_CREATE || request->op == OP_JOIN;
}

static inline unsigned request_seats(const struct api_request *request)
{
	return request->player_count + request->settings.spare_seats;
}

/* `deadline_ms` on Redis's clock, for a request that was added as `entry_id`. 0: none. */
uint64_t request_deadline(const struct api_request *request, const char *entry_id);

/* The same for requests that ask the same, however they are spelt and wherever replies go. */
void request_fingerprint(const struct api_request *request, char text[2 * DIGEST_BYTES + 1]);

/* Of a create's players, in any order, all its metadata, and its schema. */
void request_roster_digest(const struct api_request *request, uint8_t digest[DIGEST_BYTES]);
