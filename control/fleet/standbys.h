/*
 * Gives each of this node's rooms a standby, and counts the room against that node's free space.
 * Every owner counts the same space for itself, so the fleet is ready to lose any one node. A room
 * for which no space is counted is unprotected.
 */
#pragma once

#include "control/fleet/peers.h"

struct standbys {
	struct peers *peers;
	/* The room has another standby, or that has other addresses. */
	void (*changed)(void *context, struct local_room *room);
	void *context;

	struct room_queue unprotected;
	unsigned unprotected_count;
};

void standbys_init(struct standbys *standbys, struct peers *peers);

/* For a room that ran before control started, and whose players know that standby. */
void standbys_recall(struct local_room *room, const struct node_addresses *reported);

/* Gives an open room its first standby. Does nothing the second time. */
void standbys_add(struct standbys *standbys, struct local_room *room);

/* Frees the room's counted space. It keeps its standby's name. */
void standbys_remove(struct standbys *standbys, struct local_room *room);

/* Leaves unprotected the rooms whose standbys have gone or filled up. */
void standbys_shed(struct standbys *standbys);

/* Looks for space for some thousands of the unprotected rooms. */
void standbys_protect(struct standbys *standbys);
