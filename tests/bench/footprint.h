/* What the relay's memory comes to. */
#pragma once

#include "tests/bench/load_generator.h"

/* What one room takes of `history_mb`, found by creating one on an engine of its own. */
uint64_t room_budget_bytes(const struct workload *workload);

uint64_t resident_bytes(void);
