/*
 * The fleet's records of which node runs which room, and which stands by for it. The dataplanes are
 * the truth, so each node mends its part; but a record of a later epoch outranks any earlier run.
 */
#pragma once

#include "control/node.h"

enum listing {
	LISTING_DONE,
	LISTING_NAME_TAKEN, /* listed, but requests find another room under its name */
	LISTING_SUPERSEDED, /* another run has the room, and this one has been told to stop */
	LISTING_UNKNOWN,    /* Redis is away */
};

/* `room` is NULL if it has gone meanwhile. */
typedef void directory_listed(void *context, struct room *room, enum listing listing);

/* Lists a room as it is now, with a standby. `listed` may be NULL, and may run inside this call. */
void directory_list(struct node *node, struct room *room, directory_listed *listed, void *context);

/* Gives up what is listed as this node's under `instance`, which its dataplane does not have. */
void directory_disown(struct node *node, const char *instance);

/* Takes back the promise of a name to this node, if there is one. */
void directory_unpromise(struct node *node, const char *name);

/* Lists all rooms and disowns the rest, once both Redis and the dataplane's rooms are known. */
void directory_rebuild(struct node *node);

/*
 * After a beat: lists again the rooms that may need a standby. `unready` has the nodes that take no
 * rooms, each between tabs, and `others_ready` says whether any other node does.
 */
void directory_review(struct node *node, const char *unready, bool others_ready);
