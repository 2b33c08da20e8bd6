/* Lets one thread sleep and any other wake it. A signal costs a system call only if it sleeps. */
#pragma once

#include <poll.h>

#include "dataplane/base/byte_ring.h"

struct wakeup {
	_Alignas(CACHE_LINE_BYTES) atomic_int state;
	int descriptor;
};

bool wakeup_open(struct wakeup *wakeup, struct error *error);

/* Also takes a zeroed wakeup that was never opened. */
void wakeup_close(struct wakeup *wakeup);

void wakeup_signal(struct wakeup *wakeup);

/*
 * Polls `watched` for at most `timeout_us`, or for no time if it was signalled since the last
 * wait. The wakeup fills in `watched[0]` for itself.
 */
void wakeup_wait(struct wakeup *wakeup, struct pollfd *watched, unsigned count,
		 uint64_t timeout_us);
