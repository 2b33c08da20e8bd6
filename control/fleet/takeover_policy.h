/*
 * Whether a silent owner may be replaced. It may only if its lease has lapsed and its dataplane
 * answers no probe: either alone is just a lost control process, or a bad route. No I/O, so the
 * simulator runs this same rule. One of these serves all the rooms of one core of the owner.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct takeover_policy {
	uint64_t probe_at_us;
	uint64_t lapsed_us;  /* when Redis was last asked and had no lease; 0 if it had one */
	unsigned unanswered; /* probes in a row */
};

/* It starts zeroed. True when a ping should go to the owner's core now. */
bool takeover_policy_take_probe(struct takeover_policy *policy, uint64_t now_us);

/* A pong that has the boot id under which the owner took the rooms. */
void takeover_policy_note_answer(struct takeover_policy *policy);

/* What Redis said to a question that was asked at `asked_us`. */
void takeover_policy_note_lease(struct takeover_policy *policy, bool held, uint64_t asked_us);

bool takeover_policy_may_adopt(const struct takeover_policy *policy, uint64_t now_us);

/*
 * Whether a checkpoint that names this time is of a match whose end Redis would remember, had it
 * ended. lua/prelude/records.lua keeps ends for longer.
 */
bool takeover_policy_is_recent(uint64_t owned_unix_ms, uint64_t now_unix_ms);
