/* Full queues, floods, held messages, reports and bad bytes. */
#include "client/c/core/client.h"
#include "tests/sim/messages/fixture.h"

/* Fills the ordered channel, and says how many were taken. */
static unsigned flood(struct player *player, size_t size)
{
	tickrelay_status status;
	unsigned taken = 0;
	while (!(status = oracle_send(player, (tickrelay_message){.data.size = size})))
		taken++;
	assert_int_equal(status, TICKRELAY_FULL);
	return taken;
}

static void a_reader_that_stays_too_slow_is_evicted_and_can_come_back(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	fixture_open(world, &settings, 3);
	struct player *sender = world->players[0], *slow = world->players[2];
	slow->ignores_events = true;
	unsigned sent = 0;
	for (unsigned i = 0; i < 100; i++) {
		sent += flood(sender, 10000);
		world_run(world, MS(100));
	}
	assert_int_equal(world->counters.slow_readers, 1);
	slow->ignores_events = false;
	RUN_UNTIL(world, slow->closed, SECONDS(2));
	assert_int_equal(slow->reason, TICKRELAY_REASON_TOO_SLOW);
	RUN_UNTIL(world, oracle_receiver(world->players[1])->received == sent, SECONDS(5));

	player_restart(slow, true);
	RUN_UNTIL(world, oracle_receiver(slow)->losses, SECONDS(2));
	fixture_send(sender, TICKRELAY_ORDERED, 0, 20);
	RUN_UNTIL(world, oracle_receiver(slow)->received, SECONDS(1));
}

static void a_seat_that_is_away_holds_nobody_up_and_is_told_what_it_missed(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.mail_queue_kb = 128;
	fixture_open(world, &settings, 3);
	player_cut_off(world->players[2], SECONDS(9));
	world_run(world, SECONDS(6));
	unsigned sent = flood(world->players[0], 10000);
	RUN_UNTIL(world, oracle_receiver(world->players[1])->received == sent, SECONDS(1));
	RUN_UNTIL(world, oracle_receiver(world->players[2])->losses, SECONDS(5));
}

static void a_flood_holds_up_only_its_sender(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.mail_bytes_per_s = 16 * 1024 * 1024;
	settings.mail_queue_kb = 128;
	fixture_open(world, &settings, 3);
	struct player *reader = world->players[2];
	reader->down.impairment.kbps = 1000;
	reader->down.impairment.queue_us = MS(200);
	const struct sent_message *quiet[20];
	for (unsigned i = 0; i < 200; i++) {
		flood(world->players[0], 1000);
		if (i % 10 == 0)
			quiet[i / 10] = fixture_send(world->players[1], i / 10 % 2, 0, 20);
		world_run(world, MS(100));
	}
	RUN_UNTIL(world, oracle_is_settled(), SECONDS(10));
	assert_int_equal(world->counters.slow_readers + oracle_receiver(reader)->losses, 0);
	assert_in_range(reader->longest_stall_us, 0, MS(400));
	for (unsigned i = 2; i < 20; i++)
		assert_in_range(quiet[i]->arrived_us - quiet[i]->sent_us, 0,
				MS(i % 2 ? 400 : 1000));
}

static void a_full_room_gives_up_its_longest_queue(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.mail_bytes_per_s = 16 * 1024 * 1024;
	struct room *room = match_room(fixture_open(world, &settings, 16));
	for (unsigned i = 2; i < 16; i++)
		player_cut_off(world->players[i], SECONDS(60));
	world_run(world, SECONDS(6));
	/* Each of these queues is within its own limit. */
	for (uint16_t i = 0, seat; i < 14 * 7; world_run(world, MS(20))) {
		seat = 2 + i % 14;
		i += !oracle_send(world->players[0],
				  (tickrelay_message){.to = TICKRELAY_TO_SEATS,
						      .seats = &seat,
						      .seat_count = 1,
						      .data.size = TICKRELAY_MESSAGE_MAX});
		assert_in_range(room->messages ? room->messages->outgoing.used : 0, 0, 4400 * 1024);
		assert_int_equal(room->seats[seat].state, SEAT_AWAY);
	}
	const struct sent_message *tracked =
		fixture_send(world->players[1], TICKRELAY_ORDERED, 0, 20);
	RUN_UNTIL(world, tracked->reached, MS(100));
	assert_in_range(world->counters.slow_readers, 1, 13);
}

static void a_sender_keeps_to_its_rate(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.mail_bytes_per_s = 20000;
	fixture_open(world, &settings, 2);
	flood(world->players[0], 1000);
	world_run(world, SECONDS(4));
	assert_in_range(oracle_receiver(world->players[1])->received, 85, 100);
}

static void held_messages_wait_for_a_verdict_and_keep_their_order(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.held_kinds = 1 << 1;
	struct match *match = fixture_open(world, &settings, 2);
	struct player *referee = fixture_add(match, "referee", ROLE_AUTHORITY);
	for (unsigned i = 0; i < 12; i++)
		fixture_send(world->players[0], i / 4, i % 4 != 3, 20);
	world_run(world, SECONDS(1));
	assert_true(oracle_is_settled());
	/* Of the three unreliable ones only the last leaves, and it is not refused. */
	assert_int_equal(oracle_receiver(referee)->shown, 7);
	assert_int_equal(world->counters.messages_refused, 2);
	assert_int_equal(oracle_receiver(world->players[1])->received, 8);
	assert_int_equal(tickrelay_judge_message(world->players[0]->client, 1, true),
			 TICKRELAY_NOT_ALLOWED);
}

