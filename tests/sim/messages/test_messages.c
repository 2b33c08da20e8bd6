/* The channels' promises, one at a time. */
#include <stdlib.h>

#include "tests/sim/messages/fixture.h"

enum {
	ONE_WAY_US = 60 * US_PER_MS, /* from a player to another, on clean links */
	SMALL_BYTES = 200,
};

static void assert_arrives_within(struct world *world, const struct sent_message *tracked,
				  uint64_t limit_us)
{
	RUN_UNTIL(world, tracked->reached, SECONDS(5));
	assert_in_range(tracked->arrived_us - tracked->sent_us, 0, limit_us);
}

static void a_room_without_messages_holds_no_messages_and_an_idle_one_no_messages(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct room *room = match_room(fixture_open(world, &settings, 3));
	uint32_t free_pages = room->engine->free_scratch.free;
	CHECK(world, !room->messages);
	for (unsigned channel = 0; channel < CHANNELS; channel++)
		fixture_send(world->players[0], channel, 0, 1000);
	fixture_send(world->players[1], TICKRELAY_ORDERED, 0, TICKRELAY_MESSAGE_MAX);
	world_run(world, SECONDS(1));
	assert_int_equal(oracle_receiver(world->players[2])->received, 4);
	CHECK(world, room->messages);
	assert_int_equal(room->messages->outgoing.used + room->messages->arrivals.used, 0);

	struct engine *engine = room->engine;
	messages_free(room);
	assert_int_equal(engine->free_scratch.free, free_pages);
}

static void a_message_goes_at_once_or_with_the_tick(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	fixture_open(world, &settings, 2);
	struct player *sender = world->players[0], *reader = world->players[1];
	for (unsigned i = 0; i < 9; i++)
		assert_arrives_within(world, fixture_send(sender, i % CHANNELS, 0, 20),
				      ONE_WAY_US + MS(3));
	world_run(world, SECONDS(1));

	enum { TICKS = 150 };
	uint64_t up = sender->up.packets + reader->up.packets, down = reader->down.packets;
	for (unsigned i = 0; i < 5 * TICKS; i++) {
		oracle_send(sender, (tickrelay_message){.channel = i % CHANNELS, .data.size = 20});
		world_run(world, US_PER_S / settings.tick_hz / 5);
	}
	assert_in_range(sender->up.packets + reader->up.packets - up, 0, 2 * TICKS + 2);
	assert_in_range(reader->down.packets - down, 0, 2 * TICKS + 2);
	RUN_UNTIL(world, oracle_is_settled(), MS(200));
}

/* A small message is too large to share a datagram with a whole piece, and so is spared. */
static void lose_large_packets(struct path *path)
{
	for (struct packet **link = &path->first; *link;) {
		struct packet *packet = *link;
		if (packet->size < PIECE_BYTES) {
			link = &packet->next;
			continue;
		}
		*link = packet->next;
		free(packet);
	}
}

static void run_with_losses(struct world *world, struct path *path, unsigned duration_ms)
{
	for (unsigned i = 0; i < duration_ms; i++) {
		world_run(world, MS(1));
		lose_large_packets(path);
	}
}

static void a_lost_large_message_delays_only_its_own_order(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	fixture_open(world, &settings, 2);
	struct player *sender = world->players[0];
	for (unsigned round = 0; round < 4; round++) {
		struct path *path = round / 2 ? &world->players[1]->down : &sender->up;
		tickrelay_channel lost = round % 2;
		const struct sent_message *large =
			fixture_send(sender, lost, 0, TICKRELAY_MESSAGE_MAX);
		run_with_losses(world, path, 400);
		const struct sent_message *small[CHANNELS];
		for (unsigned channel = 0; channel < CHANNELS; channel++)
			small[channel] = fixture_send(sender, channel, 0, SMALL_BYTES);
		run_with_losses(world, path, 70);
		assert_false(large->reached);
		assert_int_equal(small[TICKRELAY_ORDERED]->reached != 0, lost != TICKRELAY_ORDERED);
		assert_true(small[TICKRELAY_UNORDERED]->reached &&
			    small[TICKRELAY_LATEST]->reached);
		RUN_UNTIL(world, oracle_is_settled(), SECONDS(3));
		world_run(world, SECONDS(1));
	}
}

