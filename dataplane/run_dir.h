/* The sockets in RUN_DIR, and the lock that keeps a second dataplane out of RUN_DIR. */
#pragma once

#include <sys/un.h>

#include "common/error.h"

/* Control's is made last, so its presence means that the dataplane is ready. */
enum { LISTENER_CAPTURE, LISTENER_CONTROL, LISTENER_COUNT };

struct unix_listener {
	int socket;
	struct sockaddr_un address;
};

struct run_dir {
	int lock;
	struct unix_listener listeners[LISTENER_COUNT];
};

/* Makes `run_dir` if it is missing and takes the lock. After success, call run_dir_close(). */
bool run_dir_lock(struct run_dir *dir, const char *run_dir, struct error *error);

/* The sockets appear only now. */
bool run_dir_listen(struct run_dir *dir, struct error *error);

void run_dir_close(struct run_dir *dir);
