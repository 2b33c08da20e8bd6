#include "tests/sim/session_game.h"

#include <stdio.h>
#include <stdlib.h>

#include "client/c/session/internal.h"

static struct world *world_of(const struct session_game *game)
{
	return game->player->match->world;
}

static uint64_t with_entry(uint64_t digest, unsigned type, uint16_t seat, struct bytes data)
{
	return digest_more(mix(digest + (type << 16 | seat)), data.data, data.size);
}

static uint64_t with_input(uint64_t state, unsigned seat, const uint8_t *input)
{
	return digest_more(mix(state + seat), input, SESSION_INPUT_BYTES);
}

void plain_game_take_entry(struct plain_game *game, const struct entry *entry)
{
	if (entry->kind == ENTRY_INPUT)
		memcpy(game->inputs[entry->seat], entry->data.data, SESSION_INPUT_BYTES);
	if (entry->kind == ENTRY_AWAY || entry->kind == ENTRY_LEFT)
		memset(game->inputs[entry->seat], 0, SESSION_INPUT_BYTES);
	if (entry->kind >= ENTRY_START && entry->kind <= ENTRY_END &&
	    entry->kind != ENTRY_INPUT_DROPPED)
		game->entries_digest = with_entry(game->entries_digest,
						  entry->kind - ENTRY_START + TICKRELAY_ENTRY_START,
						  entry->seat, entry->data);
}

uint64_t plain_game_step(struct match *match, uint32_t frame)
{
	struct plain_game *game = &match->plain_game;
	game->state = mix(game->state + frame) + game->entries_digest;
	game->entries_digest = 0;
	for (unsigned seat = 0; seat < ACTORS_MAX; seat++)
		if (match->present[seat])
			game->state = with_input(game->state, seat, game->inputs[seat]);
	log_check_state(match, frame, game->state);
	return game->state;
}

static size_t state_size(const struct session_game *game)
{
	return max(game->player->behaviour.snapshot_bytes, sizeof game->state);
}

static size_t save(void *context, uint8_t *state, size_t capacity)
{
	struct session_game *game = context;
	memset(state, (uint8_t)game->state, capacity);
	memcpy(state, &game->state, sizeof game->state);
	game->saves++;
	return capacity;
}

static bool load(void *context, const uint8_t *state, size_t size)
{
	struct session_game *game = context;
	memcpy(&game->state, state, sizeof game->state);
	return size == state_size(game);
}

static void step(void *context, const tickrelay_step *step)
{
	struct session_game *game = context;
	tickrelay_frame frame = step->frame;
	uint64_t digest = 0;
	if (game->on_step)
		game->on_step(game, step);
	for (tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	     tickrelay_next_entry(&frame, &entry);)
		digest = with_entry(digest, entry.type, entry.seat,
				    (struct bytes){entry.data.data, entry.data.size});
	game->state = mix(game->state + frame.number) + digest;
	for (size_t i = 0; i < step->input_count; i++)
		game->state = with_input(game->state, step->inputs[i].seat, step->inputs[i].data);
	game->steps++;
}

static void give_input(void *context, uint32_t frame, uint16_t seat, uint8_t *input)
{
	struct session_game *game = context;
	struct player *player = game->player;
	struct world *world = world_of(game);
	CHECK(world, frame >= game->next_input_frame && seat == player->seat);
	game->input_frames_skipped += game->inputs++ ? frame - game->next_input_frame : 0;
	game->next_input_frame = frame + 1;
	if (frame >= game->input_until_frame) {
		struct input_head head = {(uint16_t)(player->session - world->sessions), 0,
					  player->session->sent++, world->now_us};
		for (size_t i = 0; i < SESSION_INPUT_BYTES; i++)
			game->input[i] = (uint8_t)(head.count + i);
		memcpy(game->input, &head, sizeof head);
		game->input_until_frame =
			frame + (uint32_t)random_between(&world->random, 0,
							 player->behaviour.input_hold_frames);
	}
	memcpy(input, game->input, SESSION_INPUT_BYTES);
}

static void confirm(void *context, const tickrelay_frame *confirmed)
{
	struct session_game *game = context;
	struct player *player = game->player;
	tickrelay_frame frame = *confirmed;
	bool is_snapshot = false;
	player->saw_end = false;
	for (tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	     tickrelay_next_entry(&frame, &entry);) {
		is_snapshot |= entry.type == TICKRELAY_ENTRY_START && frame.number;
		player->saw_end |= entry.type == TICKRELAY_ENTRY_END;
	}
	CHECK(world_of(game), is_snapshot || !frame.number || frame.number == player->next_frame);
	player->snapshots_loaded += is_snapshot;
	player->next_frame = frame.number + 1;
	/* Asking makes the session save, which must not be what keeps it right. */
	if (!player->saw_end && !player->behaviour.reports_hashes)
		return;
	memcpy(&player->state, tickrelay_session_confirmed_state(game->session).data,
	       sizeof player->state);
	if (!player->corrupted)
		log_check_state(player->match, frame.number, player->state);
	if (player->saw_end)
		tickrelay_report_result(player->client, &player->state, sizeof player->state);
}

void session_game_start(struct player *player)
{
	struct session_game *game = player->session_game = calloc(1, sizeof *game);
	game->player = player;
	/* An input that stays the same is sent again, with the same count. */
	player->session->unaccountable = true;
	tickrelay_game calls = {sizeof calls,
				SESSION_INPUT_BYTES,
				state_size(game),
				game,
				save,
				load,
				step,
				player->behaviour.inputs_per_tick ? give_input : NULL,
				confirm};
	tickrelay_session_options options = {sizeof options, player->behaviour.input_delay,
					     .max_prediction = player->behaviour.max_prediction};
	CHECK(world_of(game),
	      !tickrelay_session_new(&game->session, player->client, &calls, &options));
	game->info.size = sizeof game->info;
}

void session_game_update(struct session_game *game)
{
	struct world *world = world_of(game);
	const tickrelay_session_info *info = &game->info;
	CHECK(world, !tickrelay_session_update(game->session, player_clock(game->player)));
	tickrelay_session_get_info(game->session, &game->info);
	CHECK(world,
	      info->frames - info->confirmed_frames <= game->player->behaviour.max_prediction);
	CHECK(world, info->fraction >= 0 && info->fraction <= 1);
	CHECK(world, !info->ended || game->state == game->player->state);
}

void session_game_stop_inputs(struct session_game *game)
{
	game->session->game.input = NULL;
}

void session_game_free(struct session_game *game)
{
	if (game)
		tickrelay_session_free(game->session);
	free(game);
}

void session_game_pick_behaviour(struct world *world, struct behaviour *behaviour)
{
	behaviour->input_delay = PICK(world, 0, 0, 1, 3, 12);
	behaviour->max_prediction = PICK(world, 0, 1, 4, 12, 12, TICKRELAY_PREDICTION_MAX);
	behaviour->input_hold_frames = PICK(world, 0, 5, 50);
	behaviour->reports_hashes = PICK(world, false, true, true);
	behaviour->stamps_arrivals = PICK(world, false, true);
	behaviour->load_us = PICK(world, 0, 0, 0, 100000, 1500000);
}
