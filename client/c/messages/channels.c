/* What the channels take from the relay and give the game. */
#include <assert.h>
#include <stdlib.h>

#include "client/c/messages/direct.h"
#include "client/c/messages/internal.h"

enum {
	UPLOAD_KBPS = 25000,
	NO_SPACE_WAIT_US = 4 * US_PER_MS,
	QUERY_INTERVAL_US = 250 * US_PER_MS,
	/* A query waits this long for a tick's datagram. */
	QUERY_DELAY_US = 100 * US_PER_MS,
};

static void *take_memory(void *context, size_t size)
{
	(void)context;
	return malloc(size);
}

static void give_memory(void *context, void *memory, size_t size)
{
	(void)context;
	(void)size;
	free(memory);
}

struct channels *channels_open(tickrelay_client *client)
{
	if (!client->channels && (client->channels = calloc(1, sizeof *client->channels))) {
		client->channels->store = (struct message_store){take_memory, give_memory, NULL, 0};
		channels_connect(client, &client->connection.welcome);
	}
	return client->channels;
}

static void drop_shown(struct channels *channels)
{
	reassembly_free(&channels->store, channels->reassembly_shown);
	message_release(&channels->store, channels->message_shown);
	channels->reassembly_shown = NULL;
	channels->message_shown = NULL;
}

void channels_free(tickrelay_client *client)
{
	struct channels *channels = client->channels;
	if (!channels)
		return;
	drop_shown(channels);
	queue_clear(&channels->latest_in, &channels->store);
	message_endpoint_clear(&channels->end, &channels->store, &channels->store);
	free(channels);
}

void channels_connect(tickrelay_client *client, const struct welcome *welcome)
{
	struct channels *channels = client->channels;
	if (!channels)
		return;
	message_endpoint_connect(&channels->end, &client->connection.link,
				 US_PER_S / (uint32_t)max(welcome->tick_hz, 1), UPLOAD_KBPS);
	memset(channels->serials, 0, sizeof channels->serials);
}

static bool may_be_undelivered(const struct channels *channels)
{
	for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++)
		if (channels->end.out[channel].sent_end != channels->delivered[channel])
			return true;
	return channels->earlier_undelivered;
}

static bool has_reliable_messages(const struct channels *channels)
{
	return channels->end.out[CHANNEL_ORDERED].queue.count ||
	       channels->end.out[CHANNEL_UNORDERED].queue.count;
}

static bool needs_query(const struct channels *channels)
{
	return !has_reliable_messages(channels) && may_be_undelivered(channels);
}

/* An edition lasts a whole connection, so on the first the relay took nothing under another. */
static void start_over(tickrelay_client *client, uint32_t edition, bool after_crash)
{
	struct channels *channels = client->channels;
	channels->earlier_undelivered = client->reconnects && may_be_undelivered(channels);
	channels->end.edition = edition;
	channels->end.recovering = after_crash && !channels->earlier_undelivered;
	channels->lost |= !channels->end.recovering;
	for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++) {
		channels->delivered[channel] = 0;
		message_sender_restart(&channels->end.out[channel], &channels->store,
				       !client->reconnects);
		message_receiver_clear(&channels->end.in[channel], &channels->store);
		message_endpoint_owe_receipt(&channels->end, channel, client->now_us);
	}
	message_endpoint_send_by(&channels->end, client->now_us);
}

void channels_keep_latest(tickrelay_client *client, const struct delivery_header *header,
			  struct bytes data)
{
	struct channels *channels = channels_open(client);
	struct shared_message *message =
		channels ? message_new(&channels->store, DELIVERY_KEY_BYTES + data.size) : NULL;
	if (!message)
		return;
	struct writer writer = writer_of(message->bytes, message->size);
	delivery_header_write(
		&writer, &(struct delivery_header){.sender = header->sender, .kind = header->kind});
	write_bytes(&writer, data.data, data.size);
	queue_put_latest(&channels->latest_in, &channels->store, message, DELIVERY_KEY_BYTES);
	message_release(&channels->store, message);
}

static void take_latest(tickrelay_client *client, struct reader *body)
{
	uint32_t serial = read_u32(body);
	struct delivery_header header;
	if (!delivery_header_read(&header, body))
		return;
	uint32_t *highest =
		&client->channels->serials[(header.sender * 37U + header.kind) % SERIAL_BUCKETS];
	if (serial <= *highest)
		return;
	*highest = serial;
	if (header.type == DELIVERY_MESSAGE ||
	    (header.type == DELIVERY_NUMBERED && direct_is_new(client, &header, body)))
		channels_keep_latest(client, &header, read_rest(body));
}

static void take_item(tickrelay_client *client, struct part *item, bool newest)
{
	struct channels *channels = client->channels;
	struct message_endpoint *end = &channels->end;
	struct message_piece piece;
	if (item->kind < MAIL_LATEST && message_piece_read(&piece, &item->body)) {
		message_receiver_take(&end->in[item->kind], &channels->store, &piece, true);
		message_endpoint_note_piece(end, item->kind, &piece, client->now_us);
	} else if (item->kind == MAIL_LATEST) {
		take_latest(client, &item->body);
	} else if (mail_item_is_receipt(item)) {
		end->start_over_owed |= !message_endpoint_take_receipt(
			end, &channels->store, &client->connection.link, item, newest);
	} else if (item->kind == MAIL_DELIVERED &&
		   reader_left(&item->body) >= sizeof channels->delivered) {
		read_into(&item->body, channels->delivered, sizeof channels->delivered);
		channels->earlier_undelivered = false;
	}
}

