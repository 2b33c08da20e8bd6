/* The sockets in RUN_DIR, and the lock that keeps a second dataplane out of RUN_DIR. */
#pragma once

#include <sys/un.h>

#include "common/error.h"

/* Control's is made last, so its presence means that the dataplane is ready. */
enum { DOOR_CAPTURE, DOOR_CONTROL, DOOR_COUNT };

struct door {
	int socket;
	struct sockaddr_un address;
};

struct listener {
	int lock;
	struct door doors[DOOR_COUNT];
};

/* Makes `run_dir` if it is missing and takes the lock. After success, call listener_close(). */
bool listener_claim(struct listener *listener, const char *run_dir, struct error *error);

/* The sockets appear only now. */
bool listener_listen(struct listener *listener, struct error *error);

void listener_close(struct listener *listener);
