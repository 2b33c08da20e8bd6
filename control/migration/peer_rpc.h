/* What controls tell each other. A message is read at most once, and in the order of sending. */
#pragma once

#include "control/base/json.h"
#include "control/fleet/scripts.h"
#include "control/node.h"

#define PEER_MESSAGE_KINDS(X) \
	X(PEER_HANDOVER, "handover", target_take_handover) \
	X(PEER_HISTORY, "history", target_take_history) \
	X(PEER_REFUSED, "refused", source_take_refusal) \
	X(PEER_MOVED, "moved", source_take_notice)

enum peer_message_kind { PEER_MESSAGE_KINDS(AS_ENUMERATOR) PEER_KIND_COUNT };

struct peer_message {
	const char *from;
	uint8_t instance[INSTANCE_BYTES];
	struct bytes body;    /* a message of the dataplane's, or empty */
	const json_t *fields; /* all else */
	uint64_t read_ms;     /* by Redis's clock */
};

typedef void peer_handler(struct node *node, const struct peer_message *message);

/* The start of a message about a room, for the caller to add fields to. */
json_t *peer_message_begin(const struct node *node, enum peer_message_kind kind,
			   const uint8_t instance[INSTANCE_BYTES], struct bytes body);

/* Takes `message`. The reply has the number of messages that wait for that node. */
void peer_rpc_send(struct node *node, const char *to, json_t *message, redis_replied *replied,
		   void *context);

/* For an entry of this node's stream of messages. */
void peer_rpc_receive(struct node *node, const char *entry_id, const char *text);
