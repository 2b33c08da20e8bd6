#include "tests/sim/loss_check.h"

#include "client/c/core/client.h"
#include "rooms/room/room.h"

enum {
	/* A takeover may take this long on a lossy link, after an outage. */
	TAKEOVER_MS = 5000,
	/* A heartbeat, or a new session. */
	PUT_BACK_MS = 600,
};

/* The node with the latest run. A handover's copy does not run until somebody joins it. */
static const struct node *runner_of(const struct fleet *fleet)
{
	const struct node *runner = NULL;
	uint32_t epoch = 0;
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++) {
		const struct room *room = fleet_room_on(fleet, &fleet->world->nodes[i]);
		if (room && room->state < ROOM_CLOSED && room->freeze != FROZEN_ARRIVING &&
		    room->run.epoch > epoch) {
			runner = &fleet->world->nodes[i];
			epoch = room->run.epoch;
		}
	}
	return runner;
}

bool loss_check_room_runs(const struct fleet *fleet)
{
	return runner_of(fleet);
}

static bool can_serve(const struct fleet *fleet, unsigned node, const struct player *player)
{
	return fleet->world->nodes[node].engine &&
	       fleet->world->now_us >=
		       max(fleet->agents[node].redis_cut_until_us, player->cut_until_us[node]);
}

static bool can_ask(const struct fleet *fleet, const struct player *player,
		    const struct attempt *attempt)
{
	return attempt->node.count && can_serve(fleet, attempt->node.addresses[0].ip[15], player);
}

static bool is_in_contact(const struct fleet *fleet, const struct player *player)
{
	const tickrelay_client *client = player->client;
	return !player->tamper && !player->closed &&
	       fleet->world->now_us >= player->asleep_until_us &&
	       recovery_log_claim(&client->recovery_log).proof &&
	       (can_ask(fleet, player, &client->primary) ||
		can_ask(fleet, player, &client->standby));
}

static enum obstacle find_obstacle(const struct fleet *fleet)
{
	const struct world *world = fleet->world;
	enum obstacle obstacle = OBSTACLE_NO_CONTACT;
	for (unsigned i = 0; i < world->player_count; i++) {
		if (!is_in_contact(fleet, world->players[i]))
			continue;
		obstacle = OBSTACLE_NO_SPACE;
		for (unsigned node = 0; node < WORLD_NODES_MAX; node++)
			if (node_has_space(&world->nodes[node]) &&
			    can_serve(fleet, node, world->players[i]))
				return OBSTACLE_NONE;
	}
	return obstacle;
}

static void note_running(struct loss_check *check, const struct fleet *fleet,
			 const struct node *runner, uint64_t step_us)
{
	const struct world *world = fleet->world;
	const struct room_record *record = &fleet->redis.data.record;
	bool is_listed = record->state == RECORD_OPEN && record->location.node == runner;
	/* A room that is frozen for a handover may be the target's by now. */
	bool can_tell = agent_reaches_redis(&fleet->agents[runner->index]) &&
			!fleet_room_on(fleet, runner)->freeze;

	CHECK(world, check->lost_to == OBSTACLE_NONE);
	check->records_put_back += is_listed && check->unlisted_us > MS(20);
	check->unlisted_us = can_tell && !is_listed ? check->unlisted_us + step_us : 0;
	CHECK(world, check->unlisted_us <= MS(PUT_BACK_MS));
	check->long_waits += world->now_us - check->ran_us > fleet->redis.lost_after_us;
	check->ran_us = world->now_us;
	check->unhindered_us = 0;
	memset(check->waited_us, 0, sizeof check->waited_us);
}

static bool has_anyone_given_up(const struct world *world)
{
	for (unsigned i = 0; i < world->player_count; i++)
		if (world->players[i]->closed &&
		    world->players[i]->reason == TICKRELAY_REASON_NO_SUCH_ROOM)
			return true;
	return false;
}

static void note_waiting(struct loss_check *check, const struct fleet *fleet, uint64_t step_us)
{
	enum obstacle obstacle = find_obstacle(fleet);
	bool is_up = redis_is_up(&fleet->redis);

	check->unlisted_us = 0;
	check->waited_us[obstacle] += is_up ? step_us : 0;
	check->unhindered_us = is_up && !obstacle ? check->unhindered_us + step_us : 0;
	CHECK(fleet->world, check->unhindered_us < 2 * fleet->redis.lost_after_us);
	if (!fleet->redis.data.record.state && fleet->redis.losses == check->losses_seen &&
	    has_anyone_given_up(fleet->world))
		check->lost_to = OBSTACLE_FORGOTTEN;
}

static void judge_report(struct loss_check *check, const struct fleet *fleet,
			 const struct node *runner)
{
	const struct world *world = fleet->world;
	const uint64_t *waited_us = check->waited_us;

	CHECK(world, !fleet->match->closed);
	if (runner) {
		CHECK(world, world->now_us < fleet->agents[runner->index].redis_cut_until_us +
						     MS(PUT_BACK_MS));
		check->reports_under_partition++;
		return;
	}
	CHECK(world,
	      waited_us[OBSTACLE_NO_SPACE] + waited_us[OBSTACLE_NO_CONTACT] + MS(TAKEOVER_MS) >=
		      fleet->redis.lost_after_us);
	check->lost_to = waited_us[OBSTACLE_NO_SPACE] > waited_us[OBSTACLE_NO_CONTACT]
				 ? OBSTACLE_NO_SPACE
				 : OBSTACLE_NO_CONTACT;
}

static void observe(struct fleet *fleet)
{
	struct loss_check *check = fleet->observations;
	const struct node *runner = runner_of(fleet);
	uint64_t step_us = fleet->world->now_us - check->checked_us;

	if (runner)
		note_running(check, fleet, runner, step_us);
	else if (!fleet->match->closed && !check->lost_to)
		note_waiting(check, fleet, step_us);
	if (fleet->redis.losses != check->losses_seen && !check->lost_to)
		judge_report(check, fleet, runner);
	check->losses_seen = fleet->redis.losses;
	check->checked_us = fleet->world->now_us;
}

void loss_check_start(struct loss_check *check, struct fleet *fleet)
{
	*check = (struct loss_check){.checked_us = fleet->world->now_us,
				     .ran_us = fleet->world->now_us};
	fleet->observe = observe;
	fleet->observations = check;
}
