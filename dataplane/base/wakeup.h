/* Lets one thread sleep and any other wake it. Ringing costs a system call only if it sleeps. */
#pragma once

#include <poll.h>

#include "dataplane/base/byte_ring.h"

struct doorbell {
	_Alignas(CACHE_LINE_BYTES) atomic_int state;
	int descriptor;
};

bool doorbell_open(struct doorbell *doorbell, struct error *error);

/* Also takes a zeroed doorbell that was never opened. */
void doorbell_close(struct doorbell *doorbell);

void doorbell_ring(struct doorbell *doorbell);

/*
 * Polls `watched` for at most `timeout_us`, or for no time if the bell has rung since the last
 * wait. The doorbell fills in `watched[0]` for itself.
 */
void doorbell_wait(struct doorbell *doorbell, struct pollfd *watched, unsigned count,
		   uint64_t timeout_us);
