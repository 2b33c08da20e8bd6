/* How often clients ask for a room whose relay is silent, and when they give it up. */
#include "protocol/datagram.h"
#include "rooms/room/engine_state.h"
#include "tests/sim/scenario.h"

/* The linker sends every call here, so that JOINs to a dead node are counted too. */
__typeof__(tickrelay_transmit) counted_transmit __asm__("__wrap_tickrelay_transmit"), real_transmit
	__asm__("__real_tickrelay_transmit");
__typeof__(tickrelay_receive) counted_receive __asm__("__wrap_tickrelay_receive"), real_receive
	__asm__("__real_tickrelay_receive");
static unsigned joins_to[WORLD_NODES_MAX], received[UINT8_MAX + 1];
static bool loses_uplinks;

size_t counted_transmit(tickrelay_client *client, uint8_t datagram[TICKRELAY_DATAGRAM_MAX],
			tickrelay_address *to, uint64_t now_us)
{
	size_t size = real_transmit(client, datagram, to, now_us);
	if (size && datagram[0] == DATAGRAM_JOIN)
		joins_to[to->ip[15]]++;
	return size && loses_uplinks && datagram[0] == DATAGRAM_UPLINK ? 0 : size;
}

void counted_receive(tickrelay_client *client, const void *datagram, size_t size, uint64_t now_us)
{
	received[*(const uint8_t *)datagram]++;
	real_receive(client, datagram, size, now_us);
}

static struct fleet *start(struct world *world, unsigned players)
{
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, players);
	memset(joins_to, 0, sizeof joins_to);
	memset(received, 0, sizeof received);
	loses_uplinks = false;
	return fleet;
}

static void fill_every_node(struct world *world)
{
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		node_fill(&world->nodes[i]);
}

static void await_failover(struct world *world)
{
	for (unsigned i = 0; i < world->player_count; i++)
		RUN_UNTIL(world, player_info(world->players[i]).epoch == 2, SECONDS(15));
	world_run(world, SECONDS(1));
}

static void a_failover_takes_a_dozen_joins_and_under_two_seconds(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start(world, 10);
	node_crash(fleet->match->owner);
	await_failover(world);
	assert_in_range(joins_to[0] + joins_to[1], 1, 13 * world->player_count);
	for (unsigned i = 0; i < world->player_count; i++)
		assert_in_range(world->players[i]->longest_stall_us, 1, MS(1870));
}

static void clients_that_have_backed_off_are_welcomed_as_soon_as_control_decides(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start(world, 10);
	fleet->agents[1].redis_cut_until_us = world->now_us + SECONDS(8);
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, fleet->failovers, SECONDS(9));
	assert_in_range(joins_to[0], 1, 14 * world->player_count);
	assert_in_range(joins_to[1], 1, 30 * world->player_count);
	/* SUMMONS, EVIDENCE and WELCOME. */
	world_run(world, 3 * CLEAN_LINK.delay_us + MS(5));
	for (unsigned i = 0; i < world->player_count; i++)
		assert_int_equal(player_info(world->players[i]).epoch, 2);
}

static void a_lone_client_that_has_backed_off_does_not_delay_the_decision(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start(world, 1);
	fill_every_node(world);
	node_crash(fleet->match->owner);
	world_run(world, SECONDS(5));
	unsigned joins = joins_to[1];
	RUN_UNTIL(world, joins_to[1] > joins, SECONDS(1));
	world_run(world, CLEAN_LINK.delay_us + MS(10));
	node_unfill(fleet->standby);
	RUN_UNTIL(world, fleet->failovers, MS(250));
}

static void evidence_that_outlasts_the_decision_is_kept_for_the_next(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start(world, 1);
	world->players[0]->behaviour.pump_interval_us = SECONDS(2);
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, player_info(world->players[0]).epoch == 2, SECONDS(15));
}

static void a_candidate_that_was_only_late_soon_gets_another_turn(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start(world, 1);
	const struct engine *standby = fleet->standby->engine;
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, standby->summons_due_us, SECONDS(3));
	/* It misses every SUMMONS until its turn is over. */
	world->players[0]->cut_until_us[1] = world->now_us + MS(1600);
	RUN_UNTIL(world, player_info(world->players[0]).epoch == 2, MS(3600));
}

static void clients_that_lose_their_relay_together_do_not_ask_together(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start(world, 40);
	fleet->agents[1].redis_cut_until_us = NEVER / 2;
	node_crash(fleet->match->owner);
	for (unsigned step = 0; step < 1000; step++) {
		memset(joins_to, 0, sizeof joins_to);
		world_run(world, MS(5));
		assert_in_range(joins_to[1], 0, world->player_count / 3);
	}
	fleet->agents[1].redis_cut_until_us = 0;
	await_failover(world);
}

static void a_join_that_crosses_its_welcome_gets_no_second_one(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start(world, 1);
	scenario_late_joiner(fleet->match, "late", ROLE_PLAYER, &world->players[0]->behaviour)
		->up.impairment.duplication = 1;
	world_run(world, SECONDS(3));
	assert_int_equal(received[DATAGRAM_WELCOME], 1);
}

