/* Where a create wants its room: `region`, `labels`, and its players' `pings`. */
#pragma once

#include "control/api/request.h"

/* Their errors have the cause and the mend; callers add the field. */
bool wish_read_region(struct request *request, const json_t *value, struct error *error);
bool wish_read_labels(struct request *request, const json_t *value, struct error *error);
bool wish_read_pings(struct entrant *entrant, const json_t *value, struct error *error);

/* Once all fields are read: orders `regions` by the pings, if there are any. */
bool wish_rank_regions(struct request *request, struct error *error);

/* As lua/prelude/placement.lua takes it, for the caller to free. */
char *wish_text(const struct request *request);

/* Such as ` in region eu with label ssd`, or nothing. */
void wish_describe(const struct request *request, struct error *words);
