#include "tests/sim/outages.h"

/* Of the room's owner, beside a fault. */
enum crash { CRASH_NONE, CRASH_BEFORE, CRASH_AFTER, CRASH_WITH_FULL_ADOPTER };

struct outages outages_start(struct fleet *fleet, struct outage_counts *counts)
{
	return (struct outages){fleet, counts, fleet->redis.data};
}

void outages_step(struct outages *outages)
{
	struct fleet *fleet = outages->fleet;
	struct world *world = fleet->world;
	if (random_chance(&world->random, 0.3))
		outages->snapshot = fleet->redis.data;
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++) {
		if (random_chance(&world->random, 0.3))
			node_unfill(&world->nodes[i]);
		if (world->nodes[i].engine)
			fleet->agents[i].outlives_dataplane = random_chance(&world->random, 0.4);
	}
}

static void run_a_while(struct world *world)
{
	world_run(world, MS(random_between(&world->random, 0, PICK(world, 100, 1000, 3000))));
}

static void fill_nodes(struct outages *outages)
{
	struct fleet *fleet = outages->fleet;
	struct world *world = fleet->world;
	double share = PICK(world, 0, 0, 50, 50, 100) / 100.0;
	node_fill(fleet->standby ?: fleet->match->owner);
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		if (random_chance(&world->random, share))
			node_fill(&world->nodes[i]);
}

/* As when a dead node's other rooms get there first. */
static void fill_the_adopter(struct fleet *fleet)
{
	const struct room_record *record = &fleet->redis.data.record;
	uint64_t end_us = fleet->world->now_us + SECONDS(3);
	node_crash(fleet->match->owner);
	while (record->state != RECORD_ADOPTING && fleet->world->now_us < end_us)
		world_run(fleet->world, MS(5));
	if (record->state == RECORD_ADOPTING)
		node_fill(record->location.node);
}

static void stop_redis(struct outages *outages, uint64_t *until_us)
{
	struct world *world = outages->fleet->world;
	uint64_t duration_us = MS(PICK(world, 50, 300, 1200, 2500, 6000, 11000, 16000));
	bool is_long = duration_us > outages->fleet->redis.lost_after_us;
	*until_us = world->now_us + duration_us;
	outages->counts->short_outages += !is_long;
	outages->counts->long_outages += is_long;
}

static void pause_or_restart(struct outages *outages)
{
	struct redis *redis = &outages->fleet->redis;
	stop_redis(outages, random_chance(&redis->world->random, 0.5) ? &redis->paused_until_us
								      : &redis->down_until_us);
}

void outages_roll_back(struct outages *outages)
{
	outages->fleet->redis.data = outages->snapshot;
	outages->counts->rollbacks++;
	stop_redis(outages, &outages->fleet->redis.down_until_us);
}

/* By a FLUSHALL, which no node notices at once, or by a restart without a snapshot. */
static void flush(struct outages *outages)
{
	struct redis *redis = &outages->fleet->redis;
	/* Redis saves as it flushes, so no earlier snapshot is left. */
	outages->snapshot = redis->data = (struct redis_data){0};
	outages->counts->flushes++;
	if (random_chance(&redis->world->random, 0.5))
		stop_redis(outages, &redis->down_until_us);
}

/* For longer than the reaper waits. Its players play on. */
static void cut_the_owner_off(struct outages *outages)
{
	struct fleet *fleet = outages->fleet;
	struct agent *owner = &fleet->agents[fleet->match->owner->index];
	owner->redis_cut_until_us = fleet->world->now_us + fleet->redis.lost_after_us + SECONDS(4);
	if (random_chance(&fleet->world->random, 0.5))
		owner->probe_cut_until_us = owner->redis_cut_until_us;
	outages->counts->long_partitions++;
}

void outages_inject(struct outages *outages)
{
	static void (*const FAULTS[])(struct outages *) = {
		fill_nodes,       fill_nodes,        fill_nodes,        pause_or_restart,
		pause_or_restart, outages_roll_back, outages_roll_back, flush,
		cut_the_owner_off};
	struct fleet *fleet = outages->fleet;
	struct world *world = fleet->world;
	void (*fault)(struct outages *) =
		FAULTS[random_next(&world->random) % (sizeof FAULTS / sizeof *FAULTS)];
	enum crash crash = PICK(world, CRASH_NONE, CRASH_NONE, CRASH_NONE, CRASH_BEFORE,
				CRASH_BEFORE, CRASH_AFTER, CRASH_AFTER, CRASH_WITH_FULL_ADOPTER);

	if (crash == CRASH_WITH_FULL_ADOPTER) {
		fill_the_adopter(fleet);
	} else if (crash == CRASH_BEFORE) {
		node_crash(fleet->match->owner);
		run_a_while(world);
	}
	/* Outages do not overlap, so that no player has a reason to give up. */
	if (fault == fill_nodes || redis_is_up(&fleet->redis))
		fault(outages);
	if (crash == CRASH_AFTER) {
		run_a_while(world);
		node_crash(fleet->match->owner);
	}
}
