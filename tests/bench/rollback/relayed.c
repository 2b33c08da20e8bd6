/* Two sessions on the real client and engine, in a room with previews. */
#include "tests/bench/rollback/trial.h"
#include "tests/sim/session_game.h"

struct watch {
	struct outcome *outcome;
	uint64_t newest_sent_us, frames_rolled_back;
};

static void note_step(struct session_game *game, const tickrelay_step *step)
{
	struct watch *watch = game->observations;
	struct input_head head;
	memcpy(&head, step->inputs[!game->player->seat].data, sizeof head);
	if (watch->newest_sent_us && head.sent_us > watch->newest_sent_us)
		histogram_add(&watch->outcome->delays,
			      (game->player->match->world->now_us - head.sent_us) /
				      DELAY_BUCKET_US);
	watch->newest_sent_us = max(watch->newest_sent_us, head.sent_us);
}

static void note_update(struct player *player)
{
	const struct session_game *game = player->session_game;
	struct watch *watch = game->observations;
	if (game->info.frames_rolled_back > watch->frames_rolled_back)
		histogram_add(&watch->outcome->depths[player->seat],
			      game->info.frames_rolled_back - watch->frames_rolled_back);
	watch->frames_rolled_back = game->info.frames_rolled_back;
}

void play_relayed(const struct trial *trial, struct outcome *outcome)
{
	struct world *world = world_new(trial->seed);
	struct room_settings settings = room_settings_default();
	struct behaviour behaviour = {.inputs_per_tick = 1,
				      .pump_interval_us = trial->pump_interval_us,
				      .stamps_arrivals = true,
				      .max_prediction = MAX_PREDICTION};
	settings.tick_hz = TICK_HZ;
	settings.previews = true;
	struct match *match = match_create(world, &settings, 2, 0);
	match->has_sessions = true;
	for (uint16_t seat = 0; seat < 2; seat++) {
		world_run(world, random_between(&world->random, 0, US_PER_S / TICK_HZ));
		player_add(match, seat, &behaviour,
			   &(struct impairment){trial->delay_us[seat], .loss = trial->loss});
	}
	world_run(world, SECONDS(WARM_UP_S));

	struct watch watches[2];
	uint64_t late_before = world->counters.inputs_late;
	for (unsigned seat = 0; seat < 2; seat++) {
		struct session_game *game = world->players[seat]->session_game;
		watches[seat] = (struct watch){outcome,
					       .frames_rolled_back = game->info.frames_rolled_back};
		game->observations = &watches[seat];
		game->on_step = note_step;
		world->players[seat]->act = note_update;
	}
	world_run(world, SECONDS(MEASURED_S));
	outcome->late_inputs += world->counters.inputs_late - late_before;
	CHECK(world, !world->counters.desyncs);
	world_free(world);
}
