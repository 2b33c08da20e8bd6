/* Large or long-lived state rooms: what they cost, and that they still move and recover. */
#include <stdio.h>

#include "client/c/core/client.h"
#include "rooms/failover/keepers.h"
#include "rooms/room/engine_state.h"
#include "tests/sim/scenario.h"

/* The most that some NICs have. */
enum { TX_RING_SLOTS = 1024 };

static const struct schema SCHEMA = {
	.count = 1,
	.position = NO_PROPERTY,
	.spawners = PARTY_EVERYONE,
	.properties = {{"hp", TYPE_U8, PARTY_OWNER, PARTY_OWNER, 1, 0, 100}},
};

/* The seats as one player has been told them. */
struct seating {
	char names[STATE_ACTORS_MAX][16];
	bool paused;
};

static void note_entries(struct seating *seating, tickrelay_frame frame)
{
	for (tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	     tickrelay_next_entry(&frame, &entry);) {
		if (entry.type == TICKRELAY_ENTRY_SEAT)
			snprintf(seating->names[entry.seat], sizeof *seating->names, "%.*s",
				 (int)entry.name.size, entry.name.data);
		else if (entry.type == TICKRELAY_ENTRY_LEFT)
			seating->names[entry.seat][0] = '\0';
		else if (entry.type == TICKRELAY_ENTRY_PAUSED ||
			 entry.type == TICKRELAY_ENTRY_RESUMED)
			seating->paused = entry.type == TICKRELAY_ENTRY_PAUSED;
	}
}

static void follow_seating(struct player *player, const tickrelay_event *event)
{
	if (event->type == TICKRELAY_EVENT_SNAPSHOT || event->type == TICKRELAY_EVENT_FORKED)
		memset(player->game, 0, sizeof(struct seating));
	if (event->type == TICKRELAY_EVENT_SNAPSHOT || event->type == TICKRELAY_EVENT_FRAME)
		note_entries(player->game, event->frame);
}

static struct player *add_onlooker(struct match *match, const char *name, struct seating *seating)
{
	struct player *player = scenario_late_joiner(match, name, ROLE_PLAYER, &IDLE_BEHAVIOUR);
	*seating = (struct seating){0};
	player->game = seating;
	player->on_event = follow_seating;
	return player;
}

static bool knows_the_seats(const struct player *player)
{
	struct match *match = player->match;
	const struct seating *seating = player->game;
	assert_int_equal(match_command(match, IPC_DESCRIBE, 0), ENGINE_OK);
	for (unsigned seat = 0; seat < match_room(match)->actor_end; seat++)
		if (strcmp(seating->names[seat],
			   match->seats[seat].state == SEAT_LEFT ? "" : match->seats[seat].name) !=
		    0)
			return false;
	return player_info(player).state == TICKRELAY_LIVE;
}

static bool all_are_live(const struct world *world, uint32_t epoch)
{
	for (unsigned i = 0; i < world->player_count; i++) {
		tickrelay_info info = player_info(world->players[i]);
		if (!world->players[i]->closed &&
		    (info.state != TICKRELAY_LIVE || info.epoch != epoch))
			return false;
	}
	return true;
}

/* Its players have not yet sent anything. */
static struct fleet *open_zone(struct world *world, struct room_settings settings, unsigned players)
{
	world_enlarge(world);
	struct match *match = match_create_state(world, &settings, &SCHEMA, players);
	assert_non_null(match);
	struct fleet *fleet = fleet_start(match, 3);
	for (unsigned seat = 0; seat < players; seat++)
		player_add(match, (uint16_t)seat, &IDLE_BEHAVIOUR, &CLEAN_LINK);
	return fleet;
}

static struct fleet *run_zone(struct world *world, struct room_settings settings, unsigned players)
{
	struct fleet *fleet = open_zone(world, settings, players);
	RUN_UNTIL(world, all_are_live(world, 1), SECONDS(10));
	world_run(world, SECONDS(2));
	return fleet;
}

static struct room_settings short_log(void)
{
	struct room_settings settings = room_settings_default_state(40);
	settings.history_kb = 32;
	settings.spare_seats = 36;
	return settings;
}

