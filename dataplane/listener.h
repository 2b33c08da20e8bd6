/* RUN_DIR/dataplane.sock, and the lock that keeps a second dataplane out of RUN_DIR. */
#pragma once

#include <sys/un.h>

#include "common/error.h"

struct listener {
	int socket, lock;
	struct sockaddr_un address;
};

/* Makes `run_dir` if it is missing and takes the lock. After success, call listener_close(). */
bool listener_claim(struct listener *listener, const char *run_dir, struct error *error);

/* The socket appears only now, so its presence means that the dataplane is ready. */
bool listener_listen(struct listener *listener, struct error *error);

void listener_close(struct listener *listener);
