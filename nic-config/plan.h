/* The steps from how the host is to how it should be, and taking them all or none. */
#pragma once

#include "nic-config/change.h"

struct plan_step {
	enum change_kind kind;
	struct text target, from, to;
	bool reverts; /* undoes what an earlier `apply` did */
};

struct change_plan {
	unsigned count;
	struct plan_step steps[2 * CHANGES_MAX];
};

/* Undoes what is `recorded` and no longer `wanted`, and makes what is wanted and not yet so. */
void plan_make(struct change_plan *plan, const struct changes *recorded,
	       const struct changes *wanted);

/* Also brings the record up to date. After a failure, both are as they were before. */
bool plan_execute(const struct change_plan *plan, const struct changes *recorded,
		  const struct changes *wanted, struct error *error);
