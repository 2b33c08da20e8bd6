/* What the client gives the game: events, entries and figures. */
#include <assert.h>
#include <stdlib.h>

#include "client/c/core/client.h"
#include "protocol/entry.h"

_Static_assert((int)TICKRELAY_REASON_SHUTDOWN == REASON_SHUTDOWN &&
		       (int)TICKRELAY_GONE == SEAT_IS_GONE &&
		       (int)TICKRELAY_AUTHORITY == ROLE_AUTHORITY &&
		       (int)TICKRELAY_ENTRY_DESYNC ==
			       ENTRY_DESYNC - ENTRY_START + TICKRELAY_ENTRY_START,
	       "the public enumerations follow the wire's");

static tickrelay_bytes public_bytes(struct bytes bytes)
{
	return (tickrelay_bytes){bytes.data, bytes.size};
}

bool tickrelay_next_entry(tickrelay_frame *frame, tickrelay_entry *out)
{
	struct reader reader = reader_of(frame->entries.data, frame->entries.size);
	struct entry entry;
	if (!entry_read(&reader, &entry))
		return false;
	frame->entries = public_bytes(read_rest(&reader));
	tickrelay_entry full = {
		.type = entry.kind == ENTRY_INPUT
				? TICKRELAY_ENTRY_INPUT
				: TICKRELAY_ENTRY_START + entry.kind - ENTRY_START,
		.seat = entry.seat,
		.sequence = entry.sequence,
		.role = entry.role,
		.reason = entry.reason,
		.frame = entry.frame,
		.tie = entry.tie,
		.seed = public_bytes(entry.seed),
		.name = public_bytes(entry.name),
		.data = public_bytes(entry.data),
	};
	export_struct(out, &full, sizeof full);
	return true;
}

static tickrelay_event show_snapshot(tickrelay_client *client)
{
	struct download *snapshot = &client->pending.snapshot;
	struct reader reader = reader_of(snapshot->data, snapshot->size);
	tickrelay_event event = {.type = TICKRELAY_EVENT_SNAPSHOT, .frame.number = snapshot->frame};
	event.frame.entries = public_bytes(read_bytes(&reader, read_u32(&reader)));
	event.data = public_bytes(read_rest(&reader));
	event.fingerprint = snapshot->fingerprint;
	assert(!client->pending.snapshot_shown);
	client->pending.snapshot_shown = snapshot->data;
	client->frames_given = snapshot->frame + 1;
	snapshot->data = NULL;
	return event;
}

static tickrelay_event show_frame(tickrelay_client *client, const struct queued_frame *frame)
{
	client->frames_given = frame->number + 1;
	return (tickrelay_event){
		.type = TICKRELAY_EVENT_FRAME,
		.frame = {frame->number, public_bytes(frame_queue_take(client->frames))},
		.fingerprint = frame->fingerprint};
}

static tickrelay_event show_waiting(struct pending_events *pending)
{
	memcpy(pending->waiting_shown, pending->waiting_for, pending->waiting_count);
	return (tickrelay_event){.type = TICKRELAY_EVENT_WAITING,
				 .frame.number = pending->waiting_frame,
				 .data = {pending->waiting_shown, pending->waiting_count}};
}

/* It is the last event, also for a game that says it is ready only afterwards. */
static tickrelay_event show_closed(tickrelay_client *client)
{
	frame_queue_clear(client->frames);
	reorder_buffer_init(client->reorder_buffer);
	download_drop(&client->pending.snapshot);
	client->pending.forked = false;
	return (tickrelay_event){.type = TICKRELAY_EVENT_CLOSED,
				 .reason = (tickrelay_reason)client->reason};
}

/* What the last of these events pointed to is let go. */
static void prepare_log(tickrelay_client *client)
{
	free(client->pending.snapshot_shown);
	client->pending.snapshot_shown = NULL;
	frame_queue_compact(client->frames);
	assembly_resume(client);
}

static bool choose_of_log(tickrelay_client *client, uint32_t end_frame, tickrelay_event *event)
{
	struct pending_events *pending = &client->pending;
	struct queued_frame frame;
	if (client->game_is_loading)
		return false;
	if (take_flag(&pending->forked))
		*event = (tickrelay_event){.type = TICKRELAY_EVENT_FORKED,
					   .frame.number = pending->fork_restart_frame};
	else if (pending->snapshot.data)
		*event = show_snapshot(client);
	else if (frame_queue_peek(client->frames, &frame) && frame.release_us <= client->now_us &&
		 frame.number < end_frame)
		*event = show_frame(client, &frame);
	else
		return false;
	return true;
}

bool events_next_of_log(tickrelay_client *client, uint32_t end_frame, tickrelay_event *event)
{
	prepare_log(client);
	bool has_event = choose_of_log(client, end_frame, event);
	progress_update(client);
	return has_event;
}

