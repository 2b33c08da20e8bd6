/*
 * Which of a seat's whole messages may pass. One that may not stays unacknowledged in its queues,
 * so the sender's window bounds them, and in the end the sender finds its own queue full.
 */
#include "rooms/messages/internal.h"

enum {
	BURST_US = US_PER_S,
	RETRY_US = 20 * US_PER_MS,
	/* A sender is low-rate while it is less than LOW_RATE_BURST_US ahead of this rate. */
	LOW_RATE_BYTES_PER_S = 8192,
	LOW_RATE_BURST_US = 4 * US_PER_S,
	HELD_SERIAL_BITS = 20,
};

_Static_assert(ADDRESSEES_MAX <= 1 << (32 - HELD_SERIAL_BITS),
	       "a held message's id names its seat");

/* One message, while it is looked at. */
struct item {
	struct room *room;
	struct seat *sender;
	struct seat_queues *queues;
	enum channel channel;
	struct send_header send_header;
};

static bool is_held(const struct item *item)
{
	const struct send_header *send_header = &item->send_header;
	return send_header->kind < HELD_KINDS &&
	       item->room->settings.held_kinds >> send_header->kind & 1 &&
	       send_header->to < TO_RELAY_VERDICT && send_header->to != TO_AUTHORITY &&
	       seat_detail(item->room, item->sender)->role != ROLE_AUTHORITY;
}

static bool has_low_rate(const struct item *item)
{
	return item->queues->allowances[item->channel].low_rate_us <
	       item->room->engine->now_us + LOW_RATE_BURST_US;
}

static void charge(const struct item *item, uint64_t bytes)
{
	struct allowance *allowance = &item->queues->allowances[item->channel];
	uint64_t now_us = item->room->engine->now_us;
	allowance->limit_us = max(allowance->limit_us, now_us) +
			      divide_up(bytes * US_PER_S, item->room->settings.mail_bytes_per_s);
	allowance->low_rate_us =
		min(max(allowance->low_rate_us, now_us) + bytes * US_PER_S / LOW_RATE_BYTES_PER_S,
		    now_us + 3 * (uint64_t)LOW_RATE_BURST_US);
}

/* The cheap reasons to wait, which need no list of the audience. */
static bool must_wait(const struct item *item, enum channel channel, uint16_t blocker)
{
	struct room *room = item->room;
	return item->queues->allowances[item->channel].limit_us > room->engine->now_us + BURST_US ||
	       (blocker && channel != CHANNEL_LATEST &&
		delivery_is_blocked(room, &room->seats[blocker - 1], channel, has_low_rate(item)));
}

static bool forward_to_readers(const struct item *item, enum channel channel, uint32_t held,
			       unsigned readers, uint16_t *blocker)
{
	const struct send_header *send_header = &item->send_header;
	struct dispatch dispatch = {
		.delivery_header = {held ? DELIVERY_HELD : DELIVERY_MESSAGE, item->sender->number,
				    send_header->kind, held, item->channel},
		.number = seat_detail(item->room, item->sender)->is_direct ? send_header->number
									   : (struct bytes){0},
		.data = send_header->data,
		.channel = channel,
		.readers = readers,
		.at_once = held || send_header->flags & SEND_AT_ONCE,
		.low_rate = has_low_rate(item),
	};
	if (readers && !delivery_make(item->room, &dispatch, blocker))
		return false;
	charge(item,
	       send_header->data.size + send_header->seats.size + MESSAGE_OVERHEAD_BYTES + readers);
	return true;
}

static void give_up(const struct item *item)
{
	item->room->engine->counters->messages_unclaimed++;
	item->queues->loss_pending |= item->channel != CHANNEL_LATEST;
}

/* False if it must wait. */
static bool forward(const struct item *item, struct reassembly *reassembly)
{
	struct room *room = item->room;
	uint8_t to = item->send_header.to;
	if (must_wait(item, item->channel, reassembly->blocker))
		return false;
	unsigned readers = audience_list(room, item->sender, &item->send_header);
	if (!readers && to == TO_HOST && room->settings.host && item->channel != CHANNEL_LATEST &&
	    room->engine->now_us < reassembly->expires_us)
		return false;
	if (!forward_to_readers(item, item->channel, 0, readers, &reassembly->blocker))
		return false;
	if (!readers && (to == TO_HOST || to == TO_AUTHORITY))
		give_up(item);
	else
		room->engine->counters->messages++;
	return true;
}

static void show_authorities(const struct item *item, struct reassembly *reassembly)
{
	struct room *room = item->room;
	enum channel channel =
		item->channel == CHANNEL_ORDERED ? CHANNEL_ORDERED : CHANNEL_UNORDERED;
	if (must_wait(item, channel, reassembly->blocker))
		return;
	unsigned readers = audience_list_authorities(room, item->sender);
	uint32_t serial = room->messages->held_serial++ % ((1 << HELD_SERIAL_BITS) - 1) + 1;
	reassembly->held = (uint32_t)item->sender->number << HELD_SERIAL_BITS | serial;
	if (!forward_to_readers(item, channel, reassembly->held, readers, &reassembly->blocker))
		return;
	reassembly->state = FORWARD_HELD;
	reassembly->expires_us = room->engine->now_us + (readers ? FORWARD_TIMEOUT_US : 0);
}

