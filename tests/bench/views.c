#include "tests/bench/views.h"

#include <math.h>

/* How old a pose may be: it waits for its tick's datagram and the relay's tick, and travels. */
enum { LAG_TICKS = 4, LOSSY_LAG_TICKS = 20 };

/* An avatar keeps its cell until it is some way into the next. */
static const double NEAR_CELLS = 0.75, FAR_CELLS = 2.25;

static struct pose true_pose(const struct load_generator *generator, uint32_t player)
{
	uint16_t steps =
		load_is_real_client(generator, player)
			? generator->real_clients[player / generator->players_per_real_client].steps
			: generator->load_clients[player].next_input;
	return world_pose(&generator->workload, player % generator->workload.seats, steps - 1);
}

static double metres_apart(const struct pose *a, const struct pose *b)
{
	return fmaxf(fabsf(a->position[0] - b->position[0]),
		     fabsf(a->position[1] - b->position[1]));
}

static void check_view(const struct real_client *real_client, const struct workload *workload,
		       const struct pose *poses, unsigned lag_ticks)
{
	double drift = 2.0 * METRES_PER_S_MAX * lag_ticks / workload->tick_hz;
	for (unsigned seat = 0; seat < workload->seats; seat++) {
		double metres =
			metres_apart(&poses[seat], &poses[real_client->player % workload->seats]);
		struct pose seen;
		if (real_client_sees(real_client, seat, &seen))
			REQUIRE(metres < FAR_CELLS * CELL_METRES + drift &&
				(uint16_t)(poses[seat].step - seen.step) <= lag_ticks);
		else
			REQUIRE(metres > NEAR_CELLS * CELL_METRES - drift);
	}
}

void views_check(const struct load_generator *generator)
{
	static struct pose poses[STATE_PLAYERS_MAX];
	const struct workload *workload = &generator->workload;
	unsigned lag_ticks = workload->loss_percent ? LOSSY_LAG_TICKS : LAG_TICKS;
	uint32_t posed_room = UINT32_MAX;
	for (uint32_t i = 0; i < generator->real_client_count; i++) {
		uint32_t room = generator->real_clients[i].player / workload->seats;
		for (uint32_t seat = 0; room != posed_room && seat < workload->seats; seat++)
			poses[seat] = true_pose(generator, room * workload->seats + seat);
		posed_room = room;
		check_view(&generator->real_clients[i], workload, poses, lag_ticks);
	}
}
