/* A match on the real engine and the real client core, with a room's default settings. */
#include "tests/bench/link/trial.h"

struct watch {
	struct trial *trial;
	struct tick_count counts[SEATS];
};

static void observe_frame(struct player *player, tickrelay_frame frame)
{
	const struct match *match = player->match;
	trial_note_frame(player->observations, player->seat, frame,
			 match->frames[frame.number].sealed_us, match->world->now_us);
}

static void observe_datagram(struct world *world, const struct address *to, struct bytes datagram)
{
	struct watch *watch = world->tapped;
	trial_note_downlink(watch->trial, &watch->counts[to->ip[15]], world->counters.frames,
			    datagram.size);
}

static void note_uplinks_at(struct world *world, struct trial *trial, uint32_t frame, int sign)
{
	RUN_UNTIL(world, world->counters.frames > frame, SECONDS(MATCH_LIMIT_S));
	for (unsigned seat = 0; seat < SEATS; seat++)
		trial_note_uplink(trial, &world->players[seat]->up, sign);
}

void play_tickrelay(struct trial *trial, uint64_t seed)
{
	struct world *world = world_new(seed);
	struct watch watch = {.trial = trial};
	world->tap = observe_datagram;
	world->tapped = &watch;

	struct room_settings settings = room_settings_default();
	settings.tick_hz = TICK_HZ;
	struct match *match = match_create(world, &settings, SEATS, 0);
	struct behaviour behaviour = {.inputs_per_tick = 1, .input_bytes = INPUT_BYTES};
	for (unsigned seat = 0; seat < SEATS; seat++) {
		struct player *player = player_add(match, seat, &behaviour, &trial->link);
		player->input_at_us = world->now_us + input_phase_us(seed, seat);
		player->observe = observe_frame;
		player->observations = trial;
	}

	note_uplinks_at(world, trial, FIRST_FRAME, -1);
	note_uplinks_at(world, trial, END_FRAME, 1);
	for (unsigned seat = 0; seat < SEATS; seat++)
		RUN_UNTIL(world, world->players[seat]->next_frame >= END_FRAME,
			  SECONDS(MATCH_LIMIT_S));
	world_free(world);
}
