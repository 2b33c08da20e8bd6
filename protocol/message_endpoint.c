#include "protocol/message_endpoint.h"

#include "protocol/datagram.h"

enum {
	RECEIPT_DELAY_US_MAX = 100 * US_PER_MS,
	TICK_SLACK_US = 5 * US_PER_MS,
	/* A transfer is answered sooner than a tick, or its window would stand still. */
	BYTES_PER_RECEIPT = 8 * 1024,
	TIMEOUT_MS_MAX = 3000,
	/* Small messages may overdraw the window, so that no large one makes them wait. */
	WINDOW_EXCESS_PACKETS = 16,
	MAIL_HEAD_BYTES = 3 + sizeof(uint32_t),
};

void message_endpoint_connect(struct message_endpoint *end, const struct link *link,
			      uint32_t period_us, uint32_t kbps)
{
	end->period_us = period_us;
	end->kbps = kbps;
	end->pacer = pacer_start(link);
	end->latest_serial = 0;
	end->start_over_owed = false;
	end->send_at_us = end->repeat_at_us = NEVER;
	end->left_over = end->latest.count > 0;
	for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++) {
		message_sender_rewind(&end->out[channel]);
		end->left_over |= end->out[channel].queue.count > 0;
	}
}

void message_endpoint_clear(struct message_endpoint *end, struct message_store *store,
			    struct message_store *arrivals)
{
	queue_clear(&end->latest, store);
	for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++) {
		queue_clear(&end->out[channel].queue, store);
		message_sender_restart(&end->out[channel], store, false);
		message_receiver_clear(&end->in[channel], arrivals);
	}
}

static uint64_t receipt_delay_us(const struct message_endpoint *end)
{
	return min(end->period_us, RECEIPT_DELAY_US_MAX) + TICK_SLACK_US;
}

void message_endpoint_owe_receipt(struct message_endpoint *end, enum channel channel,
				  uint64_t now_us)
{
	end->receipt_owed[channel] = true;
	message_endpoint_send_by(end, end->bytes_unanswered >= BYTES_PER_RECEIPT
					      ? now_us
					      : now_us + receipt_delay_us(end));
}

void message_endpoint_note_piece(struct message_endpoint *end, enum channel channel,
				 const struct message_piece *piece, uint64_t now_us)
{
	end->bytes_unanswered += piece->data.size + MESSAGE_OVERHEAD_BYTES;
	message_endpoint_owe_receipt(end, channel, now_us);
}

bool message_endpoint_take_receipt(struct message_endpoint *end, struct message_store *store,
				   const struct link *link, struct part *item, bool newest)
{
	struct message_sender *out = &end->out[item->kind - MAIL_RECEIPT];
	bool window_was_full = out->sent_end - out->next == MESSAGE_WINDOW;
	pacer_adapt(&end->pacer, link);
	if (!message_sender_take_receipt(out, store, &item->body, newest))
		return false;
	end->left_over |= window_was_full && out->queue.count;
	if (!end->out[CHANNEL_ORDERED].queue.count && !end->out[CHANNEL_UNORDERED].queue.count)
		end->repeat_at_us = NEVER;
	return true;
}

/* Frames share the window and may fill it, so one datagram a tick goes whatever it says. */
static uint64_t turn_time(const struct message_endpoint *end, const struct link *link)
{
	return min(pacer_send_time(&end->pacer, link), end->sent_us + end->period_us);
}

uint64_t message_endpoint_deadline(const struct message_endpoint *end, const struct link *link)
{
	return min(end->send_at_us, end->left_over ? turn_time(end, link) : end->repeat_at_us);
}

static void write_latest(struct message_endpoint *end, struct message_store *store,
			 struct send_round *round)
{
	while (end->latest.count) {
		const struct shared_message *message = queue_at(&end->latest, 0);
		size_t size = sizeof end->latest_serial + message->size;
		if (!round->may_send || part_bytes(size) > writer_left(round->items)) {
			round->left_over = true;
			return;
		}
		write_part_head(round->items, MAIL_LATEST, size);
		write_u32(round->items, ++end->latest_serial);
		write_bytes(round->items, message->bytes, message->size);
		queue_pop(&end->latest, store);
	}
}

