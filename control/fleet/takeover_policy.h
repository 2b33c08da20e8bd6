/*
 * Whether a silent owner may be replaced. It may only if its lease has lapsed and its dataplane
 * answers no probe: either alone is just a lost control process, or a bad route. No I/O, so the
 * simulator runs this same rule. One of these serves all the rooms of one core of the owner.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct succession {
	uint64_t probe_at_us;
	uint64_t lapsed_us;  /* when Redis was last asked and had no lease; 0 if it had one */
	unsigned unanswered; /* probes in a row */
};

/* Zeroed, it starts with the first knock. True when a ping should go to the owner's core now. */
bool succession_take_probe(struct succession *succession, uint64_t now_us);

/* A pong that has the boot id under which the owner took the rooms. */
void succession_note_answer(struct succession *succession);

/* What Redis said to a question that was asked at `asked_us`. */
void succession_note_lease(struct succession *succession, bool held, uint64_t asked_us);

bool succession_may_adopt(const struct succession *succession, uint64_t now_us);
