/* A room as replies, events and HTTP show it. Nothing here is secret. */
#pragma once

#include "control/base/json.h"
#include "control/node.h"

/* The few facts that listings and the fleet's directory have. */
json_t *room_summary_json(const struct node *node, const struct local_room *room);

/* The summary, with settings, progress and each seat. */
json_t *report_json(const struct node *node, const struct room_report *report);

json_t *report_seats_json(const struct room_report *report);
json_t *report_never_joined_json(const struct room_report *report);
