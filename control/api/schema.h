/* A create's `schema`. Every rule of schema_read() has an error of its own here. */
#pragma once

#include "control/api/request.h"
#include "protocol/schema.h"

/* After the settings. Sets `schema` and `state_kb`. Errors name the field. */
bool schema_field_read(struct api_request *request, struct error *error);

/* The errors of the parts begin with the path below the object that they were given. */
bool schema_property_read(struct property *property, const json_t *object, bool has_host,
			  struct error *error);

/* One party's name, or an array of them. Callers add the field to its error. */
bool schema_parties_read(uint8_t *parties, const json_t *value, bool has_host, struct error *error);

/* These two take NULL for a member that is absent. Kinds come after the properties and `spawn`. */
bool schema_spawners_read(uint8_t *spawners, const json_t *value, bool has_host,
			  struct error *error);
bool schema_kinds_read(struct schema *schema, const json_t *list, bool has_host,
		       struct error *error);

/* The position and all that needs one. `blocked` is WALL_CELLS_MAX clear bits for the walls. */
bool schema_map_read(struct schema *schema, const json_t *object, uint8_t *blocked,
		     struct error *error);
