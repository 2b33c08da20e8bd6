/* A session in a room: the clock says what is due, and the log what is final. */
#include "client/c/session/internal.h"

/* With input delay, frames may come before they are due. They wait at most this part of a second.
 */
enum { HELD_PER_SECOND = 4 };

static tickrelay_status first_failure(tickrelay_status first, tickrelay_status second)
{
	return first != TICKRELAY_OK ? first : second;
}

static void note_replacement(tickrelay_session *session)
{
	session->desyncs_from = session->client->clock.frame;
	session->odd_since = 0;
}

static void start_over(tickrelay_session *session)
{
	const struct saved_state *first = &session->first_state;
	inputs_reset(session);
	timeline_restart(session, 0, (tickrelay_bytes){first->bytes, first->size});
}

static void load_snapshot(tickrelay_session *session, tickrelay_event *event)
{
	if (!inputs_take_trailer(session, &event->data))
		session->failure = TICKRELAY_INVALID;
	timeline_restart(session, event->frame.number + 1, event->data);
	note_replacement(session);
	if (session->game.confirm && !session->failure)
		session->game.confirm(session->game.context, &event->frame);
}

static tickrelay_status offer_snapshot(tickrelay_session *session, uint32_t frame)
{
	if (!outbound_reports_on(session->client, frame))
		return TICKRELAY_OK;
	const struct saved_state *state = timeline_state(session, frame + 1);
	size_t size = state->size + inputs_write_trailer(session, state->bytes + state->size);
	if (session->failure)
		return session->failure;
	return tickrelay_offer_snapshot(session->client, frame, state->bytes, size);
}

static void report_hash(tickrelay_session *session, uint32_t frame)
{
	if (!outbound_wants_hash(session->client, frame))
		return;
	const struct saved_state *state = timeline_state(session, frame + 1);
	if (!session->failure)
		tickrelay_report_hash(
			session->client, frame,
			tickrelay_hash_bytes(TICKRELAY_HASH_START, state->bytes, state->size));
}

/* Without snapshots a reload starts from frame 0, which a game that errs again would do for ever.
 */
static bool calls_for_reload(tickrelay_session *session, const struct entry *entry, uint32_t frame)
{
	const tickrelay_client *client = session->client;
	if (entry->kind == ENTRY_SNAPSHOT_KEPT)
		return session->odd_since && entry->frame + 1 >= session->odd_since;
	/* In a tie, the next snapshot to be kept may be one opponent's alone. */
	if (entry->kind != ENTRY_DESYNC || entry->tie || frame < session->desyncs_from ||
	    client->ticket.pass.seat >= ACTORS_MAX ||
	    !memchr(entry->data.data, client->ticket.pass.seat, entry->data.size))
		return false;
	session->odd_since = entry->frame + 1;
	return !client->connection.welcome.snapshot_limit && !session->info.reloads;
}

static tickrelay_status take_frame(tickrelay_session *session, const tickrelay_frame *frame)
{
	tickrelay_client *client = session->client;
	if (!frame->number && session->info.confirmed_frames)
		start_over(session);
	if (!frame->number)
		note_replacement(session);
	const struct early_input *own =
		inputs_find_early(session, client->ticket.pass.seat, frame->number);
	bool wants_snapshot = false, must_reload = false;
	struct reader reader = reader_of(frame->entries.data, frame->entries.size);
	for (struct entry entry; entry_read(&reader, &entry);) {
		if (own && entry.kind == ENTRY_INPUT && entry.seat == client->ticket.pass.seat &&
		    entry.sequence == own->sequence)
			own = NULL;
		wants_snapshot |= entry.kind == ENTRY_SNAPSHOT_WANTED;
		must_reload |= calls_for_reload(session, &entry, frame->number);
	}
	session->info.late_inputs += own && !session->is_catching_up;

	timeline_confirm(session, frame);
	report_hash(session, frame->number);
	if (must_reload && !session->info.ended) {
		session->info.reloads++;
		tickrelay_reload(client);
		return TICKRELAY_OK;
	}
	return wants_snapshot && offer_snapshot(session, frame->number) == TICKRELAY_TOO_LARGE
		       ? TICKRELAY_TOO_LARGE
		       : TICKRELAY_OK;
}

static tickrelay_status take_log(tickrelay_session *session, uint32_t end_frame)
{
	tickrelay_client *client = session->client;
	tickrelay_status status = TICKRELAY_OK;
	tickrelay_event event;
	for (uint32_t left = session->options.catch_up_frames;
	     left && !session->failure && events_next_of_log(client, end_frame, &event); left--) {
		session->is_catching_up = !client->game_is_live;
		if (event.type == TICKRELAY_EVENT_FORKED)
			start_over(session);
		else if (event.type == TICKRELAY_EVENT_SNAPSHOT)
			load_snapshot(session, &event);
		else if (event.frame.number && event.frame.number != session->info.confirmed_frames)
			session->failure = TICKRELAY_INVALID;
		else
			status = first_failure(take_frame(session, &event.frame), status);
	}
	session->is_catching_up = !client->game_is_live;
	return status;
}

