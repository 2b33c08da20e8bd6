/* Rooms that move while some who hold a ticket lie, dawdle or repeat themselves. */
#include <stdlib.h>

#include "client/c/core/client.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/results.h"
#include "rooms/room/room.h"
#include "tests/sim/disk.h"
#include "tests/sim/scenario.h"

/* The linker sends every call here, so that work can be counted instead of timed. */
__typeof__(record_chain) counted_chain __asm__("__wrap_record_chain"), real_chain
	__asm__("__real_record_chain");
static unsigned records_hashed;

void counted_chain(uint8_t next[DIGEST_BYTES], const uint8_t previous[DIGEST_BYTES],
		   struct bytes record)
{
	records_hashed++;
	real_chain(next, previous, record);
}

/* Player 0 alone gets the last frames, so its claim is the best. */
static void crash_with_a_liar_ahead(struct world *world, void (*lie)(struct player *))
{
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 3);
	world->players[0]->tamper = lie;
	world->players[1]->cut_until_us[0] = world->players[2]->cut_until_us[0] = NEVER;
	world_run(world, MS(300));
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, player_info(world->players[1]).epoch == 2, SECONDS(15));
	assert_int_equal(world->players[1]->times_forked, 0);
}

static void waver(struct player *player)
{
	static struct claim last[2];
	struct claim *proven = &player->client->recovery_log.proven;
	if (proven->record > last[1].record) {
		last[0] = last[1];
		last[1] = *proven;
	}
	*proven = last[player->match->world->now_us / MS(500) % 2];
	player->client->standby.summons.wanted = 0;
}

static void a_candidate_cannot_keep_its_turn_by_changing_its_claim(void **state)
{
	crash_with_a_liar_ahead(*state, waver);
}

/* Swaps the summoned evidence for the largest allowed: its checkpoint, and the smallest records. */
static bool inflate(struct player *player)
{
	struct attempt *attempt = &player->client->standby;
	const struct held_checkpoint *checkpoint = &player->client->recovery_log.usable;
	if (!attempt->evidence.data || attempt->evidence.size == EVIDENCE_BYTES_MAX)
		return attempt->evidence.data;
	struct writer writer = writer_of(calloc(1, EVIDENCE_BYTES_MAX), EVIDENCE_BYTES_MAX);
	write_bytes(&writer, attempt->evidence.data,
		    sizeof(uint32_t) + checkpoint->size + HISTORY_BLOCK_HEAD_BYTES);
	while (writer_left(&writer) >= RECORD_HEAD_BYTES)
		write_bytes(&writer, (const uint8_t[RECORD_HEAD_BYTES]){RECORD_HEAD_BYTES},
			    RECORD_HEAD_BYTES);
	free((void *)attempt->evidence.data);
	attempt->evidence = (struct bytes){writer.start, EVIDENCE_BYTES_MAX};
	return true;
}

static void dawdle(struct player *player)
{
	uint32_t *wanted = &player->client->standby.summons.wanted;
	if (inflate(player))
		*wanted &= -*wanted;
}

static void a_candidate_cannot_keep_the_others_waiting_with_a_slow_upload(void **state)
{
	crash_with_a_liar_ahead(*state, dawdle);
}

static void an_upload_that_is_abandoned_gives_its_memory_back(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 1);
	const struct extents *scratch = &fleet->standby->engine->free_scratch;
	world->players[0]->tamper = dawdle;
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, scratch->free < scratch->count, SECONDS(5));
	world->players[0]->asleep_until_us = NEVER;
	RUN_UNTIL(world, scratch->free == scratch->count, SECONDS(7));
}

static void flood(struct player *player)
{
	inflate(player);
}

static void evidence_costs_no_more_hashing_than_the_log_that_it_claims(void **state)
{
	struct world *world = *state;
	records_hashed = 0;
	crash_with_a_liar_ahead(world, flood);
	assert_int_equal(world->counters.evidence_rejected, 1);
	assert_in_range(records_hashed, 1, 2000);
}

static void flood_from_the_first_record(struct player *player)
{
	size_t block_at = sizeof(uint32_t) + player->client->recovery_log.usable.size;
	if (inflate(player))
		memset((uint8_t *)player->client->standby.evidence.data + block_at, 0,
		       sizeof(uint32_t));
}

