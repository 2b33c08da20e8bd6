/*
 * The frames that the game has stepped: confirmed ones, and after them predicted ones. A state is
 * saved only if a prediction starts from it or somebody asks, so plain lockstep saves next to none.
 */
#include "client/c/session/internal.h"

static struct saved_state *slot_of(tickrelay_session *session, uint32_t number)
{
	return &session->states[number % session->ring_size];
}

static uint8_t *used_inputs(const tickrelay_session *session, uint32_t frame)
{
	return session->used_inputs +
	       (size_t)(frame % session->ring_size) * ACTORS_MAX * session->game.input_bytes;
}

void timeline_save_into(tickrelay_session *session, struct saved_state *state)
{
	const tickrelay_game *game = &session->game;
	state->size = session->failure
			      ? 0
			      : game->save(game->context, state->bytes, game->state_bytes_max);
	if (state->size > game->state_bytes_max) {
		state->size = 0;
		session->failure = TICKRELAY_TOO_LARGE;
	}
}

struct saved_state *timeline_state(tickrelay_session *session, uint32_t number)
{
	struct saved_state *state = slot_of(session, number);
	if (state->is_valid && state->number == number)
		return state;
	assert(number == session->info.frames);
	timeline_save_into(session, state);
	state->number = number;
	state->is_valid = true;
	return state;
}

static void load(tickrelay_session *session, uint32_t number, tickrelay_bytes state)
{
	const tickrelay_game *game = &session->game;
	if (!session->failure && !game->load(game->context, state.data, state.size))
		session->failure = TICKRELAY_INVALID;
	session->info.frames = number;
}

void timeline_restart(tickrelay_session *session, uint32_t number, tickrelay_bytes state)
{
	for (unsigned i = 0; i < session->ring_size; i++)
		session->states[i].is_valid = false;
	if (!session->failure && state.size > session->game.state_bytes_max)
		session->failure = TICKRELAY_TOO_LARGE;
	load(session, number, state);
	session->info.confirmed_frames = number;
	session->info.ended = false;
	session->effect_count = 0;
}

void timeline_roll_back(tickrelay_session *session, uint32_t number)
{
	tickrelay_session_info *info = &session->info;
	assert(number < info->frames);
	uint32_t depth = info->frames - number;
	const struct saved_state *state = timeline_state(session, number);
	info->rollbacks++;
	info->frames_rolled_back += depth;
	info->deepest_rollback = (uint32_t)max(info->deepest_rollback, depth);
	load(session, number, (tickrelay_bytes){state->bytes, state->size});
	effects_roll_back(session, number);
}

void timeline_step(tickrelay_session *session, bool confirmed, size_t entries_size)
{
	uint32_t frame = session->info.frames;
	tickrelay_step step = {sizeof step,
			       {frame, {session->entries, entries_size}},
			       session->step_inputs,
			       .session = session};
	for (unsigned seat = 0; seat < session->players.seat_end; seat++)
		if (bit_test(session->players.present, seat))
			session->step_inputs[step.input_count++] = (tickrelay_input){
				(uint16_t)seat, confirmed,
				used_inputs(session, frame) + seat * session->game.input_bytes};
	session->is_stepping = true;
	if (!session->failure)
		session->game.step(session->game.context, &step);
	session->is_stepping = false;
	slot_of(session, ++session->info.frames)->is_valid = false;
}

static bool was_stepped_with(const tickrelay_session *session, uint32_t frame,
			     const uint8_t *inputs)
{
	return !memcmp(used_inputs(session, frame), inputs, input_set_bytes(session));
}

void timeline_confirm(tickrelay_session *session, const tickrelay_frame *frame)
{
	tickrelay_session_info *info = &session->info;
	assert(frame->number == info->confirmed_frames);
	inputs_take_frame(session, frame->entries);
	if (frame->number < info->frames &&
	    (session->entries_size ||
	     !was_stepped_with(session, frame->number, session->players.inputs)))
		timeline_roll_back(session, frame->number);
	if (frame->number == info->frames) {
		memcpy(used_inputs(session, frame->number), session->players.inputs,
		       input_set_bytes(session));
		timeline_step(session, true, session->entries_size);
	}
	info->confirmed_frames++;
	if (session->game.confirm && !session->failure)
		session->game.confirm(session->game.context, frame);
}

static void predict(const tickrelay_session *session, uint32_t frame, uint8_t *inputs)
{
	bool is_first = frame == session->info.confirmed_frames;
	inputs_predict(session, frame,
		       is_first ? session->players.inputs : used_inputs(session, frame - 1),
		       inputs);
}

void timeline_predict(tickrelay_session *session, uint32_t frames)
{
	tickrelay_session_info *info = &session->info;
	assert(frames <= info->confirmed_frames + session->options.max_prediction);
	for (uint32_t frame = info->confirmed_frames; frame < info->frames; frame++) {
		predict(session, frame, session->spare_inputs);
		if (!was_stepped_with(session, frame, session->spare_inputs))
			timeline_roll_back(session, frame);
	}
	while (info->frames < frames) {
		timeline_state(session, info->frames);
		predict(session, info->frames, used_inputs(session, info->frames));
		timeline_step(session, false, 0);
	}
}