/* Gives seats 1 to 3 a new holder each, every tick. */
static void churn(struct match *match, unsigned ticks)
{
	static unsigned guests;
	match->seat_metadata_bytes = 100;
	for (; ticks; ticks--) {
		for (uint16_t seat = 1; seat <= 3; seat++) {
			char name[16];
			snprintf(name, sizeof name, "guest%u", guests++);
			assert_int_equal(match_add_seat(match, name, ROLE_PLAYER, seat), seat);
		}
		world_run(match->world, MS(50));
	}
}

static void crash_and_recover(struct fleet *fleet, uint64_t limit_us)
{
	uint32_t epoch = fleet->epoch;
	node_crash(fleet->match->owner);
	RUN_UNTIL(fleet->world, all_are_live(fleet->world, epoch + 1), limit_us);
	assert_int_equal(fleet->world->counters.evidence_rejected, 0);
}

static unsigned count_claimants(const struct world *world)
{
	unsigned count = 0;
	for (unsigned i = 0; i < world->player_count; i++)
		count += !world->players[i]->closed &&
			 recovery_log_claim(&world->players[i]->client->recovery_log).proof;
	return count;
}

static void newcomers_learn_the_seats_after_thousands_have_come_and_gone(void **state)
{
	static struct seating seatings[8];
	struct world *world = *state;
	struct room_settings settings = short_log();
	settings.encrypt = 1;
	struct match *match = run_zone(world, settings, 4)->match;
	const struct engine *engine = match->owner->engine;
	uint32_t scratch = engine->free_scratch.free, pages = engine->history.extents.free;

	struct player *newcomers[8];
	for (unsigned i = 0; i < 8; i++) {
		churn(match, 200);
		newcomers[i] = add_onlooker(match, (char[]){(char)('a' + i), 0}, &seatings[i]);
		newcomers[i]->down.impairment.loss = i % 2 ? 0.2 : 0;
	}
	churn(match, 20);
	for (unsigned i = 0; i < 8; i++) {
		RUN_UNTIL(world, knows_the_seats(newcomers[i]), SECONDS(10));
		assert_true(newcomers[i]->snapshots_loaded);
	}
	world_run(world, SECONDS(5));
	assert_null(match_room(match)->roster_snapshot);
	assert_int_equal(engine->history.extents.free, pages);
	/* The roster may have outgrown its place, once or twice. */
	assert_in_range(scratch - engine->free_scratch.free, 0, 4);
}

static void one_who_was_away_for_longer_than_the_log_starts_afresh(void **state)
{
	static struct seating seating;
	struct world *world = *state;
	struct match *match = run_zone(world, short_log(), 4)->match;
	struct player *player = add_onlooker(match, "sleeper", &seating);
	RUN_UNTIL(world, knows_the_seats(player), SECONDS(5));
	assert_int_equal(player->snapshots_loaded, 0);
	player_cut_off(player, SECONDS(10));
	churn(match, 220);
	RUN_UNTIL(world, knows_the_seats(player), SECONDS(10));
	assert_int_equal(player->snapshots_loaded, 1);
}

static void a_stalled_download_keeps_no_newcomer_out(void **state)
{
	static struct seating seatings[2];
	struct world *world = *state;
	struct room_settings settings = short_log();
	settings.away_after_ms = 60000;
	struct match *match = run_zone(world, settings, 4)->match;
	churn(match, 200);
	struct player *stalled = add_onlooker(match, "stalled", &seatings[0]);
	RUN_UNTIL(world, match_room(match)->roster_snapshot, SECONDS(1));
	player_cut_off(stalled, SECONDS(12));
	churn(match, 200);
	struct player *newcomer = add_onlooker(match, "new", &seatings[1]);
	RUN_UNTIL(world, knows_the_seats(newcomer), SECONDS(1));
	RUN_UNTIL(world, knows_the_seats(stalled), SECONDS(10));
}

