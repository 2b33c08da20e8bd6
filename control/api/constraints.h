/* Where a create wants its room: `region`, `labels`, and its players' `pings`. */
#pragma once

#include "control/api/request.h"

enum { PING_MS_MAX = 60000 };

/* Their errors have the cause and the fix; callers add the field. */
bool constraints_read_region(struct api_request *request, const json_t *value, struct error *error);
bool constraints_read_labels(struct api_request *request, const json_t *value, struct error *error);
bool constraints_read_pings(struct requested_seat *player, const json_t *value,
			    struct error *error);

/* Once all fields are read: orders `regions` by the pings, if there are any. */
bool constraints_rank_regions(struct api_request *request, struct error *error);

/* As lua/prelude/placement.lua takes it, for the caller to free. */
char *constraints_text(const struct api_request *request, const char *origin,
		       const char *unfit_room);

/* Such as ` in region eu with label ssd`, or nothing. */
void constraints_describe(const struct api_request *request, struct error *words);
