/* The game's calls that send messages. */
#include "client/c/messages/direct.h"
#include "client/c/messages/internal.h"

enum { QUEUE_BYTES_MAX = 256 * 1024, VERDICT_BYTES = 6 };

_Static_assert((int)TICKRELAY_LATEST == CHANNEL_LATEST && (int)TICKRELAY_TO_NEARBY == TO_NEARBY &&
		       TICKRELAY_MESSAGE_MAX == MESSAGE_DATA_BYTES_MAX &&
		       TICKRELAY_LATEST_MAX == LATEST_BYTES_MAX,
	       "the public names follow the wire's");

/* Until the first WELCOME, neither the role nor the room's mode is known. */
static tickrelay_status check_may_send(tickrelay_client *client)
{
	tickrelay_status status =
		client->ever_joined ? client_may_send(client) : TICKRELAY_NOT_JOINED;
	if (status)
		return status;
	return channels_open(client) ? TICKRELAY_OK : TICKRELAY_NO_MEMORY;
}

static tickrelay_status check_message(const tickrelay_client *client,
				      const tickrelay_message *message)
{
	if (message->size < offsetof(tickrelay_message, data) + sizeof message->data ||
	    (unsigned)message->channel >= CHANNELS || (unsigned)message->to > TO_NEARBY ||
	    (message->data.size && !message->data.data))
		return TICKRELAY_INVALID;
	if (message->data.size >
	    (message->channel == TICKRELAY_LATEST ? LATEST_BYTES_MAX : MESSAGE_DATA_BYTES_MAX))
		return TICKRELAY_TOO_LARGE;
	if ((message->to == TICKRELAY_TO_HOST || message->to == TICKRELAY_TO_NEARBY) &&
	    !(client->connection.welcome.flags & WELCOME_STATE))
		return TICKRELAY_NOT_ALLOWED;
	return TICKRELAY_OK;
}

/* On the wire they ascend, and each stands once. */
static tickrelay_status write_seats(struct writer *header, const tickrelay_message *message)
{
	uint64_t chosen[BIT_WORDS(ADDRESSEES_MAX)] = {0};
	uint16_t count = 0;
	if (!message->seat_count || !message->seats)
		return TICKRELAY_INVALID;
	for (size_t i = 0; i < message->seat_count; i++) {
		if (message->seats[i] >= ADDRESSEES_MAX)
			return TICKRELAY_INVALID;
		count += !bit_test(chosen, message->seats[i]);
		bit_set(chosen, message->seats[i]);
	}
	if (message->channel == TICKRELAY_LATEST && count > LATEST_ADDRESSEES_MAX)
		return TICKRELAY_TOO_LARGE;
	write_u16(header, count);
	for (uint32_t seat = 0; count--; seat++) {
		seat = bit_find(chosen, seat, ADDRESSEES_MAX, true);
		write_u16(header, (uint16_t)seat);
	}
	return TICKRELAY_OK;
}

static tickrelay_status enqueue(tickrelay_client *client, enum channel channel, struct bytes header,
				struct bytes data, bool at_once)
{
	struct channels *channels = client->channels;
	struct message_endpoint *end = &channels->end;
	bool latest = channel == CHANNEL_LATEST;
	struct message_queue *queue = latest ? &end->latest : &end->out[channel].queue;
	if (!latest && queue->bytes >= QUEUE_BYTES_MAX)
		return TICKRELAY_FULL;
	struct shared_message *message =
		queue_reserve(queue, &channels->store)
			? message_new(&channels->store, header.size + data.size)
			: NULL;
	if (!message)
		return TICKRELAY_NO_MEMORY;
	struct writer writer = writer_of(message->bytes, message->size);
	write_bytes(&writer, header.data, header.size);
	write_bytes(&writer, data.data, data.size);
	assert(!writer.failed);
	if (latest)
		queue_put_latest(queue, &channels->store, message,
				 header.size - (client->direct ? MESSAGE_NUMBER_BYTES : 0));
	else
		queue_push(queue, message);
	message_release(&channels->store, message);
	if (at_once)
		message_endpoint_send_by(end, client->now_us);
	return TICKRELAY_OK;
}

tickrelay_status tickrelay_send_message(tickrelay_client *client, const tickrelay_message *message)
{
	tickrelay_status status = check_may_send(client);
	if (!status)
		status = check_message(client, message);
	if (status)
		return status;
	uint8_t buffer[MESSAGE_BYTES_MAX - MESSAGE_DATA_BYTES_MAX];
	struct writer header = writer_of(buffer, sizeof buffer);
	bool numbered = message->channel == TICKRELAY_LATEST && client->direct;
	write_u8(&header, (uint8_t)message->to);
	write_u8(&header, (message->at_once ? SEND_AT_ONCE : 0) | (numbered ? SEND_NUMBERED : 0));
	write_u8(&header, message->kind);
	if (message->to == TICKRELAY_TO_SEATS)
		status = write_seats(&header, message);
	if (numbered && !status)
		direct_send_latest(client, message, &header);
	assert(!header.failed);
	return status ? status
		      : enqueue(client, (enum channel)message->channel, writer_bytes(&header),
				(struct bytes){message->data.data, message->data.size},
				message->at_once);
}

tickrelay_status tickrelay_judge_message(tickrelay_client *client, uint32_t held, bool approved)
{
	tickrelay_status status = check_may_send(client);
	if (status)
		return status;
	if (client->connection.welcome.role != ROLE_AUTHORITY)
		return TICKRELAY_NOT_ALLOWED;
	if (!held)
		return TICKRELAY_INVALID;
	uint8_t buffer[VERDICT_BYTES];
	struct writer verdict = writer_of(buffer, sizeof buffer);
	write_u8(&verdict, TO_RELAY_VERDICT);
	write_u32(&verdict, held);
	write_u8(&verdict, approved);
	return enqueue(client, CHANNEL_UNORDERED, writer_bytes(&verdict), (struct bytes){0}, true);
}

tickrelay_status tickrelay_report_player(tickrelay_client *client, uint16_t seat, const void *text,
					 size_t size)
{
	tickrelay_status status = check_may_send(client);
	if (status)
		return status;
	if (size > RESULT_BYTES_MAX)
		return TICKRELAY_TOO_LARGE;
	if (seat >= ADDRESSEES_MAX || (size && !text))
		return TICKRELAY_INVALID;
	/* One that the relay made wait would hold up the state hashes behind it. */
	uint64_t paid_until_us =
		max(client->channels->player_reports_us, client->now_us) + PLAYER_REPORT_US;
	if (paid_until_us > client->now_us + (uint64_t)PLAYER_REPORT_BURST / 2 * PLAYER_REPORT_US ||
	    !send_queue_push(&client->reports, REPORT_PLAYER,
			     (struct bytes){(const uint8_t *)&seat, sizeof seat},
			     (struct bytes){text, size}))
		return TICKRELAY_FULL;
	client->channels->player_reports_us = paid_until_us;
	return TICKRELAY_OK;
}
