/* Reads a room's older records back from its file, on its writer's thread. */
#pragma once

#include "control/replay/replay_file.h"

/* A history block, in the codec. It is empty if the file lacks those records or cannot be read. */
struct bytes history_read(struct replay_file *file, const struct ipc_history_read *request);