static void nothing_is_repeated_to_a_player_who_has_yet_to_answer_the_welcome(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.encrypt = false; /* or keys would come with the frames */
	struct fleet *fleet = scenario_fleet(world, &settings, 1);
	node_crash(fleet->match->owner);
	loses_uplinks = true;
	RUN_UNTIL(world, player_info(world->players[0]).epoch == 2, SECONDS(15));
	world_run(world, MS(200));
	memset(received, 0, sizeof received);
	world_run(world, MS(600));
	assert_int_equal(received[DATAGRAM_NOTICE], 0);

	/* The repeats give it the checkpoint, with which it survives the next crash. */
	loses_uplinks = false;
	world_run(world, SECONDS(3));
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, player_info(world->players[0]).epoch == 3, SECONDS(15));
}

static void joins_that_nobody_repeats_give_their_memory_back(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start(world, 1);
	const struct engine *standby = fleet->standby->engine;
	fleet->agents[1].redis_cut_until_us = NEVER / 2;
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, standby->free_scratch.free < standby->free_scratch.count, SECONDS(1));
	world->players[0]->asleep_until_us = NEVER;
	RUN_UNTIL(world, engine_deadline(standby) == NEVER, SECONDS(4));
	assert_int_equal(standby->free_scratch.free, standby->free_scratch.count);
}

/* No node has space, so the room is lost after the default `lost_after_s`. */
static void assert_told_of_the_loss(struct fleet *fleet)
{
	struct world *world = fleet->world;
	uint64_t told_by_us = world->now_us + MS(14200);
	fleet->redis.lost_after_us = SECONDS(LOST_AFTER_S_DEFAULT);
	fill_every_node(world);
	RUN_UNTIL(world, world->counters.drops[DROP_JOIN_REFUSED], SECONDS(13));
	assert_int_equal(fleet->redis.losses, 1);
	for (unsigned i = 0; i < world->player_count; i++)
		assert_false(world->players[i]->closed);
	world_run(world, told_by_us - world->now_us);
	for (unsigned i = 0; i < world->player_count; i++)
		assert_int_equal(world->players[i]->reason, TICKRELAY_REASON_NO_SUCH_ROOM);
}

static void a_standby_tells_of_a_loss_though_the_owner_is_dead(void **state)
{
	struct fleet *fleet = start(*state, 20);
	node_crash(fleet->match->owner);
	assert_told_of_the_loss(fleet);
}

static void a_restarted_owner_tells_of_a_loss_though_the_standby_is_dead(void **state)
{
	struct fleet *fleet = start(*state, 20);
	node_crash(fleet->standby);
	node_crash(fleet->match->owner);
	node_boot(fleet->match->owner);
	assert_told_of_the_loss(fleet);
}

static void a_standby_whose_control_is_away_turns_nobody_away(void **state)
{
	struct world *world = *state;
	start(world, 2);
	struct player *player = world->players[0];
	world->control_away = true;
	player->cut_until_us[0] = world->now_us + SECONDS(20);
	world_run(world, SECONDS(22));
	assert_int_equal(world->counters.drops[DROP_JOIN_REFUSED], 0);
	assert_int_equal(player_info(player).state, TICKRELAY_LIVE);
}

static void a_client_that_was_offline_asks_the_owner_before_it_believes_the_standby(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start(world, 2);
	struct player *player = world->players[0];
	fleet->redis.data.record = (struct room_record){0};
	fleet->redis.data.end_known_until_us = NEVER;
	player->cut_until_us[0] = NEVER;
	player->cut_until_us[1] = world->now_us + SECONDS(10);
	RUN_UNTIL(world, world->counters.drops[DROP_JOIN_REFUSED], SECONDS(12));
	world_run(world, MS(50));
	player->cut_until_us[0] = 0;
	RUN_UNTIL(world, player_info(player).state == TICKRELAY_LIVE, SECONDS(2));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_failover_takes_a_dozen_joins_and_under_two_seconds),
		SCENARIO(clients_that_have_backed_off_are_welcomed_as_soon_as_control_decides),
		SCENARIO(a_lone_client_that_has_backed_off_does_not_delay_the_decision),
		SCENARIO(evidence_that_outlasts_the_decision_is_kept_for_the_next),
		SCENARIO(a_candidate_that_was_only_late_soon_gets_another_turn),
		SCENARIO(clients_that_lose_their_relay_together_do_not_ask_together),
		SCENARIO(a_join_that_crosses_its_welcome_gets_no_second_one),
		SCENARIO(nothing_is_repeated_to_a_player_who_has_yet_to_answer_the_welcome),
		SCENARIO(joins_that_nobody_repeats_give_their_memory_back),
		SCENARIO(a_standby_tells_of_a_loss_though_the_owner_is_dead),
		SCENARIO(a_restarted_owner_tells_of_a_loss_though_the_standby_is_dead),
		SCENARIO(a_standby_whose_control_is_away_turns_nobody_away),
		SCENARIO(a_client_that_was_offline_asks_the_owner_before_it_believes_the_standby),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