static void take_approval(const struct item *item)
{
	struct room *room = item->room;
	uint32_t held = item->send_header.held, number = held >> HELD_SERIAL_BITS;
	struct seat_queues *queues =
		number < room->seat_count ? room->messages->queues[number] : NULL;
	if (!queues || seat_detail(room, item->sender)->role != ROLE_AUTHORITY)
		return;
	for (unsigned channel = 0; channel < CHANNELS; channel++)
		for (struct reassembly *reassembly = receiver_of(queues, channel)->oldest;
		     reassembly; reassembly = reassembly->later)
			if (reassembly->state == FORWARD_HELD && reassembly->held == held) {
				reassembly->state = item->send_header.approved ? FORWARD_APPROVED
									       : FORWARD_REFUSED;
				room->engine->counters->messages_refused +=
					!item->send_header.approved;
				queues->forward_at_us = 0;
				queues_schedule(room, &room->seats[number]);
			}
}

/* True if the message is processed, which only one whose `turn` it is can be. */
static bool forward_one(struct item *item, struct reassembly *reassembly, bool turn)
{
	struct engine *engine = item->room->engine;
	if (!send_header_read(&item->send_header,
			      (struct bytes){reassembly->bytes, reassembly->size}, item->channel)) {
		if (turn)
			engine_drop(engine, DROP_MALFORMED);
		return turn;
	}
	if (!reassembly->expires_us)
		reassembly->expires_us = engine->now_us + FORWARD_TIMEOUT_US;
	if (reassembly->state == FORWARD_NEW && is_held(item)) {
		show_authorities(item, reassembly);
		if (reassembly->state == FORWARD_NEW)
			return false;
	}
	if (!turn || (reassembly->state == FORWARD_HELD && engine->now_us < reassembly->expires_us))
		return false;
	if (reassembly->state == FORWARD_HELD)
		give_up(item);
	else if (item->send_header.to == TO_RELAY_VERDICT)
		take_approval(item);
	else if (reassembly->state != FORWARD_REFUSED)
		return forward(item, reassembly);
	return true;
}

/* Held messages are shown without waiting for their turn, but in order. True if any must wait. */
static bool forward_channel(struct item *item)
{
	struct message_receiver *in = receiver_of(item->queues, item->channel);
	bool in_order = item->channel != CHANNEL_UNORDERED, waiting = false;
	uint32_t expected = in->next;
	for (struct reassembly *reassembly = in->oldest, *later; reassembly; reassembly = later) {
		later = reassembly->later;
		if (in_order && (reassembly->missing || reassembly->first != expected))
			break;
		expected = reassembly->first + message_pieces(reassembly->size);
		if (reassembly->missing)
			continue;
		if (!forward_one(item, reassembly, !in_order || !waiting)) {
			waiting = true;
			if (in_order && reassembly->state == FORWARD_NEW && is_held(item))
				break;
			continue;
		}
		message_receiver_remove(in, reassembly);
		reassembly_free(&item->room->messages->arrivals, reassembly);
		if (item->channel != CHANNEL_LATEST)
			queues_owe_receipt(item->room, item->queues, item->channel);
	}
	return waiting;
}

static bool tell_loss(struct room *room, const struct seat *seat)
{
	uint16_t blocker;
	room->messages->audience[0] = seat->number;
	return delivery_make(room,
			     &(struct dispatch){.delivery_header = {DELIVERY_LOST, seat->number},
						.readers = 1,
						.low_rate = true},
			     &blocker);
}

void flow_control_run(struct room *room, struct seat *seat)
{
	struct item item = {.room = room, .sender = seat, .queues = queues_of(room, seat)};
	bool waiting = false;
	for (item.channel = 0; item.channel < CHANNELS; item.channel++)
		waiting |= forward_channel(&item);
	if (item.queues->loss_pending && tell_loss(room, seat))
		item.queues->loss_pending = false;
	item.queues->forward_at_us =
		waiting || item.queues->loss_pending ? room->engine->now_us + RETRY_US : NEVER;
}

void flow_control_take_latest(struct room *room, struct seat *seat, struct bytes message,
			      const struct send_header *send_header)
{
	struct message_store *arrivals = &room->messages->arrivals;
	struct seat_queues *queues = queues_of(room, seat);
	struct item item = {room, seat, queues, CHANNEL_LATEST, *send_header};
	bool taken = !must_wait(&item, CHANNEL_LATEST, 0);
	if (taken && !is_held(&item)) {
		taken = forward(&item, &(struct reassembly){0});
	} else if (taken) {
		taken = arrivals->used < ARRIVALS_BYTES_MAX / 2 &&
			message_receiver_put(&queues->held_latest, arrivals,
					     queues->held_latest_end, message);
		queues->held_latest_end += taken ? message_pieces((uint32_t)message.size) : 0;
	}
	room->engine->counters->messages_dropped += !taken;
}