static void a_paused_room_that_has_crashed_still_takes_newcomers(void **state)
{
	static struct seating seating;
	struct world *world = *state;
	struct fleet *fleet = run_zone(world, short_log(), 4);
	churn(fleet->match, 200);
	assert_int_equal(match_command(fleet->match, IPC_PAUSE, 0), ENGINE_OK);
	world_run(world, SECONDS(1));
	crash_and_recover(fleet, SECONDS(5));

	struct player *player = add_onlooker(fleet->match, "late", &seating);
	RUN_UNTIL(world, player->snapshots_loaded, SECONDS(1));
	assert_true(seating.paused);
	assert_int_equal(match_command(fleet->match, IPC_RESUME, 0), ENGINE_OK);
	RUN_UNTIL(world, knows_the_seats(player) && !seating.paused, SECONDS(1));
}

static uint64_t bytes_received(const struct world *world)
{
	uint64_t bytes = 0;
	for (unsigned i = 0; i < world->player_count; i++)
		bytes += player_info(world->players[i]).bytes_received;
	return bytes;
}

/* The sanitizer's own memory for thousands of clients would be most of a gigabyte. */
#ifdef __SANITIZE_ADDRESS__
enum { PLAYERS = 400 };
#else
enum { PLAYERS = 2000 };
#endif

static void a_crowd_joins_at_once_idles_cheaply_and_outlives_a_crash(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_zone(world, room_settings_default_state(PLAYERS), PLAYERS);
	world->grain_us = MS(5);
	RUN_UNTIL(world, all_are_live(world, 1), SECONDS(10));
	RUN_UNTIL(world, count_claimants(world) >= KEEPERS_WANTED, SECONDS(10));
	const struct room *room = match_room(fleet->match);
	uint64_t joining = bytes_received(world) / PLAYERS;
	print_message("# %u frames, and %u bytes a player; a checkpoint has %u\n", room->head.frame,
		      (unsigned)joining, room->checkpoints.capacity);
	assert_in_range(room->head.frame, 1, 10);
	assert_in_range(world->largest_turn, 1, TX_RING_SLOTS);
	assert_in_range(joining, 1, room->checkpoints.capacity / 2);

	uint32_t frames = room->head.frame;
	world_run(world, SECONDS(1));
	assert_int_equal(room->head.frame, frames);
	assert_int_equal(count_claimants(world), KEEPERS_WANTED);
	uint64_t crashed_us = world->now_us;
	crash_and_recover(fleet, SECONDS(6));
	print_message("# all were back after %u ms\n",
		      (unsigned)((world->now_us - crashed_us) / US_PER_MS));
}

static void keepers_who_leave_are_replaced_and_all_learn_each_standby(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = run_zone(world, room_settings_default_state(60), 60);
	for (unsigned round = 0; round < 2; round++) {
		for (unsigned i = 0; i < world->player_count; i++)
			if (recovery_log_claim(&world->players[i]->client->recovery_log).proof)
				player_leave(world->players[i]);
		world_run(world, SECONDS(2));
		assert_int_equal(count_claimants(world), KEEPERS_WANTED);
		/* The second standby is in nobody's ticket. */
		crash_and_recover(fleet, SECONDS(4));
		world_run(world, SECONDS(3));
		assert_in_range(count_claimants(world), KEEPERS_WANTED, KEEPERS_MAX);
	}
}

static void an_authority_is_a_keeper(void **state)
{
	struct world *world = *state;
	struct match *match = run_zone(world, room_settings_default_state(30), 30)->match;
	struct player *server =
		scenario_late_joiner(match, "server", ROLE_AUTHORITY, &IDLE_BEHAVIOUR);
	RUN_UNTIL(world, recovery_log_claim(&server->client->recovery_log).proof, SECONDS(3));
}

static void in_lockstep_every_player_is_a_keeper_and_a_crowd_of_spectators_is_not(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.spare_seats = 30;
	struct fleet *fleet = scenario_fleet(world, &settings, 20);
	for (unsigned i = 0; i < 30; i++)
		scenario_late_joiner(fleet->match, (char[]){(char)('A' + i), 0}, ROLE_SPECTATOR,
				     &IDLE_BEHAVIOUR);
	world_run(world, SECONDS(3));
	assert_int_equal(count_claimants(world), 20);
	crash_and_recover(fleet, SECONDS(4));
	assert_int_equal(world->counters.forks, 0);
}

