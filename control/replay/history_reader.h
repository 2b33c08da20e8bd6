/* Reads a room's older records back from its file, on its writer's thread. */
#pragma once

#include "control/replay/replay_file.h"

enum { HISTORY_READ_BYTES_MAX = 2 * SEGMENT_BYTES_MAX };

/* Writes a history block, or nothing if the file lacks those records or cannot be read. */
void history_read(struct replay_file *file, const struct ipc_history_read *request,
		  struct writer *block);
