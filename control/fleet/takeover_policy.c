#include "control/fleet/takeover_policy.h"

#include "protocol/limits.h"

enum {
	PROBE_INTERVAL_US = 40 * US_PER_MS,
	/* Enough to outlast a round trip between regions, and bad luck on a lossy route. */
	UNANSWERED_MIN = 16,
	LEASE_NEWS_US = 500 * US_PER_MS,
	/* After a gap in probing, what was learnt before it no longer counts. */
	PROBE_GAP_US = US_PER_S,
};

bool succession_take_probe(struct succession *succession, uint64_t now_us)
{
	if (now_us < succession->probe_at_us)
		return false;
	if (now_us > succession->probe_at_us + PROBE_GAP_US)
		succession->unanswered = 0;
	succession->probe_at_us = now_us + PROBE_INTERVAL_US;
	succession->unanswered++;
	return true;
}

void succession_note_answer(struct succession *succession)
{
	succession->unanswered = 0;
}

void succession_note_lease(struct succession *succession, bool held, uint64_t asked_us)
{
	succession->lapsed_us = held ? 0 : asked_us;
}

bool succession_may_adopt(const struct succession *succession, uint64_t now_us)
{
	return succession->lapsed_us && now_us < succession->lapsed_us + LEASE_NEWS_US &&
	       succession->unanswered >= UNANSWERED_MIN &&
	       now_us <= succession->probe_at_us + PROBE_GAP_US;
}
