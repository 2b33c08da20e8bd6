/* Rooms that move while some who hold a ticket lie, dawdle or repeat themselves. */
#include <stdlib.h>

#include "client/client.h"
#include "rooms/results.h"
#include "rooms/room.h"
#include "tests/sim/stage.h"

static void scribble(struct player *player)
{
	const struct history *history = &player->client->evidence.history;
	uint64_t *random = &player->match->world->random;
	for (uint32_t i = 0; i < history->count; i++) {
		struct segment *segment = &history->segments[i];
		segment->records[random_next(random) % segment->size] =
			(uint8_t)random_next(random);
	}
}

static void scribbled_history_is_refused_and_a_delayed_spectator_stays_behind(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.spectator_delay_ms = 60000;
	struct fleet *fleet = stage_fleet(world, &settings, 6);
	struct player *spectator =
		stage_latecomer(fleet->match, "fan", ROLE_SPECTATOR, &REFERENCE_BEHAVIOUR);
	world_run(world, SECONDS(150));
	for (unsigned i = 0; i < 5; i++)
		world->players[i]->tamper = scribble;
	node_crash(fleet->match->owner);
	for (unsigned step = 0; step < 300; step++) {
		world_run(world, MS(100));
		assert_true(spectator->next_frame + 55 * settings.tick_hz <
			    world->players[5]->next_frame);
	}
	assert_in_range(world->counters.evidence_rejected, 5, 10);
	assert_int_equal(match_room(fleet->match)->log.oldest_record, 0);
	assert_int_equal(player_info(spectator).epoch, 2);
	assert_int_equal(world->counters.forks, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(scribbled_history_is_refused_and_a_delayed_spectator_stays_behind),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
