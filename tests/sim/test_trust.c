/* Clients that disagree or lie, and what an encrypted room hides. */
#include "client/c/core/client.h"
#include "rooms/room/room.h"
#include "tests/sim/scenario.h"

static const struct behaviour HASHING = {
	.inputs_per_tick = 1, .input_bytes = 16, .reports_hashes = true, .log_bytes = 100000};

static void assert_desync(const struct match *match, unsigned ordinal, uint32_t frame, bool tie,
			  const char *odd_seats)
{
	const struct room_event *event = match_find_event(match, EVENT_DESYNC, ordinal);
	assert_non_null(event);
	assert_int_equal(event->message.frame, frame);
	assert_int_equal(event->message.tie, tie);
	assert_int_equal(event->message.seat_count, strlen(odd_seats));
	for (size_t i = 0; odd_seats[i]; i++)
		assert_int_equal(event->seats[i], odd_seats[i] - '0');
}

static void the_minority_is_named_its_log_collected_and_it_reloads(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.snapshot_kb = 4;
	struct behaviour behaviour = HASHING;
	behaviour.reloads_when_odd = true;
	struct match *match = scenario_match(world, &settings, 5, &behaviour);
	struct player *odd = world->players[3];
	odd->corrupt_at_frame = 40;
	odd->up.impairment = (struct impairment){.delay_us = 200000, .loss = 0.2};
	world_run(world, SECONDS(20));
	scenario_finish(match);

	assert_desync(match, 0, 40, false, "3");
	assert_int_equal(match->description.desyncs, 1);
	assert_int_equal(match->entry_counts[ENTRY_DESYNC], 1);
	assert_int_equal(match->entry_counts[ENTRY_LEFT] + match->entry_counts[ENTRY_AWAY], 0);
	for (unsigned seat = 0; seat < 5; seat++)
		assert_int_equal(match->desync_log_bytes[seat], HASHING.log_bytes);
	assert_int_equal(odd->snapshots_loaded, 1);
	assert_int_equal(odd->state, world->players[0]->state);
	assert_int_equal(odd->session->logged, odd->session->sent);
	assert_false(match->seats[3].desynced);
}

static void two_desyncs_each_get_their_own_first_frame(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 5, &HASHING);
	world->players[0]->corrupt_at_frame = 31;
	world->players[4]->corrupt_at_frame = 30;
	world->players[4]->up.impairment.delay_us = 400000;
	world_run(world, SECONDS(10));
	scenario_finish(match);
	assert_desync(match, 0, 30, false, "4");
	assert_desync(match, 1, 31, false, "0");
	assert_int_equal(match->description.desyncs, 2);
	assert_string_not_equal(match->results[0], match->results[1]);
}

static void a_tie_is_reported_once_as_a_tie(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.hash_interval = 10;
	settings.snapshot_kb = 4;
	struct match *match = scenario_match(world, &settings, 2, &HASHING);
	world->players[1]->corrupt_at_frame = 23;
	world->players[1]->up.impairment.delay_us = 200000;
	world_run(world, SECONDS(40));
	assert_desync(match, 0, 30, true, "01");
	assert_int_equal(world->counters.desyncs, 1);
	assert_int_equal(world->counters.snapshots_kept, 0);
}

static void an_authority_overrules_a_majority(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 3, &HASHING);
	scenario_late_joiner(match, "referee", ROLE_AUTHORITY, &HASHING)->corrupt_at_frame = 50;
	world_run(world, SECONDS(10));
	assert_desync(match, 0, 50, false, "012");
}

static void a_donor_whose_bytes_differ_from_its_vote_is_passed_over(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.snapshot_kb = 64;
	settings.snapshot_interval_ms = 2000;
	struct behaviour behaviour = REFERENCE_BEHAVIOUR;
	behaviour.snapshot_bytes = 50000;
	struct match *match = scenario_match(world, &settings, 3, &behaviour);
	struct player *liar = world->players[1];
	liar->up.impairment.delay_us = liar->down.impairment.delay_us = 5000;
	RUN_UNTIL(world, liar->client->uploads[UPLOAD_SNAPSHOT].data, SECONDS(3));
	liar->client->uploads[UPLOAD_SNAPSHOT].data[40000] ^= 1;
	RUN_UNTIL(world, world->counters.snapshots_kept, SECONDS(2));
	assert_int_equal(world->counters.snapshots_rejected, 1);

	struct player *late = scenario_late_joiner(match, "late", ROLE_PLAYER, &behaviour);
	scenario_finish(match);
	assert_int_equal(late->snapshots_loaded, 1);
	assert_int_equal(late->state, liar->state);
}

