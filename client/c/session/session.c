/* A session's life. */
#include <stdlib.h>

#include "client/c/session/internal.h"

enum { CATCH_UP_FRAMES = 64 };

/* Takes as much of a public struct as the caller was built with. */
static void import_struct(void *full, size_t full_size, const void *given)
{
	size_t size;
	memcpy(&size, given, sizeof size);
	memcpy(full, given, min(size, full_size));
}

static bool is_valid(const tickrelay_session *session)
{
	const tickrelay_game *game = &session->game;
	const tickrelay_session_options *options = &session->options;
	const tickrelay_client *client = session->client;
	if (client && (client->has_session || client->options.resume || options->sync_test))
		return false;
	return game->save && game->load && game->step && game->input_bytes &&
	       game->state_bytes_max && options->input_delay <= TICKRELAY_INPUT_DELAY_MAX &&
	       options->max_prediction <= TICKRELAY_PREDICTION_MAX;
}

static tickrelay_status check(const tickrelay_session *session)
{
	if (!is_valid(session))
		return TICKRELAY_INVALID;
	if (session->client && session->client->frames_given)
		return TICKRELAY_NOT_ALLOWED;
	return session->game.input_bytes > TICKRELAY_INPUT_MAX ||
			       session->game.state_bytes_max > (size_t)TICKRELAY_STATE_MAX
		       ? TICKRELAY_TOO_LARGE
		       : TICKRELAY_OK;
}

/* Most of this is for seats that stay empty, and so is never touched. */
static bool allocate(tickrelay_session *session)
{
	size_t set_bytes = ACTORS_MAX * session->game.input_bytes;
	size_t state_bytes = session->game.state_bytes_max + set_bytes + ACTORS_MAX + 1;
	session->ring_size = (unsigned)max(session->options.max_prediction, 1) + 1;
	for (unsigned i = 0; i < session->ring_size; i++)
		if (!(session->states[i].bytes = malloc(state_bytes)))
			return false;
	session->first_state.bytes = malloc(state_bytes);
	session->spare_state.bytes = malloc(state_bytes);
	session->players.inputs = calloc(1, set_bytes);
	session->spare_inputs = calloc(1, set_bytes);
	session->used_inputs = calloc(session->ring_size, set_bytes);
	session->early_bytes = session->client ? calloc(EARLY_FRAMES, set_bytes) : NULL;
	session->local_frame = session->client ? NULL : malloc(FRAME_BYTES_MAX);
	return session->first_state.bytes && session->spare_state.bytes &&
	       session->players.inputs && session->spare_inputs && session->used_inputs &&
	       (session->early_bytes || session->local_frame);
}

static void release(tickrelay_session *session)
{
	for (unsigned i = 0; i < session->ring_size; i++)
		free(session->states[i].bytes);
	free(session->first_state.bytes);
	free(session->spare_state.bytes);
	free(session->players.inputs);
	free(session->spare_inputs);
	free(session->used_inputs);
	free(session->early_bytes);
	free(session->local_frame);
	free(session);
}

tickrelay_status tickrelay_session_new(tickrelay_session **created, tickrelay_client *client,
				       const tickrelay_game *game,
				       const tickrelay_session_options *options)
{
	*created = NULL;
	tickrelay_session *session = calloc(1, sizeof *session);
	if (!session)
		return TICKRELAY_NO_MEMORY;
	session->client = client;
	import_struct(&session->game, sizeof session->game, game);
	if (options)
		import_struct(&session->options, sizeof session->options, options);
	if (!session->options.catch_up_frames)
		session->options.catch_up_frames = CATCH_UP_FRAMES;

	if (!(session->failure = check(session)) && !allocate(session))
		session->failure = TICKRELAY_NO_MEMORY;
	timeline_save_into(session, &session->first_state);
	tickrelay_status status = session->failure;
	if (status) {
		release(session);
		return status;
	}
	if (client) {
		client->has_session = true;
		client->frame_clock.window_frames = (uint32_t)max(
			session->options.max_prediction + session->options.input_delay, 1);
	}
	*created = session;
	return TICKRELAY_OK;
}

void tickrelay_session_free(tickrelay_session *session)
{
	if (!session)
		return;
	if (session->client)
		session->client->has_session = false;
	release(session);
}

tickrelay_bytes tickrelay_session_confirmed_state(tickrelay_session *session)
{
	if (session->is_stepping || session->failure)
		return (tickrelay_bytes){0};
	const struct saved_state *state = timeline_state(session, session->info.confirmed_frames);
	return (tickrelay_bytes){state->bytes, state->size};
}

void tickrelay_session_get_info(const tickrelay_session *session, tickrelay_session_info *info)
{
	export_struct(info, &session->info, sizeof session->info);
}
