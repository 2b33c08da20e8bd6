#include "game.h"

#include <string.h>

#include "terminal.h"

enum { SOUND_OF_A_HIT };

static size_t save(void *context, uint8_t *state, size_t capacity)
{
	struct game *game = context;
	memcpy(state, &game->duel, capacity);
	return sizeof game->duel;
}

static bool load(void *context, const uint8_t *state, size_t size)
{
	struct game *game = context;
	memcpy(&game->duel, state, size);
	return size == sizeof game->duel && duel_is_valid(&game->duel);
}

static void step(void *context, const tickrelay_step *step)
{
	struct game *game = context;
	uint8_t keys[2] = {0};
	for (size_t i = 0; i < step->input_count; i++)
		if (step->inputs[i].seat < 2)
			keys[step->inputs[i].seat] = step->inputs[i].data[0];
	if (duel_advance(&game->duel, keys) &&
	    tickrelay_session_once(step->session, SOUND_OF_A_HIT))
		game->beeps++;
}

/* It closes in, and lunges on a whim. */
static uint8_t bot_keys(const struct duel *duel, uint32_t frame, uint16_t seat)
{
	bool has_whim = tickrelay_hash_int32(TICKRELAY_HASH_START + seat, (int32_t)frame) % 7 == 0;
	if (duel->fencers[1].position - duel->fencers[0].position <= REACH && has_whim)
		return KEY_LUNGE;
	return seat ? KEY_LEFT : KEY_RIGHT;
}

static void input(void *context, uint32_t frame, uint16_t seat, uint8_t *keys)
{
	struct game *game = context;
	*keys = game->is_bot ? bot_keys(&game->duel, frame, seat) : terminal_read_keys();
}

tickrelay_game game_calls(struct game *game)
{
	return (tickrelay_game){
		.size = sizeof(tickrelay_game),
		.input_bytes = 1,
		.state_bytes_max = sizeof game->duel,
		.context = game,
		.save = save,
		.load = load,
		.step = step,
		.input = input,
	};
}
