#include "dataplane/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/message.h"

enum { BACKLOG = 4 };

bool listener_claim(struct listener *listener, const char *run_dir, struct error *error)
{
	*listener = (struct listener){.socket = -1, .address.sun_family = AF_UNIX};
	snprintf(listener->address.sun_path, sizeof listener->address.sun_path, "%s/%s", run_dir,
		 DATAPLANE_SOCKET_NAME);
	/* The lock is on the folder itself, so no file outlives the process. */
	if ((mkdir(run_dir, 0750) && errno != EEXIST) ||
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
	unlink(listener->address.sun_path);
	return true;
}

bool listener_listen(struct listener *listener, struct error *error)
{
	const struct sockaddr_un *address = &listener->address;
	listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	/* Whoever connects commands the relay, so the mode is set before anyone can. */
	if (listener->socket < 0 ||
	    bind(listener->socket, (const struct sockaddr *)address, sizeof *address) ||
	    chmod(address->sun_path, 0660) || listen(listener->socket, BACKLOG))
		return fail(error,
			    "run_dir: cannot listen on %s: %s; name a folder that this user "
			    "can write",
			    address->sun_path, strerror(errno));
	return true;
}

void listener_close(struct listener *listener)
{
	if (listener->socket >= 0) {
		close(listener->socket);
		unlink(listener->address.sun_path);
	}
	close(listener->lock);
}
