/* A room as `get` and /rooms/ID show it: its summary, with settings, progress and each seat. */
#pragma once

#include "control/rooms/report_json.h"

json_t *room_details_json(const struct mirror *mirror, const struct ipc_answer *described);