static void each_audience_gets_its_own_and_spectators_only_listen(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = fixture_open(world, &settings, 3);
	struct player *sender = world->players[0];
	struct player *referee = fixture_add(match, "referee", ROLE_AUTHORITY);
	struct player *fan = fixture_add(match, "fan", ROLE_SPECTATOR);
	const uint16_t twice[] = {2, 4000, 2};
	tickrelay_message message = {.seats = twice, .seat_count = 3, .data.size = 20};
	for (message.to = 0; message.to <= TICKRELAY_TO_NEARBY; message.to++)
		assert_int_equal(oracle_send(sender, message),
				 message.to == TICKRELAY_TO_HOST ||
						 message.to == TICKRELAY_TO_NEARBY
					 ? TICKRELAY_NOT_ALLOWED
					 : TICKRELAY_OK);
	assert_int_equal(oracle_send(fan, (tickrelay_message){.data.size = 20}),
			 TICKRELAY_NOT_ALLOWED);
	world_run(world, SECONDS(1));
	assert_int_equal(oracle_receiver(sender)->received, 0);
	assert_int_equal(oracle_receiver(world->players[1])->received, 1);
	assert_int_equal(oracle_receiver(world->players[2])->received, 2);
	assert_int_equal(oracle_receiver(referee)->received, 2);
	assert_int_equal(oracle_receiver(fan)->received, 1);
}

static void a_delayed_spectator_hears_nothing(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.spectator_delay_ms = 500;
	struct player *fan = fixture_add(fixture_open(world, &settings, 2), "fan", ROLE_SPECTATOR);
	for (unsigned channel = 0; channel < CHANNELS; channel++)
		fixture_send(world->players[0], channel, 0, 20);
	oracle_send(world->players[0], (tickrelay_message){.to = TICKRELAY_TO_SEATS,
							   .seats = &fan->seat,
							   .seat_count = 1,
							   .data.size = 20});
	world_run(world, SECONDS(2));
	assert_int_equal(oracle_receiver(world->players[1])->received, CHANNELS);
	assert_int_equal(oracle_receiver(fan)->received, 0);
}

static void messages_wait_for_a_seat_that_is_away_through_a_drain_and_are_kept_once(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = fixture_open(world, &settings, 6);
	struct fleet *fleet = fleet_start(match, 3);
	for (unsigned i = 1; i < 6; i++)
		player_cut_off(world->players[i], SECONDS(12));
	for (unsigned i = 0; i < 4; i++)
		fixture_send(world->players[0], i % 2, 0, 50000);
	world_run(world, SECONDS(8));
	assert_int_equal(match_room(match)->seats[1].state, SEAT_AWAY);
	fleet_drain(fleet, &world->nodes[1]);
	world_run(world, SECONDS(1));
	assert_int_equal(fleet->drains, 1);
	assert_in_range(match_room(match)->messages->outgoing.used, 200000, 202000);
	RUN_UNTIL(world, oracle_is_settled(), SECONDS(10));
	for (unsigned i = 0; i < 6; i++) {
		assert_int_equal(oracle_receiver(world->players[i])->losses, 0);
		assert_int_equal(oracle_receiver(world->players[i])->received, i ? 4 : 0);
	}
}

static void a_crash_is_told_to_those_who_were_there_and_doubles_nothing(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = fixture_open(world, &settings, 3);
	struct fleet *fleet = fleet_start(match, 3);
	world_run(world, SECONDS(2));
	/* It arrives, and its sender never hears so. */
	world->players[0]->down.down_until_us = world->now_us + MS(200);
	fixture_send(world->players[0], TICKRELAY_ORDERED, 0, 20);
	world_run(world, MS(100));
	node_crash(match->owner);
	RUN_UNTIL(world, fleet_is_steady(fleet), SECONDS(5));
	world_run(world, SECONDS(2));
	struct player *late = fixture_add(match, "late", ROLE_PLAYER);
	fixture_send(world->players[0], TICKRELAY_ORDERED, 0, 20);
	world_run(world, SECONDS(1));
	for (unsigned i = 0; i < 3; i++)
		assert_int_equal(oracle_receiver(world->players[i])->losses, 1);
	assert_int_equal(oracle_receiver(world->players[1])->received, 2);
	assert_int_equal(oracle_receiver(late)->losses, 0);
	assert_int_equal(oracle_receiver(late)->received, 1);
}