static void a_long_match_lets_no_more_be_hashed_in_one_turn(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.tick_hz = 240;
	struct match *match = scenario_match(world, &settings, 2, &IDLE_BEHAVIOUR);
	fleet_start(match, 2);
	RUN_UNTIL(world, match->frames_sealed > EVIDENCE_RECORDS_MAX, SECONDS(100));
	world->players[0]->tamper = flood_from_the_first_record;
	world->players[1]->cut_until_us[0] = NEVER;
	world_run(world, MS(300));
	node_crash(match->owner);
	records_hashed = 0;
	RUN_UNTIL(world, world->counters.evidence_rejected, SECONDS(15));
	assert_in_range(records_hashed, 0, EVIDENCE_RECORDS_MAX); /* by the clients too */
	RUN_UNTIL(world, player_info(world->players[1]).epoch == 2, SECONDS(15));
}

static void a_seats_last_holder_does_not_silence_its_new_one(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.empty_timeout_ms = 10000;
	struct fleet *fleet = scenario_fleet(world, &settings, 1);
	struct player *replaced = world->players[0];
	replaced->cut_until_us[0] = NEVER;
	assert_int_equal(match_add_seat(fleet->match, "sub", ROLE_PLAYER, 0), 0);
	struct player *substitute = player_add(fleet->match, 0, &REFERENCE_BEHAVIOUR,
					       &(struct impairment){.delay_us = MS(150)});
	world_run(world, SECONDS(3));
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, replaced->closed || substitute->closed, SECONDS(10));
	assert_int_equal(replaced->reason, TICKRELAY_REASON_TICKET_REVOKED);
	RUN_UNTIL(world, player_info(substitute).epoch == 2, SECONDS(2));
	assert_int_equal(substitute->times_forked, 0);
}

static void drain_to(struct fleet *fleet, unsigned node)
{
	fleet_drain(fleet, &fleet->world->nodes[node]);
	world_run(fleet->world, SECONDS(1));
	assert_ptr_equal(fleet->match->owner, &fleet->world->nodes[node]);
}

static void a_join_replayed_to_a_room_that_came_back_gets_other_keys(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.encrypt = 1;
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	struct player *victim = world->players[0];
	uint8_t join[HANDSHAKE_BYTES_MAX];
	size_t size = join_write(join, &victim->client->primary.handshake);
	struct connection_keys keys = victim->client->connection.keys;
	victim->asleep_until_us = NEVER;
	drain_to(fleet, 1);
	drain_to(fleet, 0);

	world_inject(world, victim->address, (struct bytes){join, size});
	const struct room *room = match_room(fleet->match);
	assert_memory_not_equal(seat_ciphers(room->engine, room->seats)->down, keys.down_cipher,
				KEY_BYTES);
}

/* Each device misses the notice that it was displaced, and is the first to join the next run. */
static void a_displaced_device_does_not_get_its_seat_back_after_a_move(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	struct player *devices[3] = {world->players[1]};
	for (unsigned i = 1; i < 3; i++) {
		player_cut_off(devices[i - 1], SECONDS(100));
		devices[i] = player_add(fleet->match, 1, &IDLE_BEHAVIOUR, &CLEAN_LINK);
		world_run(world, SECONDS(1));
	}
	player_cut_off(devices[2], SECONDS(100));
	drain_to(fleet, 1);
	player_cut_off(devices[0], 0);
	RUN_UNTIL(world, devices[0]->closed, SECONDS(5));
	/* A node that is still being asked could adopt the room ahead of its standby. */
	RUN_UNTIL(world, !fleet->agents[0].query.first_us, SECONDS(3));
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, fleet->failovers, SECONDS(3));
	player_cut_off(devices[1], 0);
	RUN_UNTIL(world, devices[1]->closed, SECONDS(10));
	player_cut_off(devices[2], 0);
	RUN_UNTIL(world, player_info(devices[2]).epoch == 3, SECONDS(10));
	assert_int_equal(devices[0]->reason, TICKRELAY_REASON_REPLACED);
	assert_int_equal(devices[1]->reason, TICKRELAY_REASON_REPLACED);
}

