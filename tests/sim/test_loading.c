/* The ready barrier: games that load after they have joined. */
#include <stdio.h>

#include "tests/sim/scenario.h"

struct shown {
	unsigned events, seats;
	size_t metadata_bytes;
	uint8_t presence[ACTORS_MAX];
	char last_name[NAME_BYTES_MAX + 1];
};

static void note_roster(struct player *player, const tickrelay_event *event)
{
	struct shown *shown = player->game;
	if (event->type != TICKRELAY_EVENT_ROSTER)
		return;
	*shown = (struct shown){.events = shown->events + 1};
	memcpy(shown->presence, event->data.data, event->data.size);
	tickrelay_frame frame = event->frame;
	for (tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	     tickrelay_next_entry(&frame, &entry);) {
		shown->metadata_bytes += entry.data.size;
		shown->seats += entry.type == TICKRELAY_ENTRY_SEAT;
		if (entry.type == TICKRELAY_ENTRY_SEAT)
			snprintf(shown->last_name, sizeof shown->last_name, "%.*s",
				 (int)entry.name.size, entry.name.data);
	}
}

static struct player *add_loader(struct match *match, uint16_t seat, unsigned load_s,
				 struct shown *shown)
{
	struct behaviour behaviour = REFERENCE_BEHAVIOUR;
	behaviour.load_us = load_s * US_PER_S;
	struct player *player = player_add(match, seat, &behaviour, &CLEAN_LINK);
	player->game = shown;
	player->on_event = shown ? note_roster : NULL;
	return player;
}

static void the_start_waits_for_all_to_be_ready_who_see_each_other_meanwhile(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = match_create(world, &settings, 3, 10);
	struct shown shown = {0};
	add_loader(match, 0, 1, &shown);
	add_loader(match, 1, 40, NULL);
	world_run(world, SECONDS(2));
	assert_int_equal(shown.metadata_bytes, 4 * 10);
	assert_memory_equal(shown.presence,
			    ((uint8_t[]){TICKRELAY_READY, TICKRELAY_LOADING, TICKRELAY_ABSENT}), 3);

	add_loader(match, match_add_seat(match, "cy", ROLE_PLAYER, 2), 0, NULL);
	match_add_seat(match, "sam", ROLE_SPECTATOR, NO_SEAT);
	world_run(world, SECONDS(1));
	unsigned events = shown.events;
	world_run(world, SECONDS(36));
	assert_string_equal(shown.last_name, "cy");
	assert_true(shown.seats == 3 && shown.presence[2] == TICKRELAY_READY &&
		    shown.events == events);
	assert_int_equal(match->frames_sealed, 0);
	RUN_UNTIL(world, match->frames_sealed, MS(1300));
}

static void the_largest_roster_comes_whole_over_a_lossy_link(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = match_create(world, &settings, PLAYERS_MAX, METADATA_BYTES_MAX);
	struct shown shown = {0};
	add_loader(match, 0, 50, &shown)->down.impairment.loss = 0.1;
	RUN_UNTIL(world, shown.events, SECONDS(20));
	assert_int_equal(shown.metadata_bytes, (1 + PLAYERS_MAX) * METADATA_BYTES_MAX);
}

static void a_loader_that_blocks_is_waited_for_but_only_so_long(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.load_timeout_ms = 20000;
	struct match *match = match_create(world, &settings, 2, 0);
	struct shown shown = {0};
	add_loader(match, 0, 1, &shown);
	struct player *slow = add_loader(match, 1, 25, NULL);
	world_run(world, SECONDS(1));
	slow->asleep_until_us = world->now_us + SECONDS(10);
	world_run(world, SECONDS(9));
	assert_int_equal(shown.presence[1], TICKRELAY_AWAY);
	world_run(world, SECONDS(10));
	assert_int_equal(match->frames_sealed, 0);
	world_run(world, SECONDS(4));
	assert_true(match->frames_sealed > 50 && !slow->next_frame);
	RUN_UNTIL(world, slow->next_frame > 70, SECONDS(2));
}

static void a_latecomer_holds_no_frame_until_it_is_ready(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.wait_ms = 5000;
	struct match *match = scenario_match(world, &settings, 1, &REFERENCE_BEHAVIOUR);
	struct shown shown = {0};
	struct player *late =
		add_loader(match, match_add_seat(match, "late", ROLE_PLAYER, NO_SEAT), 10, &shown);
	player_stop_inputs(late);
	world_run(world, SECONDS(9));
	assert_true(shown.seats == 2 && match->frames_sealed > 100);
	assert_true(world->players[0]->longest_stall_us < MS(300));
	world_run(world, SECONDS(3));
	assert_int_equal(world->players[0]->last_waited_for, late->seat);
}

static void the_wait_outlasts_a_drain_and_a_crash(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct match *match = match_create(world, &settings, 2, 0);
	struct fleet *fleet = fleet_start(match, 3);
	add_loader(match, 0, 0, NULL);
	struct player *slow = add_loader(match, 1, 15, NULL);
	world_run(world, SECONDS(2));
	slow->asleep_until_us = world->now_us + SECONDS(10);
	fleet_drain(fleet, node_after(match->owner, 1));
	world_run(world, SECONDS(3));
	node_crash(match->owner);
	world_run(world, SECONDS(9));
	assert_true(player_info(slow).epoch == 3 && !match->frames_sealed);
	RUN_UNTIL(world, slow->next_frame, SECONDS(3));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(the_start_waits_for_all_to_be_ready_who_see_each_other_meanwhile),
		SCENARIO(the_largest_roster_comes_whole_over_a_lossy_link),
		SCENARIO(a_loader_that_blocks_is_waited_for_but_only_so_long),
		SCENARIO(a_latecomer_holds_no_frame_until_it_is_ready),
		SCENARIO(the_wait_outlasts_a_drain_and_a_crash),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