static void take_previews(tickrelay_session *session)
{
	for (struct preview preview; preview_queue_take(&session->client->previews,
							session->info.confirmed_frames, &preview);)
		inputs_note_early(session, preview.input.seat, preview.frame,
				  preview.input.sequence, preview.input.data);
}

static void send_input(tickrelay_session *session, uint32_t frame)
{
	tickrelay_client *client = session->client;
	uint16_t seat = client->ticket.pass.seat;
	uint16_t sequence = (uint16_t)(client->inputs.first_sequence + client->inputs.count);
	struct bytes input = {memset(session->spare_inputs, 0, session->game.input_bytes),
			      session->game.input_bytes};
	session->game.input(session->game.context, frame, seat, session->spare_inputs);
	if (tickrelay_send_input_at(client, frame, input.data, input.size) == TICKRELAY_OK)
		inputs_note_early(session, seat, frame, sequence, input);
	else
		session->info.late_inputs++;
	tickrelay_flush(client);
}

/* One for each frame before `due`, unless that is known to be sealed. */
static void send_inputs(tickrelay_session *session, uint32_t due)
{
	const tickrelay_client *client = session->client;
	uint32_t confirmed = session->info.confirmed_frames;
	if (!session->game.input || client_may_send(client) || client->reason)
		return;
	/* The clock stands while a frame is held for this very input. */
	if (client->connection.welcome.flags & WELCOME_WAITS)
		due = (uint32_t)max(due, confirmed + session->options.input_delay + 1);
	due = (uint32_t)min(due, confirmed + EARLY_FRAMES);
	for (uint32_t frame = (uint32_t)max(session->next_input_frame, client->clock.frame);
	     frame < due; session->next_input_frame = ++frame)
		send_input(session, frame);
}

/* A step that waited for its frame, and not for the clock, counts from when it was made. */
static void update_fraction(tickrelay_session *session, const tickrelay_clock *clock,
			    uint32_t frames_before, uint64_t now_us)
{
	tickrelay_session_info *info = &session->info;
	double period_us = session->client->frame_clock.period_us;
	double fraction = clock->input_frame + 1 - session->options.input_delay - info->frames;
	if (clock->running && fraction >= 0 && fraction < 1)
		session->stepped_us = (double)now_us - fraction * period_us;
	else if (info->frames != frames_before)
		session->stepped_us = (double)now_us;
	info->fraction =
		(float)clamp_double(((double)now_us - session->stepped_us) / period_us, 0, 1);
}

/* Nothing will take its frames any more, and the room must not wait for it. The seat is kept. */
static void disconnect(tickrelay_client *client)
{
	if (client->phase != PHASE_CLOSED)
		client_close(client, REASON_NONE);
	frame_queue_clear(client->frames);
}

tickrelay_status tickrelay_session_update(tickrelay_session *session, uint64_t now_us)
{
	tickrelay_client *client = session->client;
	const tickrelay_session_info *info = &session->info;
	if (!client || client_is_in_state_room(client) || session->is_stepping)
		return TICKRELAY_NOT_ALLOWED;
	if (session->failure)
		disconnect(client);
	if (session->failure || !client->ever_joined)
		return session->failure;
	tickrelay_clock clock = TICKRELAY_INIT(tickrelay_clock);
	client->now_us = max(client->now_us, now_us);
	tickrelay_read_clock(client, now_us, &clock);
	bool is_timed = clock.running && client->connection.welcome.role != ROLE_SPECTATOR;
	uint32_t inputs_due =
		is_timed ? (uint32_t)clamp_double(clock.input_frame + 1, 0, UINT32_MAX) : 0;
	uint32_t steps_due = inputs_due - (uint32_t)min(inputs_due, session->options.input_delay);
	uint32_t held_max = client->connection.welcome.tick_hz / HELD_PER_SECOND;
	uint32_t overdue = client->clock.frame - (uint32_t)min(client->clock.frame, held_max);
	uint32_t frames_before = info->frames;

	tickrelay_status status =
		take_log(session, is_timed ? (uint32_t)max(steps_due, overdue) : UINT32_MAX);
	take_previews(session);
	if (!session->failure && client->game_is_live && !client->game_is_loading &&
	    info->confirmed_frames && !info->ended) {
		send_inputs(session, inputs_due);
		timeline_predict(session, (uint32_t)min(max(frames_before, steps_due),
							info->confirmed_frames +
								session->options.max_prediction));
	}
	update_fraction(session, &clock, frames_before, now_us);
	if (session->failure)
		disconnect(client);
	return first_failure(session->failure, status);
}
