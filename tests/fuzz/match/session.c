/* A game on a session, which must bear any log, previews and snapshots. */
#include "tests/fuzz/match/match.h"

enum { INPUT_BYTES = 3, STATE_BYTES_MAX = 4096, MAX_PREDICTION = 6 };

static size_t save(void *context, uint8_t *state, size_t capacity)
{
	struct player *player = context;
	REQUIRE(capacity == STATE_BYTES_MAX);
	memcpy(state, &player->state, sizeof player->state);
	return sizeof player->state;
}

static bool load(void *context, const uint8_t *state, size_t size)
{
	struct player *player = context;
	struct reader reader = reader_of(state, size);
	REQUIRE(size <= STATE_BYTES_MAX);
	player->state = read_u64(&reader);
	return !reader.failed;
}

static void step(void *context, const tickrelay_step *step)
{
	struct player *player = context;
	for (size_t i = 0; i < step->input_count; i++) {
		REQUIRE(!i || step->inputs[i - 1].seat < step->inputs[i].seat);
		player->state =
			tickrelay_hash_bytes(player->state, step->inputs[i].data, INPUT_BYTES);
	}
	tickrelay_session_once(step->session, (uint32_t)player->state % 4);
}

static void input(void *context, uint32_t frame, uint16_t seat, uint8_t *bytes)
{
	(void)context;
	memset(bytes, (uint8_t)(frame / 2 + seat), INPUT_BYTES);
}

void session_start(struct player *player)
{
	tickrelay_game game = {sizeof game, INPUT_BYTES, STATE_BYTES_MAX, player, save,
			       load,        step,        .input = input};
	tickrelay_session_options options = {sizeof options, .input_delay = player->seat % 2,
					     .max_prediction = MAX_PREDICTION};
	player->state = 0;
	REQUIRE(!tickrelay_session_new(&player->session, player->client, &game, &options));
}

void session_update(struct player *player)
{
	tickrelay_session_info info = TICKRELAY_INIT(tickrelay_session_info);
	tickrelay_status status = tickrelay_session_update(player->session, player->match->now_us);
	tickrelay_session_get_info(player->session, &info);
	REQUIRE(info.frames - info.confirmed_frames <= MAX_PREDICTION);
	REQUIRE(info.fraction >= 0 && info.fraction <= 1);
	if (status) {
		tickrelay_session_free(player->session);
		player->session = NULL;
		player->knows_next_frame = false;
	}
}
