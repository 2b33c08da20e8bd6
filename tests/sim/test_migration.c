/* Rooms that change nodes: by a drain, after a crash, and across a partition. */
#include "client/c/core/client.h"
#include "rooms/room/room.h"
#include "tests/sim/scenario.h"

/* Nobody was told of a fork, nothing was lost or doubled, and the replay has it all. */
static void assert_seamless(struct fleet *fleet, unsigned players, uint64_t stall_us_max)
{
	struct world *world = fleet->world;
	RUN_UNTIL(world, fleet_is_steady(fleet) && !match_room(fleet->match)->backfill.active,
		  SECONDS(60));
	scenario_finish(fleet->match);
	assert_true(fleet_read_replay(fleet));
	assert_int_equal(world->counters.forks, 0);
	assert_int_equal(world->counters.evidence_rejected, 0);
	uint64_t stall_us = 0;
	for (unsigned i = 0; i < players; i++) {
		const struct player *player = world->players[i];
		assert_int_equal(player->state, fleet->match->replayed_state);
		assert_int_equal(player->session->logged, player->session->sent);
		stall_us = max(stall_us, player->longest_stall_us);
	}
	print_message("# longest stall: %u ms\n", (unsigned)(stall_us / US_PER_MS));
	assert_in_range(stall_us, 0, stall_us_max);
}

static void drains_stall_nobody_for_300_ms_and_leave_no_trace_in_the_log(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 10);
	for (unsigned drain = 1; drain <= 12; drain++) {
		world_run(world, MS(5011));
		fleet_drain(fleet, &world->nodes[drain % 3]);
	}
	assert_seamless(fleet, 10, MS(299));
	assert_int_equal(fleet->match->description.epoch, 13);
	assert_int_equal(fleet->match->entry_counts[ENTRY_JOINED], 10);
	assert_int_equal(fleet->match->entry_counts[ENTRY_AWAY], 0);
}

static void two_crashes_in_a_row_lose_nothing_of_a_long_encrypted_match(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.encrypt = 1;
	struct fleet *fleet = scenario_fleet(world, &settings, 10);
	world_run(world, SECONDS(10 * 60));
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, fleet_is_steady(fleet), SECONDS(3));
	world_run(world, SECONDS(2));
	assert_true(match_room(fleet->match)->backfill.active);
	node_crash(fleet->match->owner);
	assert_seamless(fleet, 10, MS(2999));
	assert_int_equal(fleet->match->description.epoch, 3);
}

static void players_who_quit_just_after_a_crash_leave_their_history_behind(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 4);
	world_run(world, SECONDS(60));
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, fleet_is_steady(fleet), SECONDS(3));
	world_run(world, MS(300));
	assert_true(match_room(fleet->match)->backfill.active);
	for (unsigned i = 0; i < 4; i++)
		player_leave(world->players[i]);
	RUN_UNTIL(world, fleet->match->closed, SECONDS(5));
	assert_true(fleet_read_replay(fleet));
	assert_int_equal(fleet->match->entry_counts[ENTRY_LEFT], 4);
}

