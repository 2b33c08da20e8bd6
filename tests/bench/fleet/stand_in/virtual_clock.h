/* The engine's time. It moves only when the engine has done all that is due, so no tick is late. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct virtual_clock {
	uint64_t now_us, stop_at_us;
	bool fast_forward;     /* it may run faster than real time */
	uint64_t slowdown;     /* or else it runs so many times slower; 0 is as 1 */
	uint64_t last_step_us; /* when it was due, by the real clock */
};

void virtual_clock_run(struct virtual_clock *clock, uint64_t duration_us, bool fast_forward);

/* Moves on towards `deadline_us`. False if it has stopped, or must wait for real time. */
bool virtual_clock_step(struct virtual_clock *clock, uint64_t deadline_us, uint64_t real_us);
