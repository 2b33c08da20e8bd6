#include "common/notify.h"

#include <errno.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/log.h"
#include "protocol/limits.h"

enum { HEARTBEATS_PER_TIMEOUT = 4 };

static void notify(const char *state, int flags)
{
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	size_t length = path ? strlen(path) : 0;
	if (!length || length > sizeof address.sun_path)
		return;
	memcpy(address.sun_path, path, length);
	if (path[0] == '@')
		address.sun_path[0] = '\0';

	int manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
	if (manager < 0 ||
	    sendto(manager, state, strlen(state), flags, (struct sockaddr *)&address, size) < 0)
		log_warning("cannot tell systemd %s: %s", state, strerror(errno));
	if (manager >= 0)
		close(manager);
}

void notify_ready(void)
{
	notify("READY=1", 0);
}

void notify_stopping(void)
{
	notify("STOPPING=1", MSG_DONTWAIT);
}

void notify_extend_timeout(uint64_t seconds)
{
	char state[48];
	(void)snprintf(state, sizeof state, "EXTEND_TIMEOUT_USEC=%" PRIu64, seconds * US_PER_S);
	notify(state, MSG_DONTWAIT);
}

uint64_t notify_interval_us(void)
{
	const char *timeout = getenv("WATCHDOG_USEC"), *watched = getenv("WATCHDOG_PID");
	if (!timeout || (watched && strtol(watched, NULL, 10) != getpid()))
		return 0;
	return strtoull(timeout, NULL, 10) / HEARTBEATS_PER_TIMEOUT;
}

void notify_alive(void)
{
	notify("WATCHDOG=1", MSG_DONTWAIT);
}