void channels_take_part(tickrelay_client *client, struct part *part, bool newest)
{
	uint32_t edition = read_u32(&part->body);
	struct channels *channels = part->body.failed ? NULL : channels_open(client);
	if (!channels)
		return;
	bool after_crash = mail_starts_with_recovery(part->body);
	if (edition != channels->end.edition)
		start_over(client, edition, after_crash);
	if (!reader_left(&part->body))
		message_endpoint_owe_receipt(&channels->end, CHANNEL_ORDERED, client->now_us);
	else if (!after_crash)
		channels->end.recovering = false; /* the relay has our answer */
	for (struct part item; read_part(&part->body, &item);)
		take_item(client, &item, newest);
}

uint64_t channels_deadline(const tickrelay_client *client)
{
	const struct channels *channels = client->channels;
	if (!channels)
		return NEVER;
	uint64_t query_us = needs_query(channels) ? channels->query_at_us + QUERY_DELAY_US : NEVER;
	return max(
		min(message_endpoint_deadline(&channels->end, &client->connection.link), query_us),
		channels->rest_until_us);
}

void channels_write(tickrelay_client *client, struct writer *parts, bool with_tick)
{
	struct channels *channels = client->channels;
	if (!channels || (!with_tick && client->now_us < channels_deadline(client)))
		return;
	channels->end.query_owed = needs_query(channels) && client->now_us >= channels->query_at_us;
	if (channels->end.query_owed || has_reliable_messages(channels))
		channels->query_at_us = client->now_us + QUERY_INTERVAL_US;
	/* Other parts may leave no space, time after time, and must not cause a storm. */
	if (!message_endpoint_write(&channels->end, &channels->store, &client->connection.link,
				    parts, client->now_us) &&
	    !with_tick)
		channels->rest_until_us = client->now_us + NO_SPACE_WAIT_US;
}

bool channels_is_flushed(const tickrelay_client *client)
{
	const struct channels *channels = client->channels;
	return !channels || (!has_reliable_messages(channels) && !channels->end.latest.count);
}

static struct bytes show_latest(struct channels *channels)
{
	if (!channels->latest_in.count)
		return (struct bytes){0};
	assert(!channels->message_shown);
	struct shared_message *message = channels->message_shown =
		queue_at(&channels->latest_in, 0);
	message->users++;
	queue_pop(&channels->latest_in, &channels->store);
	return (struct bytes){message->bytes, message->size};
}

/* Only now is the message acknowledged in full, so a game that does not read is a slow reader. */
static struct bytes show_reliable(tickrelay_client *client, enum channel channel)
{
	struct channels *channels = client->channels;
	struct message_receiver *in = &channels->end.in[channel];
	struct reassembly *reassembly = in->oldest;
	while (channel == CHANNEL_UNORDERED && reassembly && reassembly->missing)
		reassembly = reassembly->later;
	if (!reassembly || reassembly->missing ||
	    (channel == CHANNEL_ORDERED && reassembly->first != in->next))
		return (struct bytes){0};
	message_receiver_remove(in, channels->reassembly_shown = reassembly);
	message_endpoint_owe_receipt(&channels->end, channel, client->now_us);
	return (struct bytes){reassembly->bytes, reassembly->size};
}

static bool describe(tickrelay_event *event, struct bytes message, enum channel channel)
{
	struct reader reader = reader_of(message.data, message.size);
	struct delivery_header header;
	if (!delivery_header_read(&header, &reader) || header.type == DELIVERY_NUMBERED)
		return false;
	if (header.type == DELIVERY_LOST) {
		event->type = TICKRELAY_EVENT_MESSAGES_LOST;
		return true;
	}
	event->type = TICKRELAY_EVENT_MESSAGE;
	event->seat = header.sender;
	event->kind = header.kind;
	event->held = header.held;
	event->channel = header.type == DELIVERY_HELD ? header.channel : (uint8_t)channel;
	event->data = (tickrelay_bytes){reader.at, reader_left(&reader)};
	return true;
}

bool channels_next_event(tickrelay_client *client, tickrelay_event *event)
{
	struct channels *channels = client->channels;
	if (!channels)
		return false;
	if (take_flag(&channels->lost)) {
		event->type = TICKRELAY_EVENT_MESSAGES_LOST;
		return true;
	}
	for (unsigned empty = 0; empty < CHANNELS;) {
		enum channel channel = channels->turn = (channels->turn + 1) % CHANNELS;
		drop_shown(channels);
		struct bytes message = channel == CHANNEL_LATEST ? show_latest(channels)
								 : show_reliable(client, channel);
		if (message.size && describe(event, message, channel))
			return true;
		empty = message.size ? 0 : empty + 1;
	}
	return false;
}