static void a_room_survives_a_crash_before_its_start_and_while_paused(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = match_create(world, &settings, 2, 100);
	struct fleet *fleet = fleet_start(match, 3);
	player_add(match, 0, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	world_run(world, SECONDS(1));
	node_crash(match->owner);
	/* Its ticket names the dead node, and the standby. */
	struct player *second = player_add(match, 1, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	RUN_UNTIL(world, second->next_frame > 10, SECONDS(5));

	match_command(match, IPC_PAUSE, 0);
	world_run(world, SECONDS(1));
	uint32_t frames = second->next_frame;
	node_crash(match->owner);
	world_run(world, SECONDS(6));
	assert_int_equal(match_room(match)->state, ROOM_PAUSED);
	assert_int_equal(second->next_frame, frames);
	match_command(match, IPC_RESUME, 0);
	assert_seamless(fleet, 2, SECONDS(8));
}

static void a_room_on_the_last_node_keeps_its_evidence_fresh_and_names_no_standby(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	node_crash(&world->nodes[2]);
	node_crash(&world->nodes[0]);
	world_run(world, SECONDS(10));
	assert_int_equal(fleet->match->description.epoch, 2);
	assert_int_equal(fleet->match->description.standby.count, 0);
	node_crash(&world->nodes[1]);
	node_boot(&world->nodes[1]);
	assert_seamless(fleet, 2, SECONDS(4));
}

static void tickets_keep_their_worth_after_a_move(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 4);
	struct match *match = fleet->match;
	struct player *kicked = world->players[2], *replaced = world->players[3];
	match_command(match, IPC_KICK, 2);
	assert_int_equal(match_add_seat(match, "sub", ROLE_PLAYER, 3), 3);
	char ticket[TICKET_TEXT_BYTES_MAX];
	match_write_ticket(match, 3, ticket);
	world_run(world, MS(150));
	node_crash(match->owner);
	RUN_UNTIL(world, fleet_is_steady(fleet), SECONDS(3));
	fleet_drain(fleet, &world->nodes[2]);
	world_run(world, SECONDS(1));

	struct player *substitute = player_add(match, 3, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	match_write_ticket(match, 2, kicked->ticket);
	memcpy(substitute->ticket, ticket, sizeof ticket);
	player_restart(substitute, false);
	player_restart(kicked, false);
	match->seats[3].generation--;
	match_write_ticket(match, 3, replaced->ticket);
	player_restart(replaced, false);
	RUN_UNTIL(world, substitute->next_frame && kicked->closed && replaced->closed, SECONDS(3));
	assert_int_equal(kicked->reason, TICKRELAY_REASON_KICKED);
	assert_int_equal(replaced->reason, TICKRELAY_REASON_TICKET_REVOKED);
}

static void a_ticket_from_just_before_a_crash_waits_for_control_to_restore_its_seat(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	world->players[0]->cut_until_us[0] = world->players[1]->cut_until_us[0] = NEVER;
	struct player *late =
		scenario_late_joiner(fleet->match, "late", ROLE_PLAYER, &REFERENCE_BEHAVIOUR);
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, fleet_is_steady(fleet), SECONDS(3));
	world_run(world, SECONDS(1));
	assert_false(late->closed);
	/* The model of control never does. */
	RUN_UNTIL(world, late->closed, SECONDS(3));
	assert_int_equal(late->reason, TICKRELAY_REASON_TICKET_REVOKED);
}

static void an_owner_that_answers_or_holds_its_lease_is_kept(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	world->players[0]->cut_until_us[0] = world->now_us + SECONDS(25);
	fleet->agents[0].redis_cut_until_us = world->now_us + SECONDS(10);
	world_run(world, SECONDS(11));
	fleet->agents[0].probe_cut_until_us = world->now_us + SECONDS(10);
	world_run(world, SECONDS(16));
	assert_int_equal(fleet->failovers, 0);
	assert_seamless(fleet, 2, SECONDS(26));
}

static void a_fork_is_told_and_the_old_owner_stops_on_seeing_the_new_epoch(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 3);
	struct player *cut_off = world->players[0], *stranded = world->players[2];
	fleet->agents[0].redis_cut_until_us = fleet->agents[0].probe_cut_until_us = NEVER / 2;
	cut_off->cut_until_us[0] = world->players[1]->cut_until_us[0] = NEVER;
	RUN_UNTIL(world, player_info(cut_off).epoch == 2, SECONDS(4));
	assert_int_equal(player_info(stranded).epoch, 1);

	cut_off->cut_until_us[0] = 0;
	RUN_UNTIL(world, stranded->times_forked, SECONDS(2));
	assert_int_equal(world->counters.rooms, 1);
	assert_int_equal(match_find_event(fleet->match, EVENT_FORK, 0)->seats[0], 2);
	scenario_finish(fleet->match);
	assert_true(fleet_read_replay(fleet));
	assert_int_equal(stranded->state, fleet->match->replayed_state);
	assert_int_equal(stranded->session->logged, stranded->session->sent);
	assert_int_equal(cut_off->times_forked, 0);
}