static bool choose_preview(tickrelay_client *client, tickrelay_event *event)
{
	struct preview preview;
	if (!preview_queue_take(&client->previews, client->next_frame, &preview))
		return false;
	*event = (tickrelay_event){.type = TICKRELAY_EVENT_PREVIEW,
				   .frame.number = preview.frame,
				   .seat = preview.input.seat,
				   .data = public_bytes(preview.input.data)};
	return true;
}

static bool choose_roster(tickrelay_client *client, tickrelay_event *event)
{
	struct bytes entries, presence;
	if (!client->roster || !roster_copy_show(client->roster, &entries, &presence))
		return false;
	*event = (tickrelay_event){.type = TICKRELAY_EVENT_ROSTER,
				   .frame.entries = public_bytes(entries),
				   .data = public_bytes(presence)};
	return true;
}

static bool choose_event(tickrelay_client *client, tickrelay_event *event)
{
	struct pending_events *pending = &client->pending;
	struct queued_frame frame;
	bool has_frame = !client->game_is_loading && frame_queue_peek(client->frames, &frame);
	/* If both happened, the one that is still true comes last. */
	bool reconnecting_first = !pending->joined || !client->stalled;

	if (reconnecting_first && take_flag(&pending->reconnecting))
		event->type = TICKRELAY_EVENT_RECONNECTING;
	else if (take_flag(&pending->joined))
		event->type = TICKRELAY_EVENT_JOINED;
	else if (choose_roster(client, event) ||
		 (!client->has_session &&
		  (choose_of_log(client, UINT32_MAX, event) || choose_preview(client, event))) ||
		 replica_next_event(client, event) || channels_next_event(client, event))
		return true;
	else if (!has_frame && take_flag(&pending->waiting) &&
		 pending->waiting_frame >= client->next_frame)
		*event = show_waiting(pending);
	else if (!has_frame && take_flag(&pending->closed))
		*event = show_closed(client);
	else
		return false;
	return true;
}

bool tickrelay_next_event(tickrelay_client *client, tickrelay_event *out)
{
	if (!client->has_session)
		prepare_log(client);
	tickrelay_event event = {0};
	bool has_event = choose_event(client, &event);
	progress_update(client);
	if (has_event)
		export_struct(out, &event, sizeof event);
	return has_event;
}

static tickrelay_state state_of(const tickrelay_client *client)
{
	if (client->phase == PHASE_CLOSED)
		return TICKRELAY_CLOSED;
	if (client->phase == PHASE_JOINING || client->stalled)
		return client->ever_joined ? TICKRELAY_RECONNECTING : TICKRELAY_JOINING;
	return progress_is_live(client) ? TICKRELAY_LIVE : TICKRELAY_CATCHING_UP;
}

/* It counts from the newest frame that the game got, which a stall or a buffer makes older. */
static uint32_t input_delay_of(const tickrelay_client *client, uint32_t input_frame)
{
	uint32_t usual = tick_clock_input_delay(&client->clock, &client->connection.link,
						(uint64_t)client->options.playout_ms * US_PER_MS);
	if (!client->game_is_live || input_frame < client->frames_given)
		return usual;
	return (uint32_t)max(usual, input_frame + 1 - client->frames_given);
}

void tickrelay_get_info(const tickrelay_client *client, tickrelay_info *out)
{
	const struct relay_connection *connection = &client->connection;
	const struct link *link = &connection->link;
	uint32_t input_frame = tick_clock_input_frame(&client->clock, link);
	tickrelay_info info = {
		.state = state_of(client),
		.room = client->ticket.room,
		.player = client->ticket.player,
		.seat = client->ticket.pass.seat,
		.role = connection->welcome.role,
		.tick_hz = connection->welcome.tick_hz,
		.next_frame = client->frames_given,
		.relay_frame = client->clock.frame,
		.progress = progress_fraction(client),
		.rtt_us = link->rtt_us,
		.jitter_us = link->jitter_us,
		.loss_up = (float)link->loss / LOSS_ONE,
		.loss_down = (float)connection->loss_down / LOSS_ONE,
		.next_seal_us = tick_clock_next_seal(&client->clock, link, client->now_us),
		.input_frame = input_frame,
		.input_delay = input_delay_of(client, input_frame),
		.inputs_queued = client->inputs.count,
		.reconnects = client->reconnects,
		.datagrams_sent = client->datagrams_sent,
		.datagrams_received = client->datagrams_received,
		.bytes_sent = client->bytes_sent,
		.bytes_received = client->bytes_received,
		.stalls = client->stalls,
		.stalled_us = client->stalled_us,
		.epoch = connection->welcome.run.epoch,
	};
	replica_describe(client, &info);
	export_struct(out, &info, sizeof info);
}
