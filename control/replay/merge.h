/*
 * Makes one file of the parts that a match's runs have left. An earlier run may have gone on along
 * a branch that nobody kept, so its records count only up to the first that a later run has.
 */
#pragma once

#include "control/replay/segment.h"

enum { MERGE_PARTS_MAX = 64 };

struct merge {
	struct codec *codec;
	FILE *parts[MERGE_PARTS_MAX]; /* of one match, each read up to the end of its header */
	unsigned part_count;
	/* These three are known only to a running room, and may be zero. */
	const uint8_t *secret;        /* with which the chain is checked where two runs meet */
	uint32_t epoch, first_record; /* of a run that may have no segment yet */
};

/* Leaves out damaged segments. `progress` starts zeroed. Returns 0 or an errno. */
int merge_write(const struct merge *merge, const struct replay_header *header, FILE *output,
		struct replay_progress *progress);
