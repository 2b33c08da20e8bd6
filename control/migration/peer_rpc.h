/* What controls tell each other. A message is read at most once, and in the order of sending. */
#pragma once

#include "control/base/json.h"
#include "control/fleet/session.h"
#include "protocol/reasons.h"

#define PEER_MESSAGE_KINDS(X) \
	X(PEER_HANDOVER, "handover") \
	X(PEER_REFUSED, "refused") \
	X(PEER_MOVED, "moved") \
	X(PEER_FIND, "find") \
	X(PEER_FOUND, "found")

enum peer_message_kind { PEER_MESSAGE_KINDS(AS_ENUMERATOR) PEER_KIND_COUNT };

struct peer_message {
	enum peer_message_kind kind;
	const char *peer;        /* the node that it goes to, or came from */
	const uint8_t *instance; /* of the room that it is about, or of the search */
	struct bytes body;       /* a message of the dataplane's, or empty */
	json_t *fields;          /* all else; may be NULL */
	uint64_t read_ms;        /* by Redis's clock */
};

struct peer_rpc {
	const char *node_name;
	struct redis_session *redis;
	void (*received)(void *context, const struct peer_message *message);
	void *context;
};

/* Takes the `fields`. */
void peer_rpc_send(const struct peer_rpc *rpc, struct peer_message message);

/* For an entry of this node's stream. Its one field holds a batch's messages. */
void peer_rpc_receive(const struct peer_rpc *rpc, const char *entry_id, const redisReply *fields);
