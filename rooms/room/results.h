/*
 * What a room's actors report as the match's outcome, and from whom a result is due. Its memory is
 * allocated when there is first something to keep.
 */
#pragma once

#include "rooms/room/room.h"

/* Keeps and publishes it, unless it is too large. False if there is no memory for it now. */
bool results_keep(struct room *room, const struct seat *seat, struct bytes result);

/* False if the seat has reported none. */
bool results_find(const struct room *room, const struct seat *seat, struct bytes *result);

/* Rises with each new result, from 1. */
uint32_t results_version(const struct room *room);

/*
 * Whether the results can agree only with this holder's. The end of a match begins with its first
 * result, or else with END. A result is due from each player who joined and had not left for good
 * by then, and from each authority that had not been kicked.
 */
bool results_are_due_from(const struct room *room, const struct seat *seat);

/* Whether there is a result, and none is due from anyone who still holds a seat. */
bool results_are_in(const struct room *room);

/*
 * Before a seat goes to a holder of role `successor`: remembers what the present one reported or
 * still owes. False if there is no memory for that now.
 */
bool results_vacate(struct room *room, const struct seat *seat, enum role successor);
void results_forget(struct room *room, const struct seat *seat);

struct former_holders {
	struct result_holder *entries; /* the earliest first */
	uint16_t count;
	uint32_t omitted; /* because FORMER_HOLDERS_MAX were kept already */
};

struct former_holders results_former_holders(const struct room *room);

/* Tells control of each result that this control has not had. False if some must wait. */
bool results_publish(struct room *room);

/* The same as housekeeping. Returns when to call again. */
uint64_t results_poll(struct room *room);

/* A result itself is in its seat's part of a checkpoint. These are for the parts that follow. */
bool results_restore(struct room *room, const struct seat *seat, struct bytes result);
void results_save(const struct room *room, struct writer *body, bool handover);
bool results_load(struct room *room, struct part *part);

void results_free(struct room *room);