/* Three players who have exchanged messages, all of which have arrived. */
static struct fleet *open_after_a_chat(struct world *world)
{
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = fleet_start(fixture_open(world, &settings, 3), 4);
	for (unsigned i = 0; i < 3; i++)
		fixture_send(world->players[i], i % 2, 0, 20);
	world_run(world, SECONDS(2));
	return fleet;
}

static void crash(struct fleet *fleet, uint64_t then_us)
{
	node_crash(fleet->match->owner);
	RUN_UNTIL(fleet->world, fleet_is_steady(fleet), SECONDS(5));
	world_run(fleet->world, then_us);
}

static void assert_nobody_is_told(struct world *world)
{
	for (unsigned i = 0; i < world->player_count; i++)
		assert_int_equal(oracle_receiver(world->players[i])->losses, 0);
}

static void a_crash_is_not_told_if_nothing_was_sent(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = fixture_open(world, &settings, 3);
	struct fleet *fleet = fleet_start(match, 3);
	fixture_add(match, "eye", ROLE_SPECTATOR);
	struct player *quitter = fixture_add(match, "quitter", ROLE_PLAYER);
	world->players[2]->closed = true;
	RUN_UNTIL(world, match_room(match)->seats[2].state == SEAT_AWAY, SECONDS(10));
	player_leave(quitter);
	world_run(world, SECONDS(2));
	crash(fleet, SECONDS(12));
	assert_nobody_is_told(world);
}

static void a_crash_is_not_told_if_all_had_arrived(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_after_a_chat(world);
	fixture_send(world->players[2], TICKRELAY_ORDERED, 0, 20);
	player_leave(world->players[2]);
	world_run(world, SECONDS(2));
	for (unsigned round = 0; round < 2; round++) {
		crash(fleet, SECONDS(2));
		const struct sent_message *tracked =
			fixture_send(world->players[0], TICKRELAY_ORDERED, 0, 20);
		world_run(world, SECONDS(11));
		assert_true(tracked->reached);
	}
	assert_nobody_is_told(world);
}

enum sender_fate { STAYS, DIES, LEAVES, RESTARTS, FATES };

/* The relay has acknowledged the message, and only the relay has it. */
static void lose_a_message(struct fleet *fleet, enum sender_fate fate)
{
	struct world *world = fleet->world;
	struct player *sender = world->players[0];
	player_cut_off(world->players[1], SECONDS(3));
	fixture_send(sender, TICKRELAY_ORDERED, 0, 20);
	world_run(world, MS(500));
	if (fate == LEAVES)
		player_leave(sender);
	else if (fate == RESTARTS)
		player_restart(sender, true);
	world_run(world, SECONDS(1));
	sender->closed |= fate == DIES;
}

static void a_reader_is_told_of_its_loss_whatever_became_of_the_sender(void **state)
{
	for (enum sender_fate fate = 0; fate < FATES; fate++) {
		struct world *world = *state;
		struct fleet *fleet = open_after_a_chat(world);
		lose_a_message(fleet, fate);
		crash(fleet, 0);
		RUN_UNTIL(world, oracle_receiver(world->players[1])->losses,
			  SECONDS(fate == DIES ? 12 : 3));
		scenario_tear_down(state);
		scenario_set_up(state);
	}
}

static void word_of_a_loss_outlives_a_drain_and_another_crash(void **state)
{
	struct world *world = *state;
	struct fleet *fleet = open_after_a_chat(world);
	struct player *reader = world->players[1];
	lose_a_message(fleet, STAYS);
	player_cut_off(reader, SECONDS(12));
	crash(fleet, SECONDS(2));
	node_boot(&world->nodes[0]);
	fleet_drain(fleet, &world->nodes[3]);
	world_run(world, SECONDS(3));
	assert_int_equal(fleet->drains, 1);
	crash(fleet, 0);
	RUN_UNTIL(world, oracle_receiver(reader)->losses, SECONDS(15));
}

