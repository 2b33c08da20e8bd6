/* What the benchmark's players do. The defaults are the reference workload. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct workload {
	uint32_t rooms, seats, tick_hz, input_bytes;
	uint32_t loss_percent; /* each way */
	bool encrypt;
};
