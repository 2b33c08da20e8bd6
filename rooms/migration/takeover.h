/*
 * Players who ask for a room that this core does not have. Control says whether it is gone,
 * elsewhere, or ours to adopt. To adopt it, the core takes the highest claim that is proven and
 * summons that player's evidence.
 */
#pragma once

#include <sys/queue.h>

#include "rooms/migration/pending_joins.h"

enum { TAKEOVER_PROBES = 8, CANDIDATES_MAX = 4 };

struct candidate {
	struct claim claim;
	uint64_t heard_us;
	uint32_t generation;
	uint16_t seat;
};

/* The upload of the first candidate's evidence. */
struct recovery_upload {
	uint64_t began_us, progress_us; /* both 0 until it is summoned */
	uint64_t summoned_us;
	uint32_t size, last_asked;
	uint8_t *bytes; /* scratch memory */
	uint64_t arrived[BIT_WORDS(EVIDENCE_BYTES_MAX / PIECE_BYTES)];
};

struct takeover {
	uint8_t instance[INSTANCE_BYTES];
	uint64_t first_us, last_us; /* of the requests; both 0 in a free slot */
	uint64_t told_us, decision_us, retry_failed_at_us;
	enum takeover_decision decision;
	uint32_t epoch;
	struct node_addresses node;
	unsigned candidate_count;
	struct candidate candidates[CANDIDATES_MAX]; /* best first */
	uint64_t failed_seats[BIT_WORDS(SEATS_MAX)];
	struct recovery_upload upload;
	struct pending_joins pending;
	TAILQ_ENTRY(takeover) in_sweep_queue;
};

bool takeover_is_known(struct engine *engine, const uint8_t instance[INSTANCE_BYTES]);

/* A join with a good signature and cookie. */
void takeover_request(const struct join_request *request);

/* Either of these may restore the room. The JOINs that waited for it then go to `admit`. */
void takeover_take_evidence(struct engine *engine, const struct inbound *datagram,
			    join_handler *admit);
void takeover_take_decision(struct engine *engine, enum takeover_decision decision,
			    const struct ipc_room_node *message, join_handler *admit);

/* Asks control again for those who wait, frees what was abandoned, and sets `sweep_at_us`. */
void takeover_sweep(struct engine *engine);
void takeover_release_all(struct engine *engine);
