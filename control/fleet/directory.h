/*
 * The fleet's records of which node runs which room, and which stands by for it. The dataplanes are
 * the truth, so each node fixes its part; but a record of a later epoch outranks any earlier run.
 */
#pragma once

#include "control/node.h"

enum registration_result {
	REGISTRATION_DONE,
	REGISTRATION_NAME_TAKEN, /* listed, but requests find another room under its name */
	REGISTRATION_SUPERSEDED, /* another run has the room, and this one has been told to stop */
	REGISTRATION_UNKNOWN,    /* Redis is away */
};

/* `room` is NULL if it has gone meanwhile. */
typedef void directory_registered(void *context, struct local_room *room,
				  enum registration_result result);

/* Lists a room as it is now, with a standby. `listed` may be NULL, and may run inside this call. */
void directory_register(struct node *node, struct local_room *room, directory_registered *listed,
			void *context);

/* Gives up what is listed as this node's under `instance`, which its dataplane does not have. */
void directory_unregister(struct node *node, const char *instance);

/* Takes back the reservation of a name to this node, if there is one. */
void directory_cancel_reservation(struct node *node, const char *name);

/* Lists all rooms and disowns the rest, once both Redis and the dataplane's rooms are known. */
void directory_rebuild(struct node *node);

/*
 * After a heartbeat: lists again the rooms that may need a standby. `unready` has the nodes that
 * take no rooms, each between tabs, and `others_ready` says whether any other node does.
 */
void directory_review(struct node *node, const char *unready, bool others_ready);
