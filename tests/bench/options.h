/* What the command line asks for. */
#pragma once

#include "tests/bench/workload.h"

struct options {
	struct workload workload; /* of each core */
	uint32_t cores, ticks, copy_below;
	bool bare, hand_off, forge, real_time;
	bool versus_portable;
	const char *af_xdp, *players_netns;
};
