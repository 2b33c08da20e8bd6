/* Starting a connection from a WELCOME, and picking up where the last one left off. */
#include "client/c/core/client.h"
#include "client/c/core/log.h"

static void resume_inputs(tickrelay_client *client, const struct welcome *welcome)
{
	struct send_queue *inputs = &client->inputs;
	if (client->ever_joined)
		send_queue_seek(inputs, welcome->next_input);
	inputs->first_sequence = welcome->next_input;
	inputs->sent = inputs->position = 0;
	if (welcome->role == ROLE_SPECTATOR)
		send_queue_clear(inputs);
	/* Waiting for the tick would add to the stall of a room that has just moved. */
	client->flush |= inputs->count > 0;
}

/* A new run may have missed the result, and must not hear "leave" before the inputs it lacks. */
static void resume_reports(tickrelay_client *client, bool starts_over)
{
	struct send_queue *reports = &client->reports;
	if (starts_over || client->leave_queued)
		send_queue_clear(reports);
	client->leave_queued = false;
	reports->first_sequence = 0;
	reports->sent = reports->position = 0;
	if (client->has_result)
		send_queue_push(reports, REPORT_RESULT,
				(struct bytes){client->result, client->result_size},
				(struct bytes){0});
}

static void resume_uploads(tickrelay_client *client)
{
	upload_drop(&client->uploads[UPLOAD_HISTORY]);
	for (unsigned i = 0; i < UPLOAD_COUNT; i++)
		if (client->uploads[i].active)
			upload_start(&client->uploads[i], &client->connection.link);
}

static bool take_position(tickrelay_client *client, const struct welcome *welcome)
{
	if (welcome->flags & WELCOME_FORKED) {
		client_log(client, "the match lacks frames that this client had; starting over");
		client_forget_position(client);
		client->has_result = false;
		client->pending.forked = true;
		client->pending.fork_restart_frame = welcome->first_frame;
	}
	if (welcome->snapshot_size)
		return client->connection.download.data ||
		       download_begin(&client->connection.download, welcome->first_frame - 1,
				      welcome->snapshot_size);
	/* Frames from the old connection may have come in since the JOIN left. */
	if (client->has_position)
		return welcome->first_frame == client->next_frame;
	client->has_position = true;
	client->next_frame = client->frames_given = welcome->first_frame;
	client->fingerprint = fingerprint_of(welcome->anchor);
	return true;
}

/* A run keeps one snapshot of a frame. A state room's is made anew when it is needed. */
static bool resumes_download(const struct relay_connection *connection,
			     const struct welcome *welcome)
{
	const struct welcome *last = &connection->welcome;
	return connection->download.data && !(welcome->flags & WELCOME_STATE) &&
	       welcome->run.id == last->run.id && welcome->first_frame == last->first_frame &&
	       welcome->snapshot_size == last->snapshot_size;
}

bool connection_begin(tickrelay_client *client, const struct attempt *attempt,
		      const struct welcome *welcome)
{
	assert(client->phase != PHASE_CLOSED);
	struct relay_connection *connection = &client->connection;
	bool starts_over =
		!client->has_position || welcome->snapshot_size || welcome->flags & WELCOME_FORKED;
	struct download download = {0};
	if (resumes_download(connection, welcome))
		download = connection->download;
	else
		download_drop(&connection->download);
	reorder_buffer_init(client->reorder_buffer);
	client->frames->partial = 0;
	*connection = (struct relay_connection){
		.welcome = *welcome,
		.link = link_start(client->now_us - attempt->challenged_us),
		.heard_us = client->now_us,
		.next_record = welcome->first_record,
		.download = download,
		.answer_at_us = NEVER,
		.repeat_at_us = NEVER,
	};
	if (!take_position(client, welcome))
		return false;
	connection_keys_derive(&connection->keys, attempt->handshake.seat_key,
			       attempt->handshake.join.nonce, welcome->nonce);
	history_reserve(&client->recovery_log.history, welcome->history_kb);
	recovery_log_resume(&client->recovery_log, welcome->first_record, welcome->anchor);
	tick_clock_start(&client->clock, welcome->tick_hz, welcome->next_frame, client->now_us);
	client->clock.skips_frames = welcome->flags & WELCOME_STATE;
	frame_clock_connect(&client->frame_clock, welcome->tick_hz, welcome->next_frame);
	memset(client->previews.newest, 0, sizeof client->previews.newest);
	client->game_is_loading &= !(welcome->flags & WELCOME_STATE);
	resume_inputs(client, welcome);
	resume_reports(client, starts_over);
	resume_uploads(client);
	channels_connect(client, welcome);
	direct_connect(client);
	replica_connect(client, welcome);

	client->polled_us = client->now_us;
	client->reconnects += client->ever_joined;
	client->catch_up_frame = client->frames_given;
	client->pending.joined |= client->stalled || !client->reason;
	client->stalled = false;
	client->ever_joined = true;
	client->phase = PHASE_CONNECTED;
	client_log(client, "joined in epoch %u, from frame %u of %u", (unsigned)welcome->run.epoch,
		   (unsigned)welcome->first_frame, (unsigned)welcome->next_frame);
	return true;
}