static void a_held_message_that_nobody_judges_is_given_up_and_its_sender_told(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.held_kinds = 1 << 1;
	struct match *match = fixture_open(world, &settings, 2);
	struct player *sender = world->players[0];
	fixture_send(sender, TICKRELAY_ORDERED, 1, 20);
	RUN_UNTIL(world, oracle_receiver(sender)->losses == 1, MS(500));

	oracle_receiver(fixture_add(match, "referee", ROLE_AUTHORITY))->abstains = true;
	fixture_send(sender, TICKRELAY_ORDERED, 1, 20);
	const struct sent_message *behind = fixture_send(sender, TICKRELAY_ORDERED, 0, 20);
	world_run(world, SECONDS(1));
	/* A player's verdict counts for nothing, even with the right id. */
	uint32_t held = match_room(match)->messages->queues[0]->end.in[0].oldest->held;
	sender->client->connection.welcome.role = ROLE_AUTHORITY;
	assert_int_equal(tickrelay_judge_message(sender->client, held, true), TICKRELAY_OK);
	world_run(world, SECONDS(8));
	assert_false(behind->reached);
	RUN_UNTIL(world, oracle_receiver(sender)->losses == 2 && behind->reached, SECONDS(2));
	assert_int_equal(oracle_receiver(world->players[1])->received, 1);
}

static unsigned count_reports(const struct match *match)
{
	unsigned count = 0;
	while (match_find_event(match, EVENT_REPORT, count))
		count++;
	return count;
}

static void reports_become_events_at_a_bounded_rate(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = fixture_open(world, &settings, 2);
	tickrelay_client *client = world->players[0]->client;
	unsigned taken = 0;
	while (tickrelay_report_player(client, 1, "wall hack", 9) == TICKRELAY_OK)
		taken++;
	world_run(world, SECONDS(1));
	assert_int_equal(taken, PLAYER_REPORT_BURST / 2);
	assert_int_equal(count_reports(match), taken);
	const struct room_event *event = match_find_event(match, EVENT_REPORT, 0);
	assert_true(event->seats[0] == 0 && event->seats[1] == 1);
	assert_string_equal(event->text, "wall hack");

	/* A client that ignores the limit is made to wait. */
	for (unsigned i = 0; i < 40; i++)
		send_queue_push(&client->reports, REPORT_PLAYER,
				(struct bytes){(const uint8_t[]){1, 0}, 2}, (struct bytes){0});
	world_run(world, SECONDS(1));
	assert_in_range(count_reports(match), PLAYER_REPORT_BURST, PLAYER_REPORT_BURST + 3);
	RUN_UNTIL(world, count_reports(match) == taken + 40, SECONDS(30));
	assert_false(world->players[1]->closed);
}

static void write_random_item(struct world *world, struct writer *items,
			      const struct seat_queues *queues)
{
	uint8_t body[1100] = {0};
	struct writer fields = writer_of(body, sizeof body);
	uint8_t kind = (uint8_t)PICK(world, 0, 0, 1, 1, 2, 77);
	uint32_t size = PICK(world, 1, 3, 9, 1024, 1025, 70000, UINT32_MAX);
	write_u32(&fields,
		  queues->end.in[kind % 2].next + PICK(world, 0, 0, 1, 2, 70, 255, 256, ~0U));
	if (kind < MAIL_LATEST) {
		write_u32(&fields, size);
		write_u8(&fields, (uint8_t)PICK(world, 0, 0, 0, 1, 68, 255));
	}
	for (unsigned i = 0; i < 9; i++)
		fields.at[i] = (uint8_t)PICK(world, 0, 0, 1, 1, 2, 3, 4, 5, 255);
	write_part(items, kind, body,
		   writer_size(&fields) + PICK(world, 0, 1, 1, 1) * min(size, PIECE_BYTES));
}

static void a_seat_that_sends_nonsense_harms_only_itself(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.held_kinds = 1 << 1;
	struct room *room = match_room(fixture_open(world, &settings, 3));
	for (unsigned i = 0; i < 3; i++)
		world->players[i]->on_event = NULL;
	for (unsigned i = 0; i < 20000; i++) {
		uint8_t body[PARTS_BYTES_MAX];
		struct writer items = writer_of(body, sizeof body);
		write_u32(&items, 0);
		write_random_item(world, &items, queues_open(room, &room->seats[2]));
		struct reader reader = reader_of(body, writer_size(&items) - (i % 16 == 0));
		messages_take(room, &room->seats[2], &reader, true);
		assert_in_range(room->messages->arrivals.used, 0, 700 * 1024);
	}
	assert_in_range(world->counters.drops[DROP_MALFORMED], 1000, 20000);
	world_run(world, SECONDS(2));
	world->players[2]->closed = true;
	oracle_watch(world->players[1]);
	const struct sent_message *tracked =
		fixture_send(world->players[0], TICKRELAY_ORDERED, 0, 30000);
	RUN_UNTIL(world, tracked->reached, SECONDS(1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_reader_that_stays_too_slow_is_evicted_and_can_come_back),
		SCENARIO(a_seat_that_is_away_holds_nobody_up_and_is_told_what_it_missed),
		SCENARIO(a_flood_holds_up_only_its_sender),
		SCENARIO(a_full_room_gives_up_its_longest_queue),
		SCENARIO(a_sender_keeps_to_its_rate),
		SCENARIO(held_messages_wait_for_a_verdict_and_keep_their_order),
		SCENARIO(a_held_message_that_nobody_judges_is_given_up_and_its_sender_told),
		SCENARIO(reports_become_events_at_a_bounded_rate),
		SCENARIO(a_seat_that_sends_nonsense_harms_only_itself),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
