/* Handshakes hold up a thread's players, so they get a quarter of its time, in short bursts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gateway/core/gateway.h"
#include "protocol/numbers.h"

enum { HANDSHAKE_SHARE = 4, HANDSHAKE_DEBT_NS_MAX = 40 * NS_PER_MS };

struct handshake_budget {
	uint64_t paid_ns; /* when the time that they have taken will be made up for */
};

static inline bool handshake_budget_allows(const struct handshake_budget *budget, uint64_t now_ns)
{
	return budget->paid_ns <= now_ns + HANDSHAKE_DEBT_NS_MAX;
}

static inline void handshake_budget_charge(struct handshake_budget *budget, uint64_t began_ns,
					   uint64_t ended_ns)
{
	budget->paid_ns = max(budget->paid_ns, began_ns) + HANDSHAKE_SHARE * (ended_ns - began_ns);
}