/* An input's filler counts up byte by byte, which ciphertext does not. */
static bool shows_an_input(struct bytes datagram)
{
	size_t run = 0;
	for (size_t i = 1; i < datagram.size && run < 16; i++)
		run = datagram.data[i] == (uint8_t)(datagram.data[i - 1] + 1) ? run + 1 : 0;
	return run == 16;
}

static void count_plaintext(struct world *world, const struct address *to, struct bytes datagram)
{
	(void)to;
	*(unsigned *)world->tapped += shows_an_input(datagram);
	for (const struct packet *packet = world->players[0]->up.first; packet;
	     packet = packet->next)
		*(unsigned *)world->tapped +=
			shows_an_input((struct bytes){packet->data, packet->size});
}

static unsigned plaintext_seen(struct world *world, bool encrypt)
{
	struct room_settings settings = room_settings_default();
	settings.encrypt = encrypt;
	struct behaviour behaviour = {.inputs_per_tick = 1, .input_bytes = 48};
	unsigned seen = 0;
	struct match *match = scenario_match(world, &settings, 2, &behaviour);
	world->tap = count_plaintext;
	world->tapped = &seen;
	world_run(world, SECONDS(5));
	scenario_finish(match);
	world->tap = NULL;
	assert_true(match->entry_counts[ENTRY_INPUT] > 100);
	return seen;
}

static void only_an_encrypted_room_hides_inputs(void **state)
{
	assert_int_equal(plaintext_seen(*state, true), 0);
	assert_true(plaintext_seen(*state, false) > 100);
}

static bool holds_the_current_key(const struct player *player)
{
	const struct relay_connection *connection = &player->client->connection;
	for (unsigned i = 0; i < connection->key_count; i++)
		if (connection->record_keys[i].label ==
		    match_room(player->match)->record_keys.label)
			return true;
	return false;
}

static void every_departure_changes_the_key_and_delays_no_frame(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.grace_ms = 1000;
	struct match *match = scenario_match(world, &settings, 5, &REFERENCE_BEHAVIOUR);
	scenario_late_joiner(match, "eve", ROLE_SPECTATOR, &IDLE_BEHAVIOUR);
	uint64_t longest_us;
	scenario_watch_delay(world->players[0], &longest_us);

	for (uint16_t leaver = 1; leaver <= 5; leaver++) {
		struct player *player = world->players[leaver];
		world_run(world, SECONDS(1));
		assert_true(holds_the_current_key(player));
		if (leaver == 1)
			match_command(match, IPC_KICK, leaver);
		else if (leaver == 2)
			match_add_seat(match, "substitute", ROLE_PLAYER, leaver);
		else if (leaver == 3)
			player_cut_off(player, SECONDS(100));
		else
			player_leave(player);
		world_run(world, SECONDS(7));
		assert_false(holds_the_current_key(player));
		assert_true(holds_the_current_key(world->players[0]));
	}
	assert_int_equal(longest_us, CLEAN_LINK.delay_us);
}

static void a_lost_key_comes_again_with_its_frame(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	struct player *stays = world->players[0];
	stays->up.impairment.delay_us = MS(500);
	world_run(world, SECONDS(1));
	uint64_t longest_us;
	scenario_watch_delay(stays, &longest_us);
	stays->down.down_until_us = match_room(match)->timers[TIMER_TICK] + 1;
	match_command(match, IPC_KICK, 1);
	world_run(world, SECONDS(2));
	assert_in_range(longest_us, 0, CLEAN_LINK.delay_us + US_PER_S / settings.tick_hz + 1);
}

static void a_late_joiner_waits_for_none_of_a_hundred_old_keys(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 1, &REFERENCE_BEHAVIOUR);
	for (unsigned round = 0; round < 100; round++) {
		struct player *guest =
			scenario_late_joiner(match, "eve", ROLE_SPECTATOR, &IDLE_BEHAVIOUR);
		RUN_UNTIL(world, player_info(guest).state == TICKRELAY_LIVE,
			  10 * (uint64_t)CLEAN_LINK.delay_us);
		assert_int_equal(guest->client->connection.key_count, round + 1);
		player_leave(guest);
		RUN_UNTIL(world, guest->closed, SECONDS(1));
		world_run(world, MS(100));
	}
}

