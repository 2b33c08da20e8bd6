/* What the mailbox takes from the relay and gives the game. */
#include <stdlib.h>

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

struct mailbox *mailbox_open(tickrelay_client *client)
{
	if (!client->mailbox && (client->mailbox = calloc(1, sizeof *client->mailbox))) {
		client->mailbox->store = (struct message_store){take_memory, give_memory, NULL, 0};
		mailbox_connect(client, &client->connection.welcome);
	}
	return client->mailbox;
}

static void drop_shown(struct mailbox *mailbox)
{
	reassembly_free(&mailbox->store, mailbox->reassembly_shown);
	message_release(&mailbox->store, mailbox->message_shown);
	mailbox->reassembly_shown = NULL;
	mailbox->message_shown = NULL;
}

void mailbox_free(tickrelay_client *client)
{
	struct mailbox *mailbox = client->mailbox;
	if (!mailbox)
		return;
	drop_shown(mailbox);
	queue_clear(&mailbox->latest_in, &mailbox->store);
	message_endpoint_clear(&mailbox->end, &mailbox->store, &mailbox->store);
	free(mailbox);
	client->mailbox = NULL;
}

void mailbox_connect(tickrelay_client *client, const struct welcome *welcome)
{
	struct mailbox *mailbox = client->mailbox;
	if (!mailbox)
		return;
	message_endpoint_connect(&mailbox->end, &client->connection.link,
				 US_PER_S / (uint32_t)max(welcome->tick_hz, 1), UPLOAD_KBPS);
	memset(mailbox->serials, 0, sizeof mailbox->serials);
}

static bool may_be_undelivered(const struct mailbox *mailbox)
{
	for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++)
		if (mailbox->end.out[channel].sent_end != mailbox->delivered[channel])
			return true;
	return mailbox->earlier_undelivered;
}

static bool has_reliable_letters(const struct mailbox *mailbox)
{
	return mailbox->end.out[CHANNEL_ORDERED].queue.count ||
	       mailbox->end.out[CHANNEL_UNORDERED].queue.count;
}

static bool needs_query(const struct mailbox *mailbox)
{
	return !has_reliable_letters(mailbox) && may_be_undelivered(mailbox);
}

/* An edition lasts a whole connection, so on the first the relay took nothing under another. */
static void start_over(tickrelay_client *client, uint32_t edition, bool after_crash)
{
	struct mailbox *mailbox = client->mailbox;
	mailbox->earlier_undelivered = client->reconnects && may_be_undelivered(mailbox);
	mailbox->end.edition = edition;
	mailbox->end.recovering = after_crash && !mailbox->earlier_undelivered;
	mailbox->lost |= !mailbox->end.recovering;
	for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++) {
		mailbox->delivered[channel] = 0;
		message_sender_restart(&mailbox->end.out[channel], &mailbox->store,
				       !client->reconnects);
		message_receiver_clear(&mailbox->end.in[channel], &mailbox->store);
		message_endpoint_owe_receipt(&mailbox->end, channel, client->now_us);
	}
	message_endpoint_send_by(&mailbox->end, client->now_us);
}

static void take_latest(struct mailbox *mailbox, struct reader *body)
{
	uint32_t serial = read_u32(body);
	struct bytes bytes = read_rest(body);
	struct reader reader = reader_of(bytes.data, bytes.size);
	struct delivery_header delivery_header;
	if (!delivery_header_read(&delivery_header, &reader))
		return;
	uint32_t *highest =
		&mailbox->serials[(delivery_header.sender * 37U + delivery_header.kind) %
				  SERIAL_BUCKETS];
	struct message *message =
		serial > *highest ? message_new(&mailbox->store, bytes.size) : NULL;
	if (!message)
		return;
	*highest = serial;
	memcpy(message->bytes, bytes.data, bytes.size);
	queue_put_latest(&mailbox->latest_in, &mailbox->store, message, DELIVERY_KEY_BYTES);
	message_release(&mailbox->store, message);
}

static void take_item(tickrelay_client *client, struct part *item, bool newest)
{
	struct mailbox *mailbox = client->mailbox;
	struct message_endpoint *end = &mailbox->end;
	struct message_piece piece;
	if (item->kind < MAIL_LATEST && message_piece_read(&piece, &item->body)) {
		message_receiver_take(&end->in[item->kind], &mailbox->store, &piece, true);
		message_endpoint_note_piece(end, item->kind, &piece, client->now_us);
	} else if (item->kind == MAIL_LATEST) {
		take_latest(mailbox, &item->body);
	} else if (mail_item_is_receipt(item)) {
		end->start_over_owed |= !message_endpoint_take_receipt(
			end, &mailbox->store, &client->connection.link, item, newest);
	} else if (item->kind == MAIL_DELIVERED &&
		   reader_left(&item->body) >= sizeof mailbox->delivered) {
		read_into(&item->body, mailbox->delivered, sizeof mailbox->delivered);
		mailbox->earlier_undelivered = false;
	}
}