static void refuse_new_checkpoints(struct player *player)
{
	player->client->recovery_log.incoming_serial = UINT32_MAX;
}

static void a_device_that_the_checkpoint_lacks_gets_its_seat_from_the_one_before(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	struct player *earlier = world->players[1];
	world->players[0]->tamper = refuse_new_checkpoints;
	player_cut_off(earlier, SECONDS(100));
	struct player *later = player_add(fleet->match, 1, &IDLE_BEHAVIOUR, &CLEAN_LINK);
	world_run(world, SECONDS(1));
	player_cut_off(later, SECONDS(100));
	node_crash(fleet->match->owner);
	player_cut_off(earlier, 0);
	RUN_UNTIL(world, player_info(earlier).epoch == 2, SECONDS(10));
	player_cut_off(later, 0);
	RUN_UNTIL(world, player_info(later).epoch == 2 && earlier->closed, SECONDS(10));
	assert_int_equal(earlier->reason, TICKRELAY_REASON_REPLACED);
}

/* The model of control repeats no kick after a takeover, as if Redis had forgotten it. */
static void assert_kept_out_after_a_crash(struct fleet *fleet, struct player *kicked)
{
	struct world *world = fleet->world;
	player_cut_off(kicked, SECONDS(1));
	match_command(fleet->match, IPC_KICK, kicked->seat);
	world_run(world, MS(900));
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, kicked->closed, SECONDS(10));
	assert_int_equal(kicked->reason, TICKRELAY_REASON_KICKED);
	RUN_UNTIL(world, player_info(world->players[0]).epoch == 2, SECONDS(2));
}

static void a_stale_checkpoint_does_not_bring_a_kicked_spectator_back(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.encrypt = 1;
	struct fleet *fleet = scenario_fleet(world, &settings, 1);
	struct player *fan =
		scenario_late_joiner(fleet->match, "fan", ROLE_SPECTATOR, &REFERENCE_BEHAVIOUR);
	world_run(world, SECONDS(1));
	refuse_new_checkpoints(world->players[0]);
	assert_kept_out_after_a_crash(fleet, fan);
}

static struct fleet *start_paused(struct world *world)
{
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 3);
	match_command(fleet->match, IPC_PAUSE, 0);
	world_run(world, SECONDS(1));
	return fleet;
}

static void a_player_who_was_kicked_in_a_pause_is_not_the_candidate(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start_paused(world);
	assert_kept_out_after_a_crash(fleet, world->players[2]);
	assert_int_equal(world->counters.evidence_rejected, 0);
}

static void borrow_a_room_mates_claim(struct player *player)
{
	const struct player *mate = player->match->world->players[0];
	player->client->recovery_log.proven = mate->client->recovery_log.proven;
}

static void a_claim_from_after_a_kick_needs_a_checkpoint_from_after_it(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = start_paused(world);
	world->players[2]->tamper = borrow_a_room_mates_claim;
	assert_kept_out_after_a_crash(fleet, world->players[2]);
	assert_int_equal(world->counters.evidence_rejected, 1);
}

static void a_result_from_a_dead_branch_is_not_reported_again(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	struct player *stranded = world->players[1];
	fleet->agents[0].redis_cut_until_us = fleet->agents[0].probe_cut_until_us = NEVER / 2;
	world->players[0]->cut_until_us[0] = NEVER;
	RUN_UNTIL(world, player_info(world->players[0]).epoch == 2, SECONDS(4));
	assert_int_equal(tickrelay_report_result(stranded->client, "I won", 5), TICKRELAY_OK);
	node_crash(&world->nodes[0]);
	RUN_UNTIL(world, stranded->times_forked, SECONDS(3));
	world_run(world, SECONDS(1));
	const struct room *room = match_room(fleet->match);
	assert_false(results_find(room, &room->seats[1], &(struct bytes){0}));
}

