/* A room's life as the events that matchmakers read. */
#pragma once

#include "control/json.h"
#include "control/node.h"

void events_room_created(struct node *node, const struct room *room);

/* `seats` holds the event's event_seats. */
void events_pass_on(struct node *node, struct room *room, const struct event_message *message,
		    struct reader seats);

/*
 * Each of these finishes the replay, publishes the closing event, and only then frees the room here
 * and in the dataplane. A second call for one room publishes nothing more.
 */
void events_room_closed(struct node *node, struct room *room, const struct report *report);
void events_room_lost(struct node *node, struct room *room);

/* For a room that only the fleet's directory remembers. */
void events_listed_room_lost(struct node *node, const json_t *summary);
