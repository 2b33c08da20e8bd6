#include "tests/bench/world.h"

#include <math.h>

enum { METRES_PER_S_MIN = 3, WALL_GRID_SIDE = 256 };

/* The map grows with the players, so that their density stays the same. */
static double side_metres(const struct workload *workload)
{
	return CELL_METRES * sqrt((double)workload->seats / workload->per_cell);
}

struct room_settings world_settings(const struct workload *workload)
{
	struct room_settings settings = room_settings_default_state(workload->seats);
	settings.tick_hz = workload->tick_hz;
	settings.encrypt = workload->encrypt;
	return settings;
}

/* No cell is blocked, but every move is checked against them. */
struct schema world_schema(const struct workload *workload)
{
	static const uint8_t OPEN_GROUND[WALL_GRID_SIDE * WALL_GRID_SIDE / 8];
	double side = side_metres(workload);
	return (struct schema){
		.count = POSE_PROPERTY_COUNT,
		.position = POSE_POSITION,
		.spawners = PARTY_EVERYONE,
		.cell_size = CELL_METRES,
		.max_speed = METRES_PER_S_MAX,
		.walls = {(float)side / WALL_GRID_SIDE, WALL_GRID_SIDE, WALL_GRID_SIDE,
			  OPEN_GROUND},
		.properties = {
			{"position", TYPE_F32, PARTY_OWNER, PARTY_EVERYONE, 3, 0, side},
			{"heading", TYPE_U16, PARTY_OWNER, PARTY_EVERYONE, 1, 0, UINT16_MAX},
			{"step", TYPE_U16, PARTY_OWNER, PARTY_EVERYONE, 1, 0, UINT16_MAX},
		}};
}

/* From 0 to 1. */
static double next_fraction(uint64_t *random)
{
	*random = (*random ^ *random >> 29) * 6364136223846793005U + 1442695040888963407U;
	return (double)(*random >> 32) / UINT32_MAX;
}

static float bounce(double metres, double side)
{
	return (float)fabs(remainder(metres, 2 * side));
}

struct pose world_pose(const struct workload *workload, unsigned seat, uint16_t step)
{
	uint64_t random = (seat + 1) * UINT64_C(0x9e3779b97f4a7c15);
	double side = side_metres(workload);
	double x = side * next_fraction(&random), y = side * next_fraction(&random);
	double angle = 2 * M_PI * next_fraction(&random);
	double speed =
		METRES_PER_S_MIN + (METRES_PER_S_MAX - METRES_PER_S_MIN) * next_fraction(&random);
	double metres = speed * step / workload->tick_hz;
	return (struct pose){
		{bounce(x + metres * cos(angle), side), bounce(y + metres * sin(angle), side)},
		.heading = (uint16_t)(seat + 257 * step),
		.step = step,
	};
}

void world_write_edit(struct writer *items, const struct workload *workload, unsigned seat,
		      uint16_t step)
{
	uint8_t buffer[2 * sizeof(struct pose)];
	struct writer body = writer_of(buffer, sizeof buffer);
	struct pose pose = world_pose(workload, seat, step);
	write_u32(&body, avatar_of(seat));
	if (!step) {
		write_u16(&body, (uint16_t)seat);
		write_u8(&body, 0);
	}
	write_u8(&body, (1 << POSE_PROPERTY_COUNT) - 1);
	write_bytes(&body, &pose, sizeof pose);
	write_part(items, step ? EDIT_WRITE : EDIT_SPAWN, buffer, writer_size(&body));
}
