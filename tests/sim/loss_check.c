#include "tests/sim/loss_check.h"

#include "client/c/core/client.h"
#include "rooms/room/room.h"

enum {
	/* A takeover may take this long on a lossy link, after an outage. */
	TAKEOVER_MS = 5000,
	/* A heartbeat, or a new session. */
	PUT_BACK_MS = 600,
	/* Control, the engine and the link each keep an answer of Redis's for a while. */
	REFUSAL_LAG_MS = 2000,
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

bool loss_check_is_over(const struct loss_check *check)
{
	return check->lost_to || check->false_refusals || check->has_come_back;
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
	const struct room_record *record = &fleet->redis.data.record;
	if (record->state == RECORD_ADOPTING &&
	    world->now_us < fleet->agents[record->location.node->index].redis_cut_until_us)
		return OBSTACLE_PARTITION;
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

	if (check->lost_to) {
		CHECK(world, check->hidden_us > check->ran_us);
		check->lost_to = OBSTACLE_NONE;
		check->has_come_back = true;
		check->false_reports++;
	}
	check->records_put_back += is_listed && check->unlisted_us > MS(20);
	check->unlisted_us = can_tell && !is_listed ? check->unlisted_us + step_us : 0;
	CHECK(world, check->unlisted_us <= MS(PUT_BACK_MS));
	check->long_waits += world->now_us - check->ran_us > fleet->redis.lost_after_us;
	check->ran_us = world->now_us;
	check->was_listed = is_listed;
	check->unhindered_us = 0;
	/* The room's time is already running if nobody can see this run, or Redis names a cut-off
	 * adopter. */
	bool is_unseen = (!redis_is_live(&fleet->redis, runner) &&
			  world->now_us < fleet->agents[runner->index].probe_cut_until_us) ||
			 (!is_listed && find_obstacle(fleet) == OBSTACLE_PARTITION);
	uint64_t unseen_us = is_unseen ? check->waited_us[OBSTACLE_PARTITION] + step_us : 0;
	memset(check->waited_us, 0, sizeof check->waited_us);
	check->waited_us[OBSTACLE_PARTITION] = unseen_us;
}

static void note_waiting(struct loss_check *check, const struct fleet *fleet, uint64_t step_us)
{
	enum obstacle obstacle = find_obstacle(fleet);
	bool is_up = redis_is_up(&fleet->redis);

	check->unlisted_us = 0;
	check->waited_us[obstacle] += is_up ? step_us : 0;
	check->unhindered_us = is_up && !obstacle ? check->unhindered_us + step_us : 0;
	CHECK(fleet->world, check->unhindered_us < 2 * fleet->redis.lost_after_us);
}

/* A run that the record names can be probed, so it must also be out of the others' reach. */
static void judge_false_report(struct loss_check *check, const struct fleet *fleet,
			       const struct agent *runner)
{
	uint64_t now_us = fleet->world->now_us;
	CHECK(fleet->world, now_us < runner->redis_cut_until_us + MS(PUT_BACK_MS));
	CHECK(fleet->world,
	      !check->was_listed || now_us < runner->probe_cut_until_us + MS(PUT_BACK_MS));
	check->false_reports++;
}

static void judge_report(struct loss_check *check, const struct fleet *fleet)
{
	const uint64_t *waited_us = check->waited_us;
	uint64_t hindered_us = 0;
	check->lost_to = OBSTACLE_NO_SPACE;
	for (enum obstacle obstacle = OBSTACLE_NO_SPACE; obstacle < OBSTACLE_COUNT; obstacle++) {
		hindered_us += waited_us[obstacle];
		if (waited_us[obstacle] > waited_us[check->lost_to])
			check->lost_to = obstacle;
	}
	CHECK(fleet->world, !fleet->match->closed);
	CHECK(fleet->world, hindered_us + MS(TAKEOVER_MS) >= fleet->redis.lost_after_us);
}

/* Whether Redis lacks the record, and a node that would put it back is cut off. */
static bool is_hidden(const struct fleet *fleet)
{
	for (unsigned i = 0; i < WORLD_NODES_MAX && !fleet->redis.data.record.state; i++)
		if (fleet->agents[i].room.presence &&
		    fleet->world->now_us < fleet->agents[i].redis_cut_until_us)
			return true;
	return false;
}

/* A node whose partition has just ended may put the record back between two looks. */
static bool was_just_hidden(const struct fleet *fleet)
{
	const struct room_record *record = &fleet->redis.data.record;
	return record->state &&
	       fleet->world->now_us <
		       fleet->agents[record->location.node->index].redis_cut_until_us +
			       MS(PUT_BACK_MS);
}

static bool is_forgotten(const struct fleet *fleet)
{
	return !runner_of(fleet) && redis_locate(&fleet->redis) == OWNER_NONE;
}

static bool was_refused(const struct player *player)
{
	return player->closed && player->reason == TICKRELAY_REASON_NO_SUCH_ROOM;
}

/* A liar can't show that a forgotten room was there, so turning it away loses no room. */
static unsigned count_refusals(struct loss_check *check, const struct fleet *fleet)
{
	unsigned count = 0;
	for (unsigned i = 0; i < fleet->world->player_count; i++) {
		const struct player *player = fleet->world->players[i];
		if (!was_refused(player))
			check->is_disbelieved[i] =
				player->tamper &&
				fleet->world->now_us < check->forgotten_us + MS(REFUSAL_LAG_MS);
		count += was_refused(player) && !check->is_disbelieved[i];
	}
	return count;
}

bool loss_check_all_have_left(const struct world *world)
{
	for (unsigned i = 0; i < world->player_count; i++)
		if (!world->players[i]->closed)
			return false;
	return true;
}

/* A player has been told that there is no such room, and no loss was reported. */
static void judge_refusal(struct loss_check *check, const struct fleet *fleet)
{
	if (fleet->world->now_us < check->hidden_us + MS(REFUSAL_LAG_MS)) {
		check->false_refusals++;
		return;
	}
	CHECK(fleet->world, is_forgotten(fleet));
	judge_report(check, fleet);
}

static void observe(struct fleet *fleet)
{
	struct loss_check *check = fleet->observations;
	const struct node *runner = runner_of(fleet);
	uint64_t now_us = fleet->world->now_us;
	if (is_forgotten(fleet))
		check->forgotten_us = now_us;
	unsigned refusals = count_refusals(check, fleet);
	bool is_reported = fleet->redis.losses != check->losses_seen && !check->lost_to;

	if (is_reported && runner)
		judge_false_report(check, fleet, &fleet->agents[runner->index]);
	else if (is_reported)
		judge_report(check, fleet);
	if (is_hidden(fleet) || (is_reported && was_just_hidden(fleet)))
		check->hidden_us = now_us;
	if (refusals > check->refusals_seen && !check->lost_to && !fleet->match->closed)
		judge_refusal(check, fleet);
	/* Nobody is left who could tell a node of it. */
	if (is_forgotten(fleet) && !check->lost_to && !fleet->match->closed &&
	    fleet->world->player_count && loss_check_all_have_left(fleet->world))
		judge_report(check, fleet);
	if (runner)
		note_running(check, fleet, runner, now_us - check->checked_us);
	else if (!fleet->match->closed && !check->lost_to)
		note_waiting(check, fleet, now_us - check->checked_us);
	check->records_from_players +=
		check->was_missing && !runner && fleet->redis.data.record.state >= RECORD_ADOPTING;
	check->was_missing = !fleet->redis.data.record.state;
	check->losses_seen = fleet->redis.losses;
	check->refusals_seen = refusals;
	check->checked_us = now_us;
}

void loss_check_start(struct loss_check *check, struct fleet *fleet)
{
	*check = (struct loss_check){.checked_us = fleet->world->now_us,
				     .ran_us = fleet->world->now_us};
	fleet->observe = observe;
	fleet->observations = check;
}
