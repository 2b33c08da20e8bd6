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
	[DOOR_CAPTURE] = CAPTURE_SOCKET_NAME,
	[DOOR_CONTROL] = DATAPLANE_SOCKET_NAME,
};

bool listener_claim(struct listener *listener, const char *run_dir, struct error *error)
{
	/* The lock is on the folder itself, so no file outlives the process. */
	if ((mkdir(run_dir, 0751) && errno != EEXIST) ||
	    (listener->lock = open(run_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		return fail(error,
			    "run_dir: cannot use %s: %s; name a folder that this user can write",
			    run_dir, strerror(errno));
	if (flock(listener->lock, LOCK_EX | LOCK_NB)) {
		close(listener->lock);
		return fail(error,
			    "run_dir: another dataplane is running in %s; stop it, or give "
			    "this one a run_dir of its own",
			    run_dir);
	}
	for (unsigned i = 0; i < DOOR_COUNT; i++) {
		struct door *door = &listener->doors[i];
		*door = (struct door){.socket = -1, .address.sun_family = AF_UNIX};
		snprintf(door->address.sun_path, sizeof door->address.sun_path, "%s/%s", run_dir,
			 NAMES[i]);
		unlink(door->address.sun_path);
	}
	return true;
}

static bool open_door(struct door *door, struct error *error)
{
	const struct sockaddr_un *address = &door->address;
	door->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	/* Whoever connects commands or overhears the relay, so the mode is set before anyone can.
	 */
	if (door->socket < 0 ||
	    bind(door->socket, (const struct sockaddr *)address, sizeof *address) ||
	    chmod(address->sun_path, 0660) || listen(door->socket, BACKLOG))
		return fail(error,
			    "run_dir: cannot listen on %s: %s; name a folder that this user "
			    "can write",
			    address->sun_path, strerror(errno));
	return true;
}

bool listener_listen(struct listener *listener, struct error *error)
{
	for (unsigned i = 0; i < DOOR_COUNT; i++)
		if (!open_door(&listener->doors[i], error))
			return false;
	return true;
}

void listener_close(struct listener *listener)
{
	for (struct door *door = listener->doors; door < listener->doors + DOOR_COUNT; door++)
		if (door->socket >= 0) {
			close(door->socket);
			unlink(door->address.sun_path);
		}
	close(listener->lock);
}
