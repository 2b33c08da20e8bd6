#include "dataplane/base/wakeup.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "protocol/limits.h"

enum { CLOSED, AWAKE, ASLEEP, RUNG };

bool doorbell_open(struct doorbell *doorbell, struct error *error)
{
	doorbell->descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (doorbell->descriptor < 0)
		return fail(error, "cannot make an eventfd: %s; raise the limit on open files",
			    strerror(errno));
	atomic_store(&doorbell->state, AWAKE);
	return true;
}

void doorbell_close(struct doorbell *doorbell)
{
	if (atomic_exchange(&doorbell->state, CLOSED) != CLOSED)
		close(doorbell->descriptor);
}

void doorbell_ring(struct doorbell *doorbell)
{
	if (atomic_exchange(&doorbell->state, RUNG) == ASLEEP)
		eventfd_write(doorbell->descriptor, 1);
}

void doorbell_wait(struct doorbell *doorbell, struct pollfd *watched, unsigned count,
		   uint64_t timeout_us)
{
	if (atomic_exchange(&doorbell->state, ASLEEP) == RUNG)
		timeout_us = 0;
	struct timespec timeout = {(time_t)(timeout_us / US_PER_S),
				   (long)(timeout_us % US_PER_S * 1000)};
	watched[0] = (struct pollfd){.fd = doorbell->descriptor, .events = POLLIN};
	ppoll(watched, count, &timeout, NULL);
	atomic_exchange(&doorbell->state, AWAKE);

	eventfd_t rings;
	if (watched[0].revents)
		eventfd_read(doorbell->descriptor, &rings);
}
