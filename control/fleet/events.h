/* A room's life as the events that matchmakers read. */
#pragma once

#include "control/fleet/directory.h"
#include "control/replay/replays.h"

struct events {
	const char *node_name;
	struct write_queue *queue;
	struct directory *directory;
	struct replays *replays;
};

void events_room_created(struct events *events, const struct local_room *room);
void events_pass_on(struct events *events, struct room_event *reported);

/* `cause` is "drain" or "failover". */
void events_room_moved(struct events *events, const struct local_room *room, const char *from,
		       const char *cause);

/* Leaves the closing event with Redis as far as it is known, in case this node dies before its end.
 */
void events_room_closing(struct events *events, struct local_room *room,
			 const struct room_report *report);

/* Finishes the replay, publishes the closing event, and only then releases the room. */
void events_room_closed(struct events *events, struct local_room *room,
			const struct room_report *report);

/* For a closed room whose dataplane is gone, and with it the rest of the replay. */
void events_hurry_closing(struct events *events, struct local_room *room);