static void a_change_to_any_byte_is_noticed_at_either_end(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	struct player *player = world->players[0];
	world_run(world, SECONDS(1));

	RUN_UNTIL(world, player->up.first, SECONDS(1));
	struct packet *packet = player->up.first;
	uint64_t inputs = world->counters.inputs, dropped = 0;
	for (size_t i = 0; i < packet->size; i++) {
		packet->data[i] ^= 0x10;
		world_inject(world, packet->client, (struct bytes){packet->data, packet->size});
		packet->data[i] ^= 0x10;
		world_inject(world, packet->client, (struct bytes){packet->data, i});
	}
	for (unsigned reason = 0; reason < DROP_COUNT; reason++)
		dropped += world->counters.drops[reason];
	assert_int_equal(dropped, 2 * packet->size);
	assert_int_equal(world->counters.inputs, inputs);

	RUN_UNTIL(world, player->down.first, SECONDS(1));
	packet = player->down.first;
	uint32_t received = player->client->connection.link.received;
	for (size_t i = 0; i < packet->size; i++) {
		packet->data[i] ^= 0x10;
		tickrelay_receive(player->client, packet->data, packet->size, player_clock(player));
		packet->data[i] ^= 0x10;
		tickrelay_receive(player->client, packet->data, i, player_clock(player));
	}
	assert_int_equal(player->client->connection.link.received, received);
}

/* A copy of FRAMES without its first `count` records. Its tag is still good. */
static struct bytes without_leading_records(const struct packet *packet, unsigned count,
					    uint8_t copy[DATAGRAM_BYTES_MAX])
{
	struct reader reader = reader_of(packet->data, packet->size);
	struct frames_head head;
	read_into(&reader, &head, sizeof head);
	for (struct record record; count-- && record_read(&reader, &record);)
		record_chain(head.anchor, head.anchor, record.whole);
	struct writer writer = writer_of(copy, DATAGRAM_BYTES_MAX);
	write_bytes(&writer, &head, sizeof head);
	write_bytes(&writer, reader.at, reader_left(&reader));
	return writer_bytes(&writer);
}

/* Shortened copies of each datagram get to the client first. */
static void race_with_shortened_copies(struct player *player)
{
	uint8_t copy[DATAGRAM_BYTES_MAX];
	for (const struct packet *packet = player->down.first; packet; packet = packet->next) {
		for (unsigned count = 1; count <= 3 && packet->data[0] == DATAGRAM_FRAMES;
		     count++) {
			struct bytes forged = without_leading_records(packet, count, copy);
			tickrelay_receive(player->client, forged.data, forged.size,
					  player_clock(player));
		}
	}
}

static void records_that_were_renumbered_on_the_path_are_never_used(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	/* Frames of several records, some of which share a datagram. */
	struct behaviour behaviour = {.inputs_per_tick = 1, .input_bytes = 230};
	struct match *match = scenario_match(world, &settings, 5, &behaviour);
	struct player *victim = world->players[0];
	victim->tamper = race_with_shortened_copies;
	for (unsigned second = 0; second < 20; second++) {
		for (unsigned i = 0; i < 5; i++)
			world->players[i]->behaviour.input_bytes = second % 2 ? 16 : 230;
		victim->down.impairment.loss = second < 10 ? 0 : 0.3;
		world_run(world, SECONDS(1));
		assert_in_range(match->frames_sealed - victim->next_frame, 0, second < 10 ? 1 : 8);
	}
	scenario_finish(match);
	assert_int_equal(victim->state, world->players[1]->state);
}

static void a_replayed_join_does_not_displace_a_newer_connection(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	scenario_match(world, &settings, 1, &REFERENCE_BEHAVIOUR);
	struct player *player = world->players[0];
	uint8_t old_join[HANDSHAKE_BYTES_MAX];
	struct bytes datagram = {old_join,
				 join_write(old_join, &player->client->primary.handshake)};
	struct address old_address = player->address;
	player_restart(player, true);
	world_run(world, SECONDS(1));
	world_inject(world, old_address, datagram);
	assert_int_equal(world->counters.joins, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(the_minority_is_named_its_log_collected_and_it_reloads),
		SCENARIO(two_desyncs_each_get_their_own_first_frame),
		SCENARIO(a_tie_is_reported_once_as_a_tie),
		SCENARIO(an_authority_overrules_a_majority),
		SCENARIO(a_donor_whose_bytes_differ_from_its_vote_is_passed_over),
		SCENARIO(only_an_encrypted_room_hides_inputs),
		SCENARIO(every_departure_changes_the_key_and_delays_no_frame),
		SCENARIO(a_lost_key_comes_again_with_its_frame),
		SCENARIO(a_late_joiner_waits_for_none_of_a_hundred_old_keys),
		SCENARIO(a_change_to_any_byte_is_noticed_at_either_end),
		SCENARIO(records_that_were_renumbered_on_the_path_are_never_used),
		SCENARIO(a_replayed_join_does_not_displace_a_newer_connection),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
