#include "control/fleet/takeover_policy.h"

#include "protocol/ipc.h"

enum {
	PROBE_INTERVAL_US = 40 * US_PER_MS,
	/* Enough to outlast a round trip between regions, and bad luck on a lossy route. */
	UNANSWERED_MIN = 16,
	LEASE_REPORT_LIFE_US = 500 * US_PER_MS,
	/* After a gap in probing, what was learnt before it no longer counts. */
	PROBE_GAP_US = US_PER_S,
	/* Of Redis, after which a room that it has forgotten can still be taken over. */
	OUTAGE_MS_MAX = 120000,
};

bool takeover_policy_take_probe(struct takeover_policy *policy, uint64_t now_us)
{
	if (now_us < policy->probe_at_us)
		return false;
	if (now_us > policy->probe_at_us + PROBE_GAP_US)
		policy->unanswered = 0;
	policy->probe_at_us = now_us + PROBE_INTERVAL_US;
	policy->unanswered++;
	return true;
}

void takeover_policy_note_answer(struct takeover_policy *policy)
{
	policy->unanswered = 0;
}

void takeover_policy_note_lease(struct takeover_policy *policy, bool held, uint64_t asked_us)
{
	policy->lapsed_us = held ? 0 : asked_us;
}

bool takeover_policy_may_adopt(const struct takeover_policy *policy, uint64_t now_us)
{
	return policy->lapsed_us && now_us < policy->lapsed_us + LEASE_REPORT_LIFE_US &&
	       policy->unanswered >= UNANSWERED_MIN && now_us <= policy->probe_at_us + PROBE_GAP_US;
}

bool takeover_policy_is_recent(uint64_t owned_unix_ms, uint64_t now_unix_ms)
{
	return owned_unix_ms &&
	       now_unix_ms < owned_unix_ms + OWNER_INTERVAL_MS + CHECKPOINT_LIFE_MS + OUTAGE_MS_MAX;
}
