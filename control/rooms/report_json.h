/* A room as replies, events and HTTP show it. Nothing here is secret. */
#pragma once

#include "control/base/json.h"
#include "control/rooms/mirror.h"

/* The few facts that /rooms lists, and with which a room's details begin. */
json_t *room_summary_json(const struct mirror *mirror, const struct local_room *room);

json_t *report_seats_json(const struct room_report *report);
json_t *report_never_joined_json(const struct room_report *report);
