/*
 * The game of the state workload: avatars cross a square map in straight lines, and bounce off its
 * edges. A pose follows from the seat and the step alone, so anyone can check one that arrives.
 */
#pragma once

#include "protocol/schema.h"
#include "protocol/state.h"
#include "tests/bench/workload.h"

enum { CELL_METRES = 32, METRES_PER_S_MAX = 7 };

enum pose_property { POSE_POSITION, POSE_HEADING, POSE_STEP, POSE_PROPERTY_COUNT };

/* Those properties' values, as they are on the wire. */
struct pose {
	float position[3];
	uint16_t heading;
	uint16_t step; /* one a tick, from 0 at the spawn */
};

struct room_settings world_settings(const struct workload *workload);
struct schema world_schema(const struct workload *workload);
struct pose world_pose(const struct workload *workload, unsigned seat, uint16_t step);

/* The input item that takes an avatar to this step: a SPAWN, and then WRITEs. */
void world_write_edit(struct writer *items, const struct workload *workload, unsigned seat,
		      uint16_t step);
