/* What a closed room's results add up to. */
#pragma once

#include "control/base/json.h"
#include "control/rooms/report.h"

/* Adds `results`, `results_agree` and the other members that begin with `results_`. */
void outcome_put(json_t *event, const struct room_report *report);
