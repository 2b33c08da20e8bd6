#include "tests/bench/views.h"

#include <math.h>

/* How old a pose may be: it waits for its tick's datagram and the relay's tick, and travels. */
enum { LAG_TICKS = 4, LOSSY_LAG_TICKS = 20 };

/* An avatar keeps its cell until it is some way into the next. */
static const double NEAR_CELLS = 0.75, FAR_CELLS = 2.25;

static struct pose true_pose(const struct crowd *crowd, uint32_t player)
{
	uint16_t steps = crowd_is_witness(crowd, player)
				 ? crowd->witnesses[player / crowd->players_per_witness].steps
				 : crowd->puppets[player].next_input;
	return world_pose(&crowd->workload, player % crowd->workload.seats, steps - 1);
}

static double metres_apart(const struct pose *a, const struct pose *b)
{
	return fmaxf(fabsf(a->position[0] - b->position[0]),
		     fabsf(a->position[1] - b->position[1]));
}

static void check_view(const struct witness *witness, const struct workload *workload,
		       const struct pose *poses, unsigned lag_ticks)
{
	double drift = 2.0 * METRES_PER_S_MAX * lag_ticks / workload->tick_hz;
	for (unsigned seat = 0; seat < workload->seats; seat++) {
		double metres =
			metres_apart(&poses[seat], &poses[witness->player % workload->seats]);
		struct pose seen;
		if (witness_sees(witness, seat, &seen))
			REQUIRE(metres < FAR_CELLS * CELL_METRES + drift &&
				(uint16_t)(poses[seat].step - seen.step) <= lag_ticks);
		else
			REQUIRE(metres > NEAR_CELLS * CELL_METRES - drift);
	}
}

void views_check(const struct crowd *crowd)
{
	static struct pose poses[STATE_PLAYERS_MAX];
	const struct workload *workload = &crowd->workload;
	unsigned lag_ticks = workload->loss_percent ? LOSSY_LAG_TICKS : LAG_TICKS;
	uint32_t posed_room = UINT32_MAX;
	for (uint32_t i = 0; i < crowd->witness_count; i++) {
		uint32_t room = crowd->witnesses[i].player / workload->seats;
		for (uint32_t seat = 0; room != posed_room && seat < workload->seats; seat++)
			poses[seat] = true_pose(crowd, room * workload->seats + seat);
		posed_room = room;
		check_view(&crowd->witnesses[i], workload, poses, lag_ticks);
	}
}
