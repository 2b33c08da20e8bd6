/* What `tickrelay top` shows. */
#pragma once

#include <stdio.h>

#include "common/error.h"
#include "control/base/json.h"

struct top_sample {
	json_t *status, *rooms; /* NULL if the node did not give it, and `error` says why */
	struct error error;
	uint64_t taken_ms;
};

/* `before` gives the rates of drops. `styled` allows bold and colour. */
void top_view_write(FILE *out, const struct top_sample *now, const struct top_sample *before,
		    bool styled);
