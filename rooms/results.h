/* What a room's actors report as the match's outcome. Its memory is borrowed at the first report.
 */
#pragma once

#include "rooms/room.h"

/* False if there is no memory for it now. One that is too large is ignored. */
bool results_keep(struct room *room, const struct seat *seat, struct bytes result);

/* False if the seat has reported none. */
bool results_find(const struct room *room, const struct seat *seat, struct bytes *result);

void results_forget(struct room *room, const struct seat *seat);
void results_free(struct room *room);
