/*
 * The waits between a client's JOINs to one relay. The first few are short, for a lossy link. Then
 * they grow and drift apart from other clients', since a whole node's players may be asking.
 */
#pragma once

#include "protocol/ticket.h"

struct backoff {
	unsigned quick_left;
	uint32_t interval_us;
	uint64_t random;
};

/* The jitter follows from the seat, so clients differ and yet a simulation repeats. */
void backoff_seed(struct backoff *backoff, const struct pass *pass);

/* Starts again, with `quick` short waits. */
void backoff_reset(struct backoff *backoff, unsigned quick);

/* At most JOIN_INTERVAL_US_MAX, unless the relay seems dead. */
uint32_t backoff_next_us(struct backoff *backoff, bool seems_dead);

/* A random wait below `limit_us`. */
uint32_t backoff_jitter_us(struct backoff *backoff, uint32_t limit_us);