static void a_crash_gives_back_little_of_the_time_limit(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default_state(4);
	settings.time_limit_s = 60;
	struct fleet *fleet = run_zone(world, settings, 4);
	world_run(world, SECONDS(40));
	crash_and_recover(fleet, SECONDS(4));
	assert_in_range(match_room(fleet->match)->lifecycle.end_by_us - world->now_us, SECONDS(15),
			SECONDS(24));
}

static void answers_about_a_seat_describe_only_that_seat(void **state)
{
	struct world *world = *state;
	struct match *match = open_zone(world, room_settings_default_state(50), 50)->match;
	assert_int_equal(match_add_seat(match, "new", ROLE_PLAYER, NO_SEAT), 50);
	assert_int_equal(match->description.seat_count, 1);
	assert_int_equal(match_command(match, IPC_KICK, 7), ENGINE_OK);
	assert_int_equal(match->description.seat_count, 1);
	assert_int_equal(match->seats[7].reason, REASON_KICKED);

	/* A name that has left one seat, and takes another. */
	assert_int_equal(match_add_seat(match, "p7", ROLE_PLAYER, 9), 9);
	assert_int_equal(match_command(match, IPC_DESCRIBE, 0), ENGINE_OK);
	assert_int_equal(match->description.seat_count, 51);
}

/* A bit for each kind of part in it. */
static uint64_t kinds_in(const struct world *world, struct bytes checkpoint)
{
	static uint8_t plain[CHECKPOINT_BYTES_MAX];
	struct checkpoint_head head;
	struct reader body;
	uint64_t kinds = 0;
	assert_true(checkpoint_open(&head, &body, plain, checkpoint, &world->keys));
	for (struct part part; read_part(&body, &part);)
		kinds |= (uint64_t)(reader_left(&part.body) > 0) << part.kind;
	return kinds;
}

enum { PUBLIC_KINDS = 1 << CHECKPOINT_ROOM | 1 << CHECKPOINT_SEAT | 1 << CHECKPOINT_STATE_ROOM };

static void check_kept_checkpoints(struct player *player)
{
	const struct recovery_log *log = &player->client->recovery_log;
	const struct held_checkpoint *kept[] = {&log->usable, &log->newest};
	for (unsigned i = 0; i < 2; i++)
		if (kept[i]->data)
			assert_int_equal(kinds_in(player->match->world,
						  (struct bytes){kept[i]->data, kept[i]->size}),
					 PUBLIC_KINDS | UINT64_C(1) << CHECKPOINT_OWNER);
}

static void spawn_avatar(struct player *player, uint8_t hp)
{
	uint32_t id = TICKRELAY_AVATAR(player->seat);
	assert_int_equal(tickrelay_spawn(player->client, id, player->seat, 0), TICKRELAY_OK);
	assert_int_equal(tickrelay_set(player->client, id, 0, &hp, sizeof hp), TICKRELAY_OK);
}

static void a_handover_never_reaches_players(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = run_zone(world, room_settings_default_state(3), 3);
	for (unsigned i = 0; i < 3; i++)
		world->players[i]->act = check_kept_checkpoints;
	spawn_avatar(world->players[0], 77);
	player_cut_off(world->players[2], SECONDS(2));
	tickrelay_message message = {.size = sizeof message,
				     .channel = TICKRELAY_ORDERED,
				     .data = {(const uint8_t *)"secret", 6}};
	assert_int_equal(tickrelay_send_message(world->players[0]->client, &message), TICKRELAY_OK);
	world_run(world, MS(300));

	/* First a drain that fails, then one that succeeds. */
	assert_int_equal(match_command(fleet->match, IPC_FREEZE, 0), ENGINE_OK);
	struct reader handover = reader_of(fleet->handover.bytes, fleet->handover.size);
	read_bytes(&handover, sizeof(struct ipc_handover));
	unsigned kinds = kinds_in(world, read_bytes(&handover, read_u32(&handover)));
	assert_true(kinds & 1 << CHECKPOINT_ENTITY && kinds >> CHECKPOINT_MESSAGES);
	assert_int_equal(match_command(fleet->match, IPC_KICK, 1), ENGINE_MOVING);
	world_run(world, SECONDS(3));
	fleet_drain(fleet, &world->nodes[1]);
	RUN_UNTIL(world, all_are_live(world, 2), SECONDS(3));
	world_run(world, SECONDS(1));
	assert_int_equal(count_claimants(world), 3);
}

