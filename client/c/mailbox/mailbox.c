/* What the mailbox takes from the relay and gives the game. */
#include <stdlib.h>

#include "client/c/mailbox/state.h"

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
		client->mailbox->store = (struct mail_store){take_memory, give_memory, NULL, 0};
		mailbox_connect(client, &client->connection.welcome);
	}
	return client->mailbox;
}

static void drop_shown(struct mailbox *mailbox)
{
	parcel_in_free(&mailbox->store, mailbox->parcel_shown);
	letter_release(&mailbox->store, mailbox->letter_shown);
	mailbox->parcel_shown = NULL;
	mailbox->letter_shown = NULL;
}

void mailbox_free(tickrelay_client *client)
{
	struct mailbox *mailbox = client->mailbox;
	if (!mailbox)
		return;
	drop_shown(mailbox);
	queue_clear(&mailbox->latest_in, &mailbox->store);
	mail_end_clear(&mailbox->end, &mailbox->store, &mailbox->store);
	free(mailbox);
	client->mailbox = NULL;
}

void mailbox_connect(tickrelay_client *client, const struct welcome *welcome)
{
	struct mailbox *mailbox = client->mailbox;
	if (!mailbox)
		return;
	mail_end_connect(&mailbox->end, &client->connection.link,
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
		mail_out_restart(&mailbox->end.out[channel], &mailbox->store, !client->reconnects);
		mail_in_clear(&mailbox->end.in[channel], &mailbox->store);
		mail_end_owe_receipt(&mailbox->end, channel, client->now_us);
	}
	mail_end_send_by(&mailbox->end, client->now_us);
}

static void take_latest(struct mailbox *mailbox, struct reader *body)
{
	uint32_t serial = read_u32(body);
	struct bytes bytes = read_rest(body);
	struct reader reader = reader_of(bytes.data, bytes.size);
	struct postmark postmark;
	if (!postmark_read(&postmark, &reader))
		return;
	uint32_t *highest =
		&mailbox->serials[(postmark.sender * 37U + postmark.kind) % SERIAL_BUCKETS];
	struct letter *letter = serial > *highest ? letter_new(&mailbox->store, bytes.size) : NULL;
	if (!letter)
		return;
	*highest = serial;
	memcpy(letter->bytes, bytes.data, bytes.size);
	queue_put_latest(&mailbox->latest_in, &mailbox->store, letter, POSTMARK_KEY_BYTES);
	letter_release(&mailbox->store, letter);
}

static void take_item(tickrelay_client *client, struct part *item, bool newest)
{
	struct mailbox *mailbox = client->mailbox;
	struct mail_end *end = &mailbox->end;
	struct mail_piece piece;
	if (item->kind < MAIL_LATEST && mail_piece_read(&piece, &item->body)) {
		mail_in_take(&end->in[item->kind], &mailbox->store, &piece, true);
		mail_end_note_piece(end, item->kind, &piece, client->now_us);
	} else if (item->kind == MAIL_LATEST) {
		take_latest(mailbox, &item->body);
	} else if (mail_item_is_receipt(item)) {
		end->start_over_owed |= !mail_end_take_receipt(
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
		mail_end_owe_receipt(&mailbox->end, CHANNEL_ORDERED, client->now_us);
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
	return max(min(mail_end_deadline(&mailbox->end, &client->connection.link), query_us),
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
	if (!mail_end_write(&mailbox->end, &mailbox->store, &client->connection.link, parts,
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
	struct letter *letter = mailbox->letter_shown = queue_at(&mailbox->latest_in, 0);
	letter->users++;
	queue_pop(&mailbox->latest_in, &mailbox->store);
	return (struct bytes){letter->bytes, letter->size};
}

/* Only now is the letter acknowledged in full, so a game that does not read is a slow reader. */
static struct bytes show_reliable(tickrelay_client *client, enum channel channel)
{
	struct mailbox *mailbox = client->mailbox;
	struct mail_in *in = &mailbox->end.in[channel];
	struct parcel_in *parcel = in->oldest;
	while (channel == CHANNEL_UNORDERED && parcel && parcel->missing)
		parcel = parcel->later;
	if (!parcel || parcel->missing || (channel == CHANNEL_ORDERED && parcel->first != in->next))
		return (struct bytes){0};
	mail_in_remove(in, mailbox->parcel_shown = parcel);
	mail_end_owe_receipt(&mailbox->end, channel, client->now_us);
	return (struct bytes){parcel->bytes, parcel->size};
}

static bool describe(tickrelay_event *event, struct bytes letter, enum channel channel)
{
	struct reader reader = reader_of(letter.data, letter.size);
	struct postmark postmark;
	if (!postmark_read(&postmark, &reader))
		return false;
	if (postmark.type == POSTMARK_LOST) {
		event->type = TICKRELAY_EVENT_MESSAGES_LOST;
		return true;
	}
	event->type = TICKRELAY_EVENT_MESSAGE;
	event->seat = postmark.sender;
	event->kind = postmark.kind;
	event->held = postmark.held;
	event->channel = postmark.type == POSTMARK_HELD ? postmark.channel : (uint8_t)channel;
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
		struct bytes letter = channel == CHANNEL_LATEST ? show_latest(mailbox)
								: show_reliable(client, channel);
		if (letter.size && describe(event, letter, channel))
			return true;
		empty = letter.size ? 0 : empty + 1;
	}
	return false;
}
