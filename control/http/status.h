/* The document at /status. */
#pragma once

#include "control/base/json.h"
#include "control/node.h"

json_t *status_json(const struct node *node);