static void claim_only_the_checkpoint(struct player *player)
{
	struct recovery_log *log = &player->client->recovery_log;
	log->proven = log->usable.head.position;
}

static void history_comes_back_even_if_everyone_is_on_a_dead_branch(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 4);
	world_run(world, SECONDS(200));
	for (unsigned i = 0; i < 4; i++)
		world->players[i]->tamper = claim_only_the_checkpoint;
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, world->counters.forks == 4, SECONDS(10));
	scenario_finish(fleet->match);
	assert_true(fleet_read_replay(fleet));
	assert_int_equal(world->players[0]->state, fleet->match->replayed_state);
	assert_int_equal(world->players[0]->session->logged, world->players[0]->session->sent);
}

static void a_relay_that_stops_sends_its_players_to_the_standby(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	engine_shut_down(fleet->match->owner->engine, world->now_us);
	node_crash(fleet->match->owner);
	assert_seamless(fleet, 2, MS(2999));
}

static void a_drop_in_room_takes_newcomers_again_after_a_crash(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.history_kb = 32;
	settings.snapshot_kb = 1;
	struct fleet *fleet = scenario_fleet(world, &settings, 4);
	world_run(world, SECONDS(120));
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, fleet_is_steady(fleet), SECONDS(3));
	struct player *late =
		scenario_late_joiner(fleet->match, "late", ROLE_PLAYER, &REFERENCE_BEHAVIOUR);
	RUN_UNTIL(world, late->snapshots_loaded, SECONDS(5));
	scenario_finish(fleet->match);
	assert_int_equal(late->state, world->players[0]->state);
}

/* The player is sent on twice, to runs that never begin, and then Redis forgets both. */
static void players_find_a_run_whose_epoch_a_rollback_has_lowered(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = fleet_start(scenario_match(world, &settings, 1, &REFERENCE_BEHAVIOUR),
					  WORLD_NODES_MAX);
	const tickrelay_client *client = world->players[0]->client;
	world_run(world, SECONDS(2));
	struct redis_data snapshot = fleet->redis.data;
	node_fill(&world->nodes[1]);
	node_crash(&world->nodes[0]);
	for (unsigned epoch = 2; epoch <= 3; epoch++) {
		RUN_UNTIL(world, client->epoch == epoch, SECONDS(5));
		node_crash(&world->nodes[epoch]);
	}
	fleet->redis.data = snapshot;
	fleet->redis.down_until_us = world->now_us + MS(100);
	node_unfill(&world->nodes[1]);
	RUN_UNTIL(world, player_info(world->players[0]).epoch == 2, SECONDS(8));
	assert_seamless(fleet, 1, SECONDS(10));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(drains_stall_nobody_for_300_ms_and_leave_no_trace_in_the_log),
		SCENARIO(two_crashes_in_a_row_lose_nothing_of_a_long_encrypted_match),
		SCENARIO(players_who_quit_just_after_a_crash_leave_their_history_behind),
		SCENARIO(a_room_survives_a_crash_before_its_start_and_while_paused),
		SCENARIO(a_room_on_the_last_node_keeps_its_evidence_fresh_and_names_no_standby),
		SCENARIO(tickets_keep_their_worth_after_a_move),
		SCENARIO(a_ticket_from_just_before_a_crash_waits_for_control_to_restore_its_seat),
		SCENARIO(an_owner_that_answers_or_holds_its_lease_is_kept),
		SCENARIO(a_fork_is_told_and_the_old_owner_stops_on_seeing_the_new_epoch),
		SCENARIO(history_comes_back_even_if_everyone_is_on_a_dead_branch),
		SCENARIO(a_relay_that_stops_sends_its_players_to_the_standby),
		SCENARIO(a_drop_in_room_takes_newcomers_again_after_a_crash),
		SCENARIO(players_find_a_run_whose_epoch_a_rollback_has_lowered),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
