/* Inputs that are passed on before their frames. */
#include "tests/sim/scenario.h"

struct previewed {
	unsigned count;
	uint32_t frames[1024]; /* by the input's count */
	uint64_t slowest_us;
	unsigned confirmed, misplaced;
};

static struct input_head head_of(tickrelay_bytes input)
{
	struct input_head head;
	memcpy(&head, input.data, sizeof head);
	return head;
}

static void note_event(struct player *player, const tickrelay_event *event)
{
	struct previewed *seen = player->game;
	if (event->type == TICKRELAY_EVENT_PREVIEW) {
		struct input_head head = head_of(event->data);
		assert_int_equal(event->seat, 0);
		assert_int_equal(seen->frames[head.count], 0);
		seen->frames[head.count] = event->frame.number;
		seen->slowest_us =
			max(seen->slowest_us, player->match->world->now_us - head.sent_us);
		seen->count++;
	}
	tickrelay_frame frame = event->frame;
	for (tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	     tickrelay_next_entry(&frame, &entry);) {
		uint32_t named = entry.type == TICKRELAY_ENTRY_INPUT
					 ? seen->frames[head_of(entry.data).count]
					 : 0;
		seen->confirmed += named == frame.number && named;
		seen->misplaced += named != frame.number && named;
	}
}

/* Seat 0 sends, and seat 1 watches. */
static struct match *start(struct world *world, bool previews, const struct behaviour *sender,
			   struct previewed *seen)
{
	struct room_settings settings = room_settings_default();
	settings.previews = previews;
	struct match *match = match_create(world, &settings, 2, 0);
	player_add(match, 0, sender, &CLEAN_LINK);
	struct player *watcher = player_add(match, 1, &IDLE_BEHAVIOUR, &CLEAN_LINK);
	watcher->game = seen;
	watcher->on_event = note_event;
	return match;
}

static void each_input_comes_once_at_once_and_with_its_frame(void **state)
{
	const struct behaviour senders[] = {
		REFERENCE_BEHAVIOUR,
		{.inputs_per_tick = 3, .input_bytes = 100, .input_lead = 4},
		{.inputs_per_tick = 1, .input_bytes = INPUT_BYTES_MAX, .input_lead = 2},
	};
	struct world *world = *state;
	for (unsigned i = 0; i < sizeof senders / sizeof *senders; i++) {
		struct previewed seen = {0};
		struct match *match = start(world, true, &senders[i], &seen);
		world_run(world, SECONDS(5));
		scenario_finish(match);
		assert_int_equal(seen.count, world->players[2 * (size_t)i]->session->sent);
		assert_int_equal(seen.confirmed, seen.count);
		assert_in_range(seen.slowest_us, 2 * CLEAN_LINK.delay_us,
				2 * CLEAN_LINK.delay_us + MS(1));
	}
}

static void a_lost_preview_comes_with_the_next(void **state)
{
	struct world *world = *state;
	struct previewed seen = {0};
	start(world, true,
	      &(struct behaviour){.inputs_per_tick = 1, .input_bytes = 16, .input_lead = 5}, &seen);
	world->players[1]->down.impairment.loss = 0.1;
	world_run(world, SECONDS(30));
	assert_true(seen.count >= world->players[0]->session->sent * 98 / 100);
	assert_int_equal(seen.misplaced, 0);
}

static void other_rooms_and_spectators_get_none(void **state)
{
	struct world *world = *state;
	struct previewed seen = {0}, watched = {0}, played = {0};
	start(world, false, &REFERENCE_BEHAVIOUR, &seen);
	world_run(world, SECONDS(3));
	assert_int_equal(seen.count + world->counters.previews, 0);

	struct match *match = start(world, true, &REFERENCE_BEHAVIOUR, &played);
	struct player *spectator =
		scenario_late_joiner(match, "sam", ROLE_SPECTATOR, &IDLE_BEHAVIOUR);
	spectator->game = &watched;
	spectator->on_event = note_event;
	world_run(world, SECONDS(3));
	assert_true(played.count && spectator->next_frame && !watched.count);
}

static void send_a_datagram_of_input(struct player *player)
{
	struct input_head head = {(uint16_t)(player->session - player->match->world->sessions), 0,
				  player->session->sent, player->match->world->now_us};
	player->session->sent += !tickrelay_send_input(player->client, &head, sizeof head);
}

static void a_flood_of_inputs_is_not_multiplied(void **state)
{
	struct world *world = *state;
	struct previewed seen = {0};
	start(world, true, &(struct behaviour){.pump_interval_us = 1000}, &seen);
	world->players[1]->on_event = NULL;
	world_run(world, SECONDS(1));
	world->players[0]->act = send_a_datagram_of_input;
	world_run(world, SECONDS(2));
	assert_true(world->counters.inputs > 1500);
	assert_in_range(world->counters.previews, 2 * 15, 4 * (2 * 15 + 3));
}

static void a_room_with_previews_seats_sixteen_players(void **state)
{
	struct room_settings settings = room_settings_default();
	settings.previews = true;
	struct match *match = match_create(*state, &settings, PREVIEW_PLAYERS_MAX, 0);
	assert_int_equal(match_add_seat(match, "late", ROLE_PLAYER, NO_SEAT), NO_SEAT);
	assert_int_not_equal(match_add_seat(match, "judge", ROLE_AUTHORITY, NO_SEAT), NO_SEAT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(each_input_comes_once_at_once_and_with_its_frame),
		SCENARIO(a_lost_preview_comes_with_the_next),
		SCENARIO(other_rooms_and_spectators_get_none),
		SCENARIO(a_flood_of_inputs_is_not_multiplied),
		SCENARIO(a_room_with_previews_seats_sixteen_players),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
