/* A create's `schema`. Every rule of schema_read() has an error of its own here. */
#pragma once

#include "control/api/request.h"

/* After the settings. Sets `schema` and `state_kb`. Errors name the field. */
bool schema_field_read(struct api_request *request, struct error *error);