/* Small messages go before large ones, and the channels take turns at being first. */
static void write_messages(struct message_endpoint *end, struct message_store *store,
			   const struct link *link, struct send_round *round, uint64_t now_us)
{
	bool has_turn = now_us >= turn_time(end, link);
	round->may_send =
		has_turn || link_in_flight(link) < end->pacer.window + WINDOW_EXCESS_PACKETS;
	for (unsigned i = 0; i < CHANNELS; i++) {
		enum channel channel = (end->turn + i) % CHANNELS;
		if (channel == CHANNEL_LATEST)
			write_latest(end, store, round);
		else
			message_sender_write(&end->out[channel], channel, false, round);
	}
	end->send_at_us = round->left_over && round->may_send ? now_us : NEVER;
	round->may_send = has_turn;
	for (unsigned i = 0; i < RELIABLE_CHANNELS; i++) {
		enum channel channel = (end->turn + i) % RELIABLE_CHANNELS;
		message_sender_write(&end->out[channel], channel, true, round);
	}
}

static bool write_receipts(struct message_endpoint *end, struct writer *items)
{
	end->bytes_unanswered = 0;
	if (end->start_over_owed && writer_left(items) >= part_bytes(0))
		write_part_head(items, MAIL_START_OVER, 0);
	if (end->query_owed && writer_left(items) >= part_bytes(0))
		write_part_head(items, MAIL_DELIVERY_QUERY, 0);
	end->start_over_owed = end->query_owed = false;
	for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++)
		if (end->receipt_owed[channel])
			end->receipt_owed[channel] =
				!message_receiver_write_receipt(&end->in[channel], channel, items);
	return !end->receipt_owed[CHANNEL_ORDERED] && !end->receipt_owed[CHANNEL_UNORDERED];
}

static void note_messages_sent(struct message_endpoint *end, size_t size, uint64_t now_us)
{
	pacer_note_sent(&end->pacer, size, end->kbps, now_us);
	end->sent_us = now_us;
	end->turn = (end->turn + 1) % (CHANNELS * RELIABLE_CHANNELS);
}

bool message_endpoint_write(struct message_endpoint *end, struct message_store *store,
			    const struct link *link, struct writer *parts, uint64_t now_us)
{
	uint8_t buffer[PARTS_BYTES_MAX];
	size_t recovery_bytes = end->recovering ? part_bytes(0) : 0;
	size_t head_bytes = MAIL_HEAD_BYTES + recovery_bytes;
	struct writer items = writer_of(buffer, max(writer_left(parts), head_bytes) - head_bytes);
	struct send_round round = {
		.items = &items,
		.now_ms = (uint16_t)(now_us / US_PER_MS),
		.timeout_ms =
			(uint16_t)min((link_timeout_us(link) + receipt_delay_us(end)) / US_PER_MS,
				      TIMEOUT_MS_MAX),
		.wait_ms = UINT32_MAX,
	};
	/* What the link carried while the channels were idle says nothing of their window. */
	if (end->repeat_at_us == NEVER && !end->left_over)
		end->pacer.acked = link->acked;
	bool answered = write_receipts(end, &items);
	size_t receipts_size = writer_size(&items);
	write_messages(end, store, link, &round, now_us);
	if (!answered)
		end->send_at_us = now_us;
	end->left_over = round.left_over;
	end->repeat_at_us =
		round.wait_ms == UINT32_MAX ? NEVER : now_us + (uint64_t)round.wait_ms * US_PER_MS;
	if (writer_size(&items) > receipts_size)
		note_messages_sent(end, writer_size(&items), now_us);
	if (!writer_size(&items))
		return false;
	write_part_head(parts, PART_MAIL,
			sizeof end->edition + recovery_bytes + writer_size(&items));
	write_u32(parts, end->edition);
	if (end->recovering)
		write_part_head(parts, MAIL_RECOVERY, 0);
	write_bytes(parts, buffer, writer_size(&items));
	return true;
}
