/* A simulated player's game on a session. Its state is a digest of all its steps so far. */
#pragma once

#include "tests/sim/world.h"

struct session_game {
	struct player *player;
	tickrelay_session *session;
	tickrelay_session_info info; /* after the last update */
	uint64_t state;
	uint8_t input[SESSION_INPUT_BYTES];
	uint32_t input_until_frame, next_input_frame;
	unsigned inputs, input_frames_skipped, steps, saves;
	/* Called before the game's own step. */
	void (*on_step)(struct session_game *game, const tickrelay_step *step);
	void *observations;
};

/* For the player's new client. */
void session_game_start(struct player *player);
void session_game_update(struct session_game *game);
void session_game_stop_inputs(struct session_game *game);
void session_game_free(struct session_game *game);

/* Random settings for its session. */
void session_game_pick_behaviour(struct world *world, struct behaviour *behaviour);

/* The same rules, as the log is read. A step gives the state after its frame. */
void plain_game_take_entry(struct plain_game *game, const struct entry *entry);
uint64_t plain_game_step(struct match *match, uint32_t frame);
