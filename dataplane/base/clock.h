/* The one clock of the dataplane's threads. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "protocol/limits.h"

static inline uint64_t clock_now_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * US_PER_S + (uint64_t)now.tv_nsec / 1000;
}
