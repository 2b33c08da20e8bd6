/* A room's life as the events that matchmakers read. */
#pragma once

#include "control/base/json.h"
#include "control/node.h"

void events_room_created(struct node *node, const struct local_room *room);

/* `seats` holds the event's event_seats. `room` is NULL if it has not been reported yet. */
void events_pass_on(struct node *node, struct local_room *room, const struct ipc_event *message,
		    struct reader seats, struct bytes text);

/* For an EVENT_RESULT, whose room need not be known. */
void events_result(struct node *node, const struct ipc_event *message, struct reader seats,
		   struct bytes result);

/* `cause` is "drain" or "failover". */
void events_room_moved(struct node *node, const struct local_room *room, const char *from,
		       const char *cause);

/*
 * Finishes the replay, publishes the closing event, and only then frees the room here and in the
 * dataplane. A second call for one room publishes nothing more.
 */
void events_room_closed(struct node *node, struct local_room *room,
			const struct room_report *report);

/* For a closed room whose dataplane is gone, and with it the rest of the replay. */
void events_hurry_closing(struct node *node, struct local_room *room);
