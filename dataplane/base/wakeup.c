#include "dataplane/base/wakeup.h"

#include <assert.h>
#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "protocol/limits.h"

enum { CLOSED, AWAKE, ASLEEP, SIGNALLED };

bool wakeup_open(struct wakeup *wakeup, struct error *error)
{
	wakeup->descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (wakeup->descriptor < 0)
		return fail(error, "cannot make an eventfd: %s; raise the limit on open files",
			    strerror(errno));
	atomic_store(&wakeup->state, AWAKE);
	return true;
}

void wakeup_close(struct wakeup *wakeup)
{
	if (atomic_exchange(&wakeup->state, CLOSED) != CLOSED)
		close(wakeup->descriptor);
}

void wakeup_signal(struct wakeup *wakeup)
{
	if (atomic_exchange(&wakeup->state, SIGNALLED) == ASLEEP)
		eventfd_write(wakeup->descriptor, 1);
}

void wakeup_wait(struct wakeup *wakeup, struct pollfd *watched, unsigned count, uint64_t timeout_us)
{
	assert(count >= 1 && atomic_load(&wakeup->state) != CLOSED);
	if (atomic_exchange(&wakeup->state, ASLEEP) == SIGNALLED)
		timeout_us = 0;
	struct timespec timeout = {(time_t)(timeout_us / US_PER_S),
				   (long)(timeout_us % US_PER_S * 1000)};
	watched[0] = (struct pollfd){.fd = wakeup->descriptor, .events = POLLIN};
	ppoll(watched, count, &timeout, NULL);
	atomic_exchange(&wakeup->state, AWAKE);

	eventfd_t rings;
	if (watched[0].revents)
		eventfd_read(wakeup->descriptor, &rings);
}
