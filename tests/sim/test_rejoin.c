/* Roaming, resuming, catching up, snapshots and spectators. */
#include "tests/sim/scenario.h"

enum { PERIOD_US = US_PER_S / 15 };

struct third_party {
	struct address address;
	size_t bytes;
};

static void count_bytes_to_third_party(struct world *world, const struct address *to,
				       struct bytes datagram)
{
	struct third_party *third_party = world->tapped;
	if (!memcmp(to, &third_party->address, sizeof *to))
		third_party->bytes += datagram.size;
}

static void a_new_address_costs_a_round_trip_and_no_frame(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	struct player *player = world->players[0];
	uint64_t longest_us;
	scenario_watch_delay(player, &longest_us);
	for (unsigned move = 0; move < 20; move++) {
		world_run(world, MS(1013));
		player_change_address(player);
	}
	scenario_finish(match);
	assert_int_equal(match->seats[0].quality.roams, 20);
	assert_int_equal(match->seats[0].quality.reconnects, 0);
	assert_int_equal(player->session->logged, player->session->sent);
	/* A frame on its way to the old address waits for the next uplink, the probe, and its
	 * repeat. */
	assert_in_range(longest_us, 0, PERIOD_US + 5 * CLEAN_LINK.delay_us);
}

static void a_copied_datagram_from_elsewhere_moves_nothing(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	scenario_match(world, &settings, 1, &REFERENCE_BEHAVIOUR);
	struct player *player = world->players[0];
	struct third_party third_party = {
		address_from_ipv4((const uint8_t[]){198, 51, 100, 200}, 9), 0};
	world->tap = count_bytes_to_third_party;
	world->tapped = &third_party;

	size_t copied = 0;
	uint64_t longest_us;
	scenario_watch_delay(player, &longest_us);
	for (unsigned i = 0; i < 30; i++) {
		RUN_UNTIL(world, player->up.first, SECONDS(1));
		world_inject(world, third_party.address,
			     (struct bytes){player->up.first->data, player->up.first->size});
		copied += player->up.first->size;
		world_run(world, MS(35));
	}
	assert_in_range(third_party.bytes, 1, copied);
	assert_int_equal(world->counters.roams, 0);
	assert_int_equal(world->counters.drops[DROP_REPLAYED], 30);
	assert_int_equal(longest_us, CLEAN_LINK.delay_us);
}

static void a_suspended_app_resumes_within_the_grace_time_only(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 3, &REFERENCE_BEHAVIOUR);
	struct player *brief = world->players[1], *long_gone = world->players[2];
	brief->asleep_until_us = world->now_us + SECONDS(115);
	long_gone->asleep_until_us = world->now_us + SECONDS(130);
	world_run(world, SECONDS(131));
	assert_int_equal(long_gone->reason, TICKRELAY_REASON_TIMED_OUT);
	scenario_finish(match);
	assert_int_equal(brief->state, world->players[0]->state);
	assert_int_equal(brief->session->logged, brief->session->sent);
	assert_int_equal(match->seats[1].quality.reconnects, 1);
	assert_int_equal(match->entry_counts[ENTRY_AWAY], 2);
}

static void quality_counts_loss_each_way_and_stalls(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	world->players[0]->up.impairment.loss = 0.05;
	world->players[0]->down.impairment.loss = 0.15;
	for (unsigned outage = 0; outage < 3; outage++) {
		player_cut_off(world->players[1], MS(900));
		world_run(world, SECONDS(40));
	}
	scenario_finish(match);
	const struct seat_quality *lossy = &match->seats[0].quality;
	assert_in_range(100 * lossy->lost_up / lossy->packets_up, 3, 6);
	assert_in_range(100 * lossy->lost_down / lossy->packets_down, 13, 16);
	assert_int_equal(match->seats[1].quality.stalls, 3);
}

static void a_relay_that_was_starved_recovers_at_once_on_lossy_links(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	scenario_match(world, &settings, 10, &REFERENCE_BEHAVIOUR);
	for (unsigned i = 0; i < 10; i++)
		world->players[i]->up.impairment.loss = world->players[i]->down.impairment.loss =
			0.2;
	for (unsigned hiccup = 0; hiccup < 100; hiccup++) {
		world->starved_until_us = world->now_us + SECONDS(1);
		world_run(world, SECONDS(4));
	}
	/* At this loss, one recovery in some thousands takes over a second by chance. */
	unsigned slow = 0;
	for (unsigned i = 0; i < 10; i++) {
		assert_in_range(world->players[i]->longest_stall_us, SECONDS(1), MS(2500));
		slow += world->players[i]->longest_stall_us > SECONDS(2);
	}
	assert_in_range(slow, 0, 1);
}

