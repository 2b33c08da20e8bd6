/* What the `replay` subcommands share. */
#pragma once

#include "cli/commands.h"
#include "protocol/replay.h"

const char *replay_status_text(enum replay_status status);

/* Prints whether the file is whole, and if not, why. */
bool replay_verify_file(const struct invocation *call, const char *path);
