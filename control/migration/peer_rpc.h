/* What controls tell each other. A letter is read at most once, and in the order of posting. */
#pragma once

#include "control/base/json.h"
#include "control/fleet/scripts.h"
#include "control/node.h"

#define LETTER_KINDS(X) \
	X(LETTER_HANDOVER, "handover", arrival_take_handover) \
	X(LETTER_HISTORY, "history", arrival_take_history) \
	X(LETTER_REFUSED, "refused", departure_take_refusal) \
	X(LETTER_MOVED, "moved", departure_take_notice)

enum letter_kind { LETTER_KINDS(AS_ENUMERATOR) LETTER_KIND_COUNT };

struct letter {
	const char *from;
	uint8_t instance[INSTANCE_BYTES];
	struct bytes body;    /* a message of the dataplane's, or empty */
	const json_t *fields; /* all else */
	uint64_t read_ms;     /* by Redis's clock */
};

typedef void letter_reader(struct node *node, const struct letter *letter);

/* The start of a letter about a room, for the caller to add fields to. */
json_t *letter_begin(const struct node *node, enum letter_kind kind,
		     const uint8_t instance[INSTANCE_BYTES], struct bytes body);

/* Takes `letter`. The reply has the number of letters that wait for that node. */
void letters_post(struct node *node, const char *to, json_t *letter, redis_replied *replied,
		  void *context);

/* For an entry of this node's stream of letters. */
void letters_receive(struct node *node, const char *entry_id, const char *text);
