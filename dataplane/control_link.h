/*
 * The main thread's connection to control: it moves whole messages between the socket and the
 * workers' rings, and never waits. A control that stalls only fills the rings, and the engines
 * cope.
 */
#pragma once

#include "dataplane/worker/worker.h"

struct control_link {
	struct worker *workers;
	unsigned worker_count;
	int socket;   /* -1 while control is away */
	bool serving; /* false until the workers have finished the last control's commands */

	struct byte_ring own_reports;
	/* The ring being written out, whose turn ends at a message's end. The last is our own. */
	unsigned turn;
	size_t turn_bytes;

	bool blocked; /* a whole command waits for space in its worker's ring */
	size_t received_bytes;
	uint8_t received[IPC_BYTES_MAX];
};

/* `link` starts zeroed. After success, call control_link_close(). */
bool control_link_open(struct control_link *link, struct worker *workers, unsigned worker_count,
		       struct error *error);
void control_link_close(struct control_link *link);

/* Takes over a connected, non-blocking socket in place of any other, and sends `hello` first. */
void control_link_adopt(struct control_link *link, int socket, struct bytes hello);

/* Queues a message of the main thread's, unless control is away or has not taken the last. */
void control_link_offer(struct control_link *link, struct bytes message);

/* Moves what can be moved in both directions. */
void control_link_pump(struct control_link *link);

/* What to wait for before the next pump, besides a wakeup from the workers. */
struct pollfd control_link_interest(const struct control_link *link);
