/* What the game gives the client to send. */
#include "client/c/core/client.h"

static tickrelay_status check_may_send(const tickrelay_client *client, size_t size, size_t limit)
{
	return size > limit ? TICKRELAY_TOO_LARGE : client_may_send(client);
}

static tickrelay_status queue_input(tickrelay_client *client, const uint32_t *frame,
				    struct bytes input)
{
	tickrelay_status status = check_may_send(client, input.size, INPUT_BYTES_MAX);
	if (status)
		return status;
	if (client->reason)
		return TICKRELAY_NOT_JOINED;
	if (client_is_in_state_room(client))
		return TICKRELAY_NOT_ALLOWED;
	if (!send_queue_push(&client->inputs, frame ? INPUT_AT_FRAME : INPUT_NEXT,
			     (struct bytes){(const uint8_t *)frame, frame ? sizeof *frame : 0},
			     input))
		return TICKRELAY_FULL;
	direct_send_preview(
		client,
		frame ? *frame : tick_clock_input_frame(&client->clock, &client->connection.link),
		input);
	/* A room that waits has no seal to aim for: everyone may be waiting for this. */
	client->flush |= (client->connection.welcome.flags & WELCOME_WAITS) != 0;
	client->flush |= client_has_previews(client);
	return TICKRELAY_OK;
}

tickrelay_status tickrelay_send_input(tickrelay_client *client, const void *input, size_t size)
{
	const struct relay_connection *connection = &client->connection;
	uint32_t frame = tick_clock_input_frame(&client->clock, &connection->link);
	/* Only an input that names its frame can be late for it. */
	bool addressed = connection->welcome.flags & WELCOME_DROPS_LATE && client->clock.sealing &&
			 !(connection->welcome.flags & WELCOME_WAITS);
	return queue_input(client, addressed ? &frame : NULL, (struct bytes){input, size});
}

tickrelay_status tickrelay_send_input_at(tickrelay_client *client, uint32_t frame,
					 const void *input, size_t size)
{
	if (client->ever_joined && frame > (uint64_t)client->clock.frame + INPUT_LEAD_FRAMES_MAX)
		return TICKRELAY_TOO_FAR_AHEAD;
	return queue_input(client, &frame, (struct bytes){input, size});
}

void tickrelay_flush(tickrelay_client *client)
{
	client->flush |= client->inputs.sent < client->inputs.count ||
			 client->reports.sent < client->reports.count || replica_has_edits(client);
}

static tickrelay_status queue_report(tickrelay_client *client, enum report_item kind,
				     struct bytes body)
{
	return send_queue_push(&client->reports, kind, body, (struct bytes){0}) ? TICKRELAY_OK
										: TICKRELAY_FULL;
}

/* The relay has long finished with such a frame, and a catch-up passes thousands of them. */
static bool is_old(const tickrelay_client *client, uint32_t frame)
{
	return (uint64_t)frame + (uint64_t)HASH_WINDOW_S * client->connection.welcome.tick_hz <
	       client->clock.frame;
}

bool outbound_reports_on(const tickrelay_client *client, uint32_t frame)
{
	return !client_may_send(client) && !is_old(client, frame);
}

bool outbound_wants_hash(const tickrelay_client *client, uint32_t frame)
{
	uint32_t interval = client->connection.welcome.hash_interval;
	return interval && frame % interval == 0 && outbound_reports_on(client, frame);
}

tickrelay_status tickrelay_report_hash(tickrelay_client *client, uint32_t frame, uint64_t hash)
{
	tickrelay_status status = client_may_send(client);
	if (!outbound_wants_hash(client, frame))
		return status;
	/* Hashes leave space for the reports that come only once. */
	if (client->reports.size > SEND_QUEUE_BYTES / 4)
		return TICKRELAY_FULL;
	uint8_t buffer[sizeof frame + sizeof hash];
	struct writer body = writer_of(buffer, sizeof buffer);
	write_u32(&body, frame);
	write_u64(&body, hash);
	return queue_report(client, REPORT_HASH, writer_bytes(&body));
}

tickrelay_status tickrelay_offer_snapshot(tickrelay_client *client, uint32_t frame,
					  const void *state, size_t size)
{
	tickrelay_status status =
		check_may_send(client, size, client->connection.welcome.snapshot_limit);
	if (status || is_old(client, frame))
		return status;
	if (!upload_hold(&client->uploads[UPLOAD_SNAPSHOT], frame, (struct bytes){state, size}))
		return TICKRELAY_NO_MEMORY;

	uint8_t buffer[2 * sizeof(uint32_t) + DIGEST_BYTES], digest[DIGEST_BYTES];
	struct writer body = writer_of(buffer, sizeof buffer);
	snapshot_digest(digest, (struct bytes){state, size});
	write_u32(&body, frame);
	write_u32(&body, (uint32_t)size);
	write_bytes(&body, digest, sizeof digest);
	return queue_report(client, REPORT_SNAPSHOT, writer_bytes(&body));
}

tickrelay_status tickrelay_send_log(tickrelay_client *client, uint32_t frame, const void *log,
				    size_t size)
{
	tickrelay_status status = check_may_send(client, size, DESYNC_LOG_BYTES_MAX);
	if (status)
		return status;
	if (client->uploads[UPLOAD_LOG].active)
		return TICKRELAY_FULL;
	if (!upload_hold(&client->uploads[UPLOAD_LOG], frame, (struct bytes){log, size}))
		return TICKRELAY_NO_MEMORY;
	upload_start(&client->uploads[UPLOAD_LOG], &client->connection.link);
	return TICKRELAY_OK;
}

tickrelay_status tickrelay_report_result(tickrelay_client *client, const void *result, size_t size)
{
	tickrelay_status status = check_may_send(client, size, RESULT_BYTES_MAX);
	if (!status)
		status = queue_report(client, REPORT_RESULT, (struct bytes){result, size});
	if (!status) {
		client->has_result = true;
		client->result_size = size;
		if (size)
			memcpy(client->result, result, size);
	}
	tickrelay_flush(client);
	return status;
}