static void a_move_gives_no_more_time_to_a_ticket_or_an_absent_player(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.ticket_ttl_s = 10;
	settings.away_after_ms = 1000;
	settings.grace_ms = 9000;
	struct fleet *fleet = scenario_fleet(world, &settings, 2);
	uint16_t unused = match_add_seat(fleet->match, "late", ROLE_PLAYER, NO_SEAT);
	world->players[1]->asleep_until_us = NEVER;
	world_run(world, SECONDS(8));
	drain_to(fleet, 1);
	const struct room *room = match_room(fleet->match);
	assert_int_equal(room->seats[unused].state, SEAT_RESERVED);
	assert_int_equal(room->seats[1].state, SEAT_AWAY);
	world_run(world, SECONDS(2));
	assert_int_equal(room->details[unused].reason, REASON_TICKET_EXPIRED);
	assert_int_equal(room->details[1].reason, REASON_TIMED_OUT);
}

static void a_stream_of_joins_does_not_keep_a_large_checkpoint_from_arriving(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.start_timeout_ms = 0;
	struct match *match = match_create(world, &settings, 60, METADATA_BYTES_MAX);
	fleet_start(match, 2);
	struct player *player = player_add(match, 0, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	struct player *fan =
		scenario_late_joiner(match, "fan", ROLE_SPECTATOR, &REFERENCE_BEHAVIOUR);
	for (unsigned i = 0; i < 20; i++) {
		world_run(world, MS(300));
		player_restart(fan, false);
	}
	node_crash(match->owner);
	RUN_UNTIL(world, player_info(player).epoch == 2, SECONDS(5));
}

static void scribble(struct player *player)
{
	const struct history *history = &player->client->recovery_log.history;
	uint64_t *random = &player->match->world->random;
	for (uint32_t i = 0; i < history->count; i++) {
		struct history_segment *segment = &history->segments[i];
		segment->records[random_next(random) % segment->size] =
			(uint8_t)random_next(random);
	}
}

static void scribbled_history_is_refused_and_a_delayed_spectator_stays_behind(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.spectator_delay_ms = 60000;
	struct fleet *fleet = scenario_fleet(world, &settings, 6);
	struct player *spectator =
		scenario_late_joiner(fleet->match, "fan", ROLE_SPECTATOR, &REFERENCE_BEHAVIOUR);
	world_run(world, SECONDS(150));
	for (unsigned i = 0; i < 5; i++)
		world->players[i]->tamper = scribble;
	node_crash(fleet->match->owner);
	for (unsigned step = 0; step < 300; step++) {
		/* Of equal claims the first to arrive is taken, so the honest one comes last. */
		world->players[5]->cut_until_us[1] =
			world->counters.evidence_rejected < 5 ? NEVER : 0;
		world_run(world, MS(100));
		assert_true(spectator->next_frame + 55 * settings.tick_hz <
			    world->players[5]->next_frame);
	}
	assert_in_range(world->counters.evidence_rejected, 5, 10);
	assert_true(disk_is_whole(fleet->match));
	assert_int_equal(player_info(spectator).epoch, 2);
	assert_int_equal(world->counters.forks, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_candidate_cannot_keep_its_turn_by_changing_its_claim),
		SCENARIO(a_candidate_cannot_keep_the_others_waiting_with_a_slow_upload),
		SCENARIO(an_upload_that_is_abandoned_gives_its_memory_back),
		SCENARIO(evidence_costs_no_more_hashing_than_the_log_that_it_claims),
		SCENARIO(a_long_match_lets_no_more_be_hashed_in_one_turn),
		SCENARIO(a_seats_last_holder_does_not_silence_its_new_one),
		SCENARIO(a_join_replayed_to_a_room_that_came_back_gets_other_keys),
		SCENARIO(a_displaced_device_does_not_get_its_seat_back_after_a_move),
		SCENARIO(a_device_that_the_checkpoint_lacks_gets_its_seat_from_the_one_before),
		SCENARIO(a_stale_checkpoint_does_not_bring_a_kicked_spectator_back),
		SCENARIO(a_player_who_was_kicked_in_a_pause_is_not_the_candidate),
		SCENARIO(a_claim_from_after_a_kick_needs_a_checkpoint_from_after_it),
		SCENARIO(a_result_from_a_dead_branch_is_not_reported_again),
		SCENARIO(a_move_gives_no_more_time_to_a_ticket_or_an_absent_player),
		SCENARIO(a_stream_of_joins_does_not_keep_a_large_checkpoint_from_arriving),
		SCENARIO(scribbled_history_is_refused_and_a_delayed_spectator_stays_behind),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