static void a_client_keeps_to_the_address_that_answered(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = match_create(world, &settings, 8, 0);
	for (uint16_t seat = 0; seat < 8; seat++) {
		struct player *player =
			player_add(match, seat, &REFERENCE_BEHAVIOUR,
				   &(struct impairment){.delay_us = 40000 * (seat + 1U)});
		struct ticket ticket;
		ticket_decode(&ticket, player->ticket);
		ticket.nodes[1] = ticket.nodes[0];
		ticket.nodes[seat % 2] = node_addresses_of(&world->nodes[1]).addresses[0];
		ticket.node_count = 2;
		ticket_encode(&ticket, player->ticket);
		player_restart(player, false);
	}
	world_run(world, SECONDS(10));
	assert_int_equal(world->counters.joins, 8);
	assert_int_equal(world->counters.players, 8);
}

/* The time from a client's creation until it is live, over the time the link needs for the log. */
static double catch_up(struct match *match, const char *name, struct impairment link)
{
	struct world *world = match->world;
	uint16_t seat = match_add_seat(match, name, ROLE_SPECTATOR, NO_SEAT);
	struct player *player = player_add(match, seat, &REFERENCE_BEHAVIOUR, &link);
	uint64_t start_us = world->now_us;
	float progress = 0;
	while (player_info(player).state != TICKRELAY_LIVE) {
		CHECK(world, player_info(player).progress >= progress - 0.01 &&
				     world->now_us < start_us + SECONDS(60));
		progress = player_info(player).progress;
		world_run(world, MS(1));
	}
	assert_true(progress > 0.75);
	double needed_s = (double)match->log_bytes * 8 / (link.kbps * 1000.0);
	double taken_s = (double)(world->now_us - start_us) / US_PER_S;
	print_message(
		"# %s: %.2f MB in %.2f s, %.2f times the link's %.2f s; %.2f times the bytes\n",
		name, (double)match->log_bytes / 1e6, taken_s, taken_s / needed_s, needed_s,
		(double)player->down.bytes / (double)match->log_bytes);
	return taken_s / needed_s;
}

static void twenty_minutes_are_caught_up_at_the_speed_of_the_link(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = scenario_match(world, &settings, 10, &REFERENCE_BEHAVIOUR);
	world_run(world, SECONDS(20 * 60));
	uint64_t longest_us;
	scenario_watch_delay(world->players[0], &longest_us);

	struct impairment link = {.delay_us = 30000, .kbps = 20000, .queue_us = 100000};
	assert_true(catch_up(match, "20 Mbit/s", link) <= 1.3);
	link.loss = 0.05;
	assert_true(catch_up(match, "20 Mbit/s with 5% loss", link) <= 1.8);
	link = (struct impairment){.delay_us = 30000, .kbps = 4000, .queue_us = 1000000};
	assert_true(catch_up(match, "4 Mbit/s with a deep queue", link) <= 1.3);
	assert_int_equal(longest_us, CLEAN_LINK.delay_us);
}

static struct room_settings drop_in_settings(void)
{
	struct room_settings settings = room_settings_default();
	settings.history_kb = 32;
	settings.snapshot_kb = 16;
	return settings;
}

static void a_drop_in_room_runs_on_in_a_small_history(void **state)
{
	struct world *world = *state;
	struct room_settings settings = drop_in_settings();
	settings.spare_seats = 1;
	struct behaviour behaviour = REFERENCE_BEHAVIOUR;
	behaviour.snapshot_bytes = 10000;
	struct match *match = scenario_match(world, &settings, 4, &behaviour);
	uint64_t free_kb = world->counters.history_kb_free;
	for (unsigned round = 0; round < 60; round++) {
		world_run(world, SECONDS(57));
		char name[] = {'v', (char)('0' + round), '\0'};
		struct player *guest = scenario_late_joiner(match, name, ROLE_PLAYER, &behaviour);
		RUN_UNTIL(world, guest->session->sent > 20, SECONDS(3));
		assert_int_equal(guest->snapshots_loaded, 1);
		assert_int_equal(guest->state, world->players[0]->state);
		player_leave(guest);
	}
	assert_int_equal(world->counters.history_kb_free, free_kb);
}

