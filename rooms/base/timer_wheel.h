/* A timer wheel with one timer for each of a fixed set of numbers. */
#pragma once

#include "protocol/numbers.h"

enum { WHEEL_SLOT_US = 128, WHEEL_SLOTS = 16384 };

/* Apart from the rooms that they time, so that walking a slot stays in cache. */
struct timer {
	uint32_t next, previous;
	uint32_t slot; /* plus one; 0 if not set */
};

struct wheel {
	struct timer *timers;
	uint64_t position; /* the earliest slot that may hold timers, counted from time 0 */
	uint32_t first[WHEEL_SLOTS];
	uint64_t occupied[BIT_WORDS(WHEEL_SLOTS)];
};

/* `wheel` and `timers` start zeroed. */
void wheel_init(struct wheel *wheel, struct timer *timers, uint64_t now_us);

/* Replaces the timer's setting. One beyond the wheel's two-second turn fires early. */
void wheel_set(struct wheel *wheel, uint32_t timer, uint64_t due_us);
void wheel_cancel(struct wheel *wheel, uint32_t timer);

/* Takes a timer that is due, earliest slot first. False if none is. */
bool wheel_take(struct wheel *wheel, uint64_t now_us, uint32_t *timer);

uint64_t wheel_deadline(const struct wheel *wheel);