void mailbox_take_part(tickrelay_client *client, struct part *part, bool newest)
{
	if (part->kind != PART_MAIL)
		return;
	uint32_t edition = read_u32(&part->body);
	struct mailbox *mailbox = part->body.failed ? NULL : mailbox_open(client);
	if (!mailbox)
		return;
	bool after_crash = mail_starts_with_recovery(part->body);
	if (edition != mailbox->end.edition)
		start_over(client, edition, after_crash);
	if (!reader_left(&part->body))
		message_endpoint_owe_receipt(&mailbox->end, CHANNEL_ORDERED, client->now_us);
	else if (!after_crash)
		mailbox->end.recovering = false; /* the relay has our answer */
	for (struct part item; read_part(&part->body, &item);)
		take_item(client, &item, newest);
}

uint64_t mailbox_deadline(const tickrelay_client *client)
{
	const struct mailbox *mailbox = client->mailbox;
	if (!mailbox)
		return NEVER;
	uint64_t query_us = needs_query(mailbox) ? mailbox->query_at_us + QUERY_DELAY_US : NEVER;
	return max(
		min(message_endpoint_deadline(&mailbox->end, &client->connection.link), query_us),
		mailbox->rest_until_us);
}

void mailbox_write(tickrelay_client *client, struct writer *parts, bool with_tick)
{
	struct mailbox *mailbox = client->mailbox;
	if (!mailbox || (!with_tick && client->now_us < mailbox_deadline(client)))
		return;
	mailbox->end.query_owed = needs_query(mailbox) && client->now_us >= mailbox->query_at_us;
	if (mailbox->end.query_owed || has_reliable_letters(mailbox))
		mailbox->query_at_us = client->now_us + QUERY_INTERVAL_US;
	/* Other parts may leave no space, time after time, and must not cause a storm. */
	if (!message_endpoint_write(&mailbox->end, &mailbox->store, &client->connection.link, parts,
				    client->now_us) &&
	    !with_tick)
		mailbox->rest_until_us = client->now_us + NO_SPACE_WAIT_US;
}

bool mailbox_is_flushed(const tickrelay_client *client)
{
	const struct mailbox *mailbox = client->mailbox;
	return !mailbox || (!has_reliable_letters(mailbox) && !mailbox->end.latest.count);
}

static struct bytes show_latest(struct mailbox *mailbox)
{
	if (!mailbox->latest_in.count)
		return (struct bytes){0};
	struct message *message = mailbox->message_shown = queue_at(&mailbox->latest_in, 0);
	message->users++;
	queue_pop(&mailbox->latest_in, &mailbox->store);
	return (struct bytes){message->bytes, message->size};
}

/* Only now is the message acknowledged in full, so a game that does not read is a slow reader. */
static struct bytes show_reliable(tickrelay_client *client, enum channel channel)
{
	struct mailbox *mailbox = client->mailbox;
	struct message_receiver *in = &mailbox->end.in[channel];
	struct reassembly *reassembly = in->oldest;
	while (channel == CHANNEL_UNORDERED && reassembly && reassembly->missing)
		reassembly = reassembly->later;
	if (!reassembly || reassembly->missing ||
	    (channel == CHANNEL_ORDERED && reassembly->first != in->next))
		return (struct bytes){0};
	message_receiver_remove(in, mailbox->reassembly_shown = reassembly);
	message_endpoint_owe_receipt(&mailbox->end, channel, client->now_us);
	return (struct bytes){reassembly->bytes, reassembly->size};
}

static bool describe(tickrelay_event *event, struct bytes message, enum channel channel)
{
	struct reader reader = reader_of(message.data, message.size);
	struct delivery_header delivery_header;
	if (!delivery_header_read(&delivery_header, &reader))
		return false;
	if (delivery_header.type == DELIVERY_LOST) {
		event->type = TICKRELAY_EVENT_MESSAGES_LOST;
		return true;
	}
	event->type = TICKRELAY_EVENT_MESSAGE;
	event->seat = delivery_header.sender;
	event->kind = delivery_header.kind;
	event->held = delivery_header.held;
	event->channel =
		delivery_header.type == DELIVERY_HELD ? delivery_header.channel : (uint8_t)channel;
	event->data = (tickrelay_bytes){reader.at, reader_left(&reader)};
	return true;
}

bool mailbox_next_event(tickrelay_client *client, tickrelay_event *event)
{
	struct mailbox *mailbox = client->mailbox;
	if (!mailbox)
		return false;
	if (mailbox->lost) {
		mailbox->lost = false;
		event->type = TICKRELAY_EVENT_MESSAGES_LOST;
		return true;
	}
	for (unsigned empty = 0; empty < CHANNELS;) {
		enum channel channel = mailbox->turn = (mailbox->turn + 1) % CHANNELS;
		drop_shown(mailbox);
		struct bytes message = channel == CHANNEL_LATEST ? show_latest(mailbox)
								 : show_reliable(client, channel);
		if (message.size && describe(event, message, channel))
			return true;
		empty = message.size ? 0 : empty + 1;
	}
	return false;
}