static void a_restarted_app_is_told_and_its_first_message_arrives(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	fixture_open(world, &settings, 2);
	struct player *player = world->players[0];
	fixture_send(player, TICKRELAY_ORDERED, 0, 20);
	world_run(world, SECONDS(1));
	player_restart(player, true);
	RUN_UNTIL(world, player_info(player).state != TICKRELAY_JOINING, SECONDS(1));
	const struct sent_message *tracked = fixture_send(player, TICKRELAY_ORDERED, 0, 20);
	RUN_UNTIL(world, tracked->reached, SECONDS(1));
	assert_int_equal(oracle_receiver(player)->losses, 1);
	assert_int_equal(oracle_receiver(world->players[1])->losses, 0);
}

static void a_player_who_leaves_sends_its_last_words_first(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	fixture_open(world, &settings, 2);
	world->players[0]->up.impairment.loss = 0.2;
	const struct sent_message *tracked =
		fixture_send(world->players[0], TICKRELAY_ORDERED, 0, TICKRELAY_MESSAGE_MAX);
	player_leave(world->players[0]);
	RUN_UNTIL(world, world->players[0]->closed && tracked->reached, SECONDS(4));
}

static void ends_that_disagree_start_over(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct room *room = match_room(fixture_open(world, &settings, 2));
	for (unsigned i = 0; i < 2; i++)
		fixture_send(world->players[0], TICKRELAY_ORDERED, 0, 20);
	world_run(world, SECONDS(1));
	/* As if the room had been restored from before those two. */
	room->messages->queues[0]->end.in[0].next = 0;
	room->messages->queues[1]->end.out[0].next =
		room->messages->queues[1]->end.out[0].sent_end = 0;
	for (unsigned i = 0; i < 2; i++) {
		fixture_send(world->players[0], TICKRELAY_ORDERED, 0, 20);
		RUN_UNTIL(world, oracle_receiver(world->players[i])->losses, SECONDS(5));
	}
	assert_arrives_within(world, fixture_send(world->players[0], TICKRELAY_ORDERED, 0, 20),
			      MS(100));
}

static void a_room_that_has_ended_waits_for_the_messages_on_their_way(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = fixture_open(world, &settings, 2);
	struct impairment slow = {.delay_us = 30000, .kbps = 250, .queue_us = 200000};
	world->players[0]->up.impairment = world->players[1]->down.impairment = slow;
	const struct sent_message *tracked =
		fixture_send(world->players[0], TICKRELAY_ORDERED, 0, TICKRELAY_MESSAGE_MAX);
	match_command(match, IPC_CLOSE, 0);
	RUN_UNTIL(world, match->closed, SECONDS(9));
	assert_true(tracked->reached);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_room_that_has_ended_waits_for_the_messages_on_their_way),
		SCENARIO(a_room_without_messages_holds_no_messages_and_an_idle_one_no_messages),
		SCENARIO(a_message_goes_at_once_or_with_the_tick),
		SCENARIO(a_lost_large_message_delays_only_its_own_order),
		SCENARIO(each_audience_gets_its_own_and_spectators_only_listen),
		SCENARIO(a_delayed_spectator_hears_nothing),
		SCENARIO(messages_wait_for_a_seat_that_is_away_through_a_drain_and_are_kept_once),
		SCENARIO(a_crash_is_told_to_those_who_were_there_and_doubles_nothing),
		SCENARIO(a_crash_is_not_told_if_nothing_was_sent),
		SCENARIO(a_crash_is_not_told_if_all_had_arrived),
		SCENARIO(a_reader_is_told_of_its_loss_whatever_became_of_the_sender),
		SCENARIO(word_of_a_loss_outlives_a_drain_and_another_crash),
		SCENARIO(a_restarted_app_is_told_and_its_first_message_arrives),
		SCENARIO(a_player_who_leaves_sends_its_last_words_first),
		SCENARIO(ends_that_disagree_start_over),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
