/*
 * Players who knock for a room that this core does not have. Control says whether it is gone,
 * elsewhere, or ours to adopt. To adopt it, the core takes the highest claim that is proven and
 * summons that player's evidence.
 */
#pragma once

#include <sys/queue.h>

#include "rooms/room/join_request.h"

enum { VISIT_PROBES = 8, VISIT_WITNESSES = 4 };

struct witness {
	struct claim claim;
	uint64_t heard_us;
	uint32_t generation;
	uint16_t seat;
};

/* The upload of the first witness's evidence. */
struct hearing {
	uint64_t began_us, progress_us; /* both 0 until it is summoned */
	uint32_t size, last_asked;
	uint8_t *bytes; /* borrowed */
	uint64_t arrived[BIT_WORDS(EVIDENCE_BYTES_MAX / PIECE_BYTES)];
};

struct visit {
	uint8_t instance[INSTANCE_BYTES];
	uint64_t first_us, last_us; /* of the knocks */
	uint64_t told_us, verdict_us, forgive_at_us;
	enum takeover_decision verdict;
	uint32_t epoch;
	struct node_addresses node;
	unsigned witness_count;
	struct witness witnesses[VISIT_WITNESSES]; /* best first */
	uint64_t failed_seats[BIT_WORDS(SEATS_MAX)];
	struct hearing hearing;
	LIST_ENTRY(visit) uploading; /* while the hearing has bytes */
};

bool visits_know(struct engine *engine, const uint8_t instance[INSTANCE_BYTES]);

/* A join with a good signature and cookie. */
void visits_knock(const struct applicant *applicant);
void visits_take_evidence(struct engine *engine, const struct inbound *datagram);
void visits_take_verdict(struct engine *engine, enum takeover_decision verdict,
			 const struct ipc_room_node *message);

/* Takes back the memory of uploads that have stopped, and sets `sweep_at_us`. */
void visits_sweep(struct engine *engine);
