/* The parts of a create's `schema`. An error begins with the path below the object it was given. */
#pragma once

#include "common/error.h"
#include "control/base/json.h"
#include "protocol/schema.h"

bool schema_property_read(struct property *property, const json_t *object, bool has_host,
			  struct error *error);

/* One party's name, or an array of them. Callers add the field to its error. */
bool schema_parties_read(uint8_t *parties, const json_t *value, bool has_host, struct error *error);

/* The position and all that needs one. `blocked` is WALL_CELLS_MAX clear bits for the walls. */
bool schema_map_read(struct schema *schema, const json_t *object, uint8_t *blocked,
		     struct error *error);