static void with_a_full_disk_a_room_plays_on_and_refuses_what_is_gone(void **state)
{
	struct world *world = *state;
	struct room_settings settings = drop_in_settings();
	settings.snapshot_kb = 0;
	world->disk_is_full = true;
	struct match *match = scenario_match(world, &settings, 4, &REFERENCE_BEHAVIOUR);
	world_run(world, SECONDS(60));
	struct player *late =
		scenario_late_joiner(match, "late", ROLE_PLAYER, &REFERENCE_BEHAVIOUR);
	player_restart(world->players[1], true);
	world->players[2]->next_frame += 1000;
	world->players[2]->fingerprint = 0;
	player_restart(world->players[2], true);
	scenario_finish(match);
	assert_int_equal(late->reason, TICKRELAY_REASON_HISTORY_GONE);
	assert_int_equal(world->players[2]->reason, TICKRELAY_REASON_NO_SUCH_FRAME);
	assert_int_equal(world->players[1]->state, world->players[0]->state);
}

static void the_largest_snapshot_goes_up_and_down_lossy_encrypted_links(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.snapshot_kb = SNAPSHOT_BYTES_MAX / 1024;
	settings.encrypt = 1;
	struct behaviour behaviour = REFERENCE_BEHAVIOUR;
	behaviour.snapshot_bytes = SNAPSHOT_BYTES_MAX;
	struct impairment link = {
		.delay_us = 30000, .loss = 0.1, .kbps = 10000, .queue_us = 200000};
	struct match *match = match_create(world, &settings, 2, 0);
	struct player *first = player_add(match, 0, &behaviour, &link);
	player_add(match, 1, &behaviour, &link);
	RUN_UNTIL(world, world->counters.snapshots_kept, SECONDS(30 + 10));
	assert_in_range(first->longest_stall_us, 0, MS(300));

	struct player *late = scenario_late_joiner(match, "late", ROLE_PLAYER, &behaviour);
	late->up.impairment = late->down.impairment = link;
	RUN_UNTIL(world, player_info(late).state == TICKRELAY_LIVE, SECONDS(8));
	scenario_finish(match);
	assert_int_equal(late->snapshots_loaded, 1);
	assert_int_equal(late->state, first->state);
}

static void note_min_delay(struct player *player, tickrelay_frame frame)
{
	uint64_t *min_us = player->observations;
	*min_us = min(*min_us,
		      player->match->world->now_us - player->match->frames[frame.number].sealed_us);
}

static void spectators_are_kept_behind_by_every_route(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.spectator_delay_ms = 10000;
	settings.snapshot_kb = 1;
	settings.snapshot_interval_ms = 3000;
	struct match *match = scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	struct player *early =
		scenario_late_joiner(match, "early", ROLE_SPECTATOR, &REFERENCE_BEHAVIOUR);
	uint64_t min_us = NEVER;
	early->observe = note_min_delay;
	early->observations = &min_us;
	world_run(world, SECONDS(20));
	assert_int_equal(tickrelay_send_input(early->client, "x", 1), TICKRELAY_NOT_ALLOWED);

	struct player *late =
		scenario_late_joiner(match, "late", ROLE_SPECTATOR, &REFERENCE_BEHAVIOUR);
	RUN_UNTIL(world, late->snapshots_loaded, SECONDS(11));
	assert_true(world->now_us >= match->frames[late->next_frame - 1].sealed_us + SECONDS(10));

	/* Asking to resume from the live edge gives nothing sooner. */
	early->next_frame = match->frames_sealed - 1;
	player_restart(early, true);
	scenario_finish(match);
	assert_in_range(min_us, SECONDS(10), SECONDS(10) + 3 * PERIOD_US);
	assert_true(early->saw_end);
	assert_int_equal(late->state, world->players[0]->state);
	assert_int_equal(match->entry_counts[ENTRY_SEAT], 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_new_address_costs_a_round_trip_and_no_frame),
		SCENARIO(a_copied_datagram_from_elsewhere_moves_nothing),
		SCENARIO(a_suspended_app_resumes_within_the_grace_time_only),
		SCENARIO(quality_counts_loss_each_way_and_stalls),
		SCENARIO(a_relay_that_was_starved_recovers_at_once_on_lossy_links),
		SCENARIO(a_client_keeps_to_the_address_that_answered),
		SCENARIO(twenty_minutes_are_caught_up_at_the_speed_of_the_link),
		SCENARIO(a_drop_in_room_runs_on_in_a_small_history),
		SCENARIO(with_a_full_disk_a_room_plays_on_and_refuses_what_is_gone),
		SCENARIO(the_largest_snapshot_goes_up_and_down_lossy_encrypted_links),
		SCENARIO(spectators_are_kept_behind_by_every_route),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
