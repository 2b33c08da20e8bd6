/* The rules that values and moves must keep, and the reports of those who break them. */
#pragma once

#include "rooms/state/entities.h"

struct edit_result {
	enum fault fault;
	uint8_t property; /* or NO_PROPERTY */
};

/* Whether these parties may write the values to an entity with these flags, and they are in range.
 */
struct edit_result guards_check_values(const struct state_room *state, unsigned parties,
				       uint8_t flags, const struct values *values);

bool guards_is_blocked(const struct schema *schema, struct point point);

/* That of a new entity, with all the movement that it can save up. */
struct motion guards_fresh_motion(const struct room *room);

/* Checks speed and walls, and charges a good move's length. Adds the walls' cost to `work`. */
enum fault guards_move(const struct room *room, struct motion *motion, struct point from,
		       struct point to, unsigned *work);

/* Edits that its owner has under way may now fail, which is not the owner's fault. */
void guards_note_override(const struct room *room, struct entity *entity);

/* Tells control, unless an honest player could have caused it. */
void guards_report(struct room *room, struct seat *seat, uint32_t id, struct edit_result result);

/* Sends the count of what was held back since the seat's last report, if it is time. */
void guards_flush_reports(struct room *room, struct seat *seat);