static void violations_and_reports_yield_when_control_is_behind(void **state)
{
	struct world *world = *state;
	struct match *match = run_zone(world, room_settings_default_state(3), 3)->match;
	world->control_backlog = DROPPABLE_BACKLOG_BYTES_MAX + 1;
	tickrelay_report_player(world->players[0]->client, 1, "rude", 4);
	spawn_avatar(world->players[1], 101);
	player_leave(world->players[2]);
	world_run(world, SECONDS(1));
	assert_non_null(match_find_event(match, EVENT_LEFT, 0));
	assert_null(match_find_event(match, EVENT_REPORT, 0));
	assert_null(match_find_event(match, EVENT_VIOLATION, 0));
	assert_int_equal(world->counters.events_lost, 2);

	world->control_backlog = 0;
	tickrelay_report_player(world->players[0]->client, 1, "rude", 4);
	RUN_UNTIL(world, match_find_event(match, EVENT_REPORT, 0), SECONDS(1));
}

static void a_spawn_costs_its_bytes_however_much_is_in_sight(void **state)
{
	enum { SPAWNS = 8000 };
	struct world *world = *state;
	struct room_settings settings = room_settings_default_state(1);
	struct schema schema = {
		.count = 1,
		.position = NO_PROPERTY,
		.spawners = PARTY_EVERYONE,
		.properties = {{"hp", TYPE_U8, PARTY_OWNER, PARTY_EVERYONE, 1, 0, 9}}};
	settings.entities = settings.entities_per_seat = SPAWNS;
	struct match *match = match_create_state(world, &settings, &schema, 1);
	struct player *player = player_add(match, 0, &IDLE_BEHAVIOUR, &CLEAN_LINK);
	world_run(world, SECONDS(1));
	for (unsigned number = 0; number < SPAWNS; number++)
		assert_int_equal(
			tickrelay_spawn(player->client, TICKRELAY_ENTITY_ID(0, number), 0, 0),
			TICKRELAY_OK);
	RUN_UNTIL(world, world->counters.edits == SPAWNS, SECONDS(8));
}

/* In the log, an input's kind is its seat's number, so this one's would be the match's end. */
static void an_input_in_a_state_room_never_reaches_the_log(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default_state(ENTRY_END + 1);
	world_enlarge(world);
	struct match *match = match_create_state(world, &settings, &SCHEMA, ENTRY_END + 1);
	struct player *forger = player_add(match, ENTRY_END, &IDLE_BEHAVIOUR, &CLEAN_LINK);
	RUN_UNTIL(world, all_are_live(world, 1), SECONDS(5));

	assert_true(send_queue_push(&forger->client->inputs, INPUT_NEXT, (struct bytes){0},
				    BYTES_OF((uint8_t){REASON_CLOSED})));
	world_run(world, SECONDS(1));
	assert_true(world->counters.inputs_deferred > 0);
	assert_int_equal(world->counters.inputs, 0);
	assert_true(all_are_live(world, 1) && !forger->closed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_spawn_costs_its_bytes_however_much_is_in_sight),
		SCENARIO(newcomers_learn_the_seats_after_thousands_have_come_and_gone),
		SCENARIO(one_who_was_away_for_longer_than_the_log_starts_afresh),
		SCENARIO(a_stalled_download_keeps_no_newcomer_out),
		SCENARIO(a_paused_room_that_has_crashed_still_takes_newcomers),
		SCENARIO(keepers_who_leave_are_replaced_and_all_learn_each_standby),
		SCENARIO(an_authority_is_a_keeper),
		SCENARIO(in_lockstep_every_player_is_a_keeper_and_a_crowd_of_spectators_is_not),
		SCENARIO(a_crash_gives_back_little_of_the_time_limit),
		SCENARIO(answers_about_a_seat_describe_only_that_seat),
		SCENARIO(an_input_in_a_state_room_never_reaches_the_log),
		SCENARIO(a_handover_never_reaches_players),
		SCENARIO(violations_and_reports_yield_when_control_is_behind),
		SCENARIO(a_crowd_joins_at_once_idles_cheaply_and_outlives_a_crash),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
