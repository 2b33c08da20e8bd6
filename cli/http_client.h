/* How the command reads a node's HTTP pages. */
#pragma once

#include "common/config.h"
#include "control/base/json.h"

/* From [status] listen, with the token if there is one. */
json_t *http_fetch_json(const struct config *config, const char *path, struct error *error);
