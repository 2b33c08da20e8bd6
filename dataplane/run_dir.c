#include "dataplane/run_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/capture.h"
#include "protocol/ipc.h"

enum { BACKLOG = 4 };

static const char *const NAMES[] = {
	[LISTENER_CAPTURE] = CAPTURE_SOCKET_NAME,
	[LISTENER_CONTROL] = DATAPLANE_SOCKET_NAME,
};

bool run_dir_lock(struct run_dir *dir, const char *run_dir, struct error *error)
{
	/* The lock is on the folder itself, so no file outlives the process. */
	if ((mkdir(run_dir, 0751) && errno != EEXIST) ||
	    (dir->lock = open(run_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		return fail(error,
			    "run_dir: cannot use %s: %s; name a folder that this user can write",
			    run_dir, strerror(errno));
	if (flock(dir->lock, LOCK_EX | LOCK_NB)) {
		close(dir->lock);
		return fail(error,
			    "run_dir: another dataplane is running in %s; stop it, or give "
			    "this one a run_dir of its own",
			    run_dir);
	}
	for (unsigned i = 0; i < LISTENER_COUNT; i++) {
		struct unix_listener *listener = &dir->listeners[i];
		*listener = (struct unix_listener){.socket = -1, .address.sun_family = AF_UNIX};
		snprintf(listener->address.sun_path, sizeof listener->address.sun_path, "%s/%s",
			 run_dir, NAMES[i]);
		unlink(listener->address.sun_path);
	}
	return true;
}

static bool open_listener(struct unix_listener *listener, struct error *error)
{
	const struct sockaddr_un *address = &listener->address;
	listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	/* Whoever connects can command the relay or capture from it, so the mode comes first. */
	if (listener->socket < 0 ||
	    bind(listener->socket, (const struct sockaddr *)address, sizeof *address) ||
	    chmod(address->sun_path, 0660) || listen(listener->socket, BACKLOG))
		return fail(error,
			    "run_dir: cannot listen on %s: %s; name a folder that this user "
			    "can write",
			    address->sun_path, strerror(errno));
	return true;
}

bool run_dir_listen(struct run_dir *dir, struct error *error)
{
	for (unsigned i = 0; i < LISTENER_COUNT; i++)
		if (!open_listener(&dir->listeners[i], error))
			return false;
	return true;
}

void run_dir_close(struct run_dir *dir)
{
	for (struct unix_listener *listener = dir->listeners;
	     listener < dir->listeners + LISTENER_COUNT; listener++)
		if (listener->socket >= 0) {
			close(listener->socket);
			unlink(listener->address.sun_path);
		}
	close(dir->lock);
}
