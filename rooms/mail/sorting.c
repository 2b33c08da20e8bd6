/*
 * Which of a seat's whole letters may pass. One that may not stays unacknowledged in its box, so
 * the sender's window bounds them, and in the end the sender finds its own queue full.
 */
#include "rooms/mail/office.h"

enum {
	BURST_US = US_PER_S,
	RETRY_US = 20 * US_PER_MS,
	/* A sender is modest while it is less than MODEST_US ahead of this rate. */
	MODEST_BYTES_PER_S = 8192,
	MODEST_US = 4 * US_PER_S,
	HELD_SERIAL_BITS = 20,
	HELD_KINDS = 32,
};

_Static_assert(ADDRESSEES_MAX <= 1 << (32 - HELD_SERIAL_BITS), "a held letter's id names its seat");

/* One letter, while it is looked at. */
struct item {
	struct room *room;
	struct seat *sender;
	struct box *box;
	enum channel channel;
	struct envelope envelope;
};

static bool is_held(const struct item *item)
{
	const struct envelope *envelope = &item->envelope;
	return envelope->kind < HELD_KINDS &&
	       item->room->settings.held_kinds >> envelope->kind & 1 &&
	       envelope->to < TO_RELAY_VERDICT && envelope->to != TO_AUTHORITY &&
	       seat_detail(item->room, item->sender)->role != ROLE_AUTHORITY;
}

static bool is_modest(const struct item *item)
{
	return item->box->allowances[item->channel].modest_us <
	       item->room->engine->now_us + MODEST_US;
}

static void charge(const struct item *item, uint64_t bytes)
{
	struct allowance *allowance = &item->box->allowances[item->channel];
	uint64_t now_us = item->room->engine->now_us;
	allowance->limit_us = max(allowance->limit_us, now_us) +
			      divide_up(bytes * US_PER_S, item->room->settings.mail_bytes_per_s);
	allowance->modest_us =
		min(max(allowance->modest_us, now_us) + bytes * US_PER_S / MODEST_BYTES_PER_S,
		    now_us + 3 * (uint64_t)MODEST_US);
}

/* The cheap reasons to wait, which need no list of the audience. */
static bool must_wait(const struct item *item, enum channel route, uint16_t blocker)
{
	struct room *room = item->room;
	return item->box->allowances[item->channel].limit_us > room->engine->now_us + BURST_US ||
	       (blocker && route != CHANNEL_LATEST &&
		delivery_is_blocked(room, &room->seats[blocker - 1], route, is_modest(item)));
}

static bool send_on(const struct item *item, enum channel route, uint32_t held, unsigned readers,
		    uint16_t *blocker)
{
	const struct envelope *envelope = &item->envelope;
	struct dispatch dispatch = {
		.postmark = {held ? POSTMARK_HELD : POSTMARK_MESSAGE, item->sender->number,
			     envelope->kind, held, item->channel},
		.data = envelope->data,
		.channel = route,
		.readers = readers,
		.at_once = held || envelope->flags & ENVELOPE_AT_ONCE,
		.modest = is_modest(item),
	};
	if (readers && !delivery_make(item->room, &dispatch, blocker))
		return false;
	charge(item, envelope->data.size + envelope->seats.size + LETTER_OVERHEAD_BYTES + readers);
	return true;
}

static void give_up(const struct item *item)
{
	item->room->engine->counters->messages_unclaimed++;
	item->box->owes_loss |= item->channel != CHANNEL_LATEST;
}

/* False if it must wait. */
static bool pass(const struct item *item, struct parcel_in *parcel)
{
	struct room *room = item->room;
	uint8_t to = item->envelope.to;
	if (must_wait(item, item->channel, parcel->blocker))
		return false;
	unsigned readers = audience_list(room, item->sender, &item->envelope);
	if (!readers && to == TO_HOST && room->settings.host && item->channel != CHANNEL_LATEST &&
	    room->engine->now_us < parcel->expires_us)
		return false;
	if (!send_on(item, item->channel, 0, readers, &parcel->blocker))
		return false;
	if (!readers && (to == TO_HOST || to == TO_AUTHORITY))
		give_up(item);
	else
		room->engine->counters->messages++;
	return true;
}

static void show_authorities(const struct item *item, struct parcel_in *parcel)
{
	struct room *room = item->room;
	enum channel route = item->channel == CHANNEL_ORDERED ? CHANNEL_ORDERED : CHANNEL_UNORDERED;
	if (must_wait(item, route, parcel->blocker))
		return;
	unsigned readers = audience_list_authorities(room, item->sender);
	uint32_t serial = room->mail->held_serial++ % ((1 << HELD_SERIAL_BITS) - 1) + 1;
	parcel->held = (uint32_t)item->sender->number << HELD_SERIAL_BITS | serial;
	if (!send_on(item, route, parcel->held, readers, &parcel->blocker))
		return;
	parcel->state = PARCEL_HELD;
	parcel->expires_us = room->engine->now_us + (readers ? PATIENCE_US : 0);
}

static void take_verdict(const struct item *item)
{
	struct room *room = item->room;
	uint32_t held = item->envelope.held, number = held >> HELD_SERIAL_BITS;
	struct box *box = number < room->seat_count ? room->mail->boxes[number] : NULL;
	if (!box || seat_detail(room, item->sender)->role != ROLE_AUTHORITY)
		return;
	for (unsigned channel = 0; channel < CHANNELS; channel++)
		for (struct parcel_in *parcel = box_stream(box, channel)->oldest; parcel;
		     parcel = parcel->later)
			if (parcel->state == PARCEL_HELD && parcel->held == held) {
				parcel->state =
					item->envelope.approved ? PARCEL_APPROVED : PARCEL_REFUSED;
				room->engine->counters->messages_refused +=
					!item->envelope.approved;
				box->sort_at_us = 0;
				box_schedule(room, &room->seats[number]);
			}
}

/* True if the letter is dealt with, which only one whose `turn` it is can be. */
static bool sort_one(struct item *item, struct parcel_in *parcel, bool turn)
{
	struct engine *engine = item->room->engine;
	if (!envelope_read(&item->envelope, (struct bytes){parcel->bytes, parcel->size},
			   item->channel)) {
		if (turn)
			engine_drop(engine, DROP_MALFORMED);
		return turn;
	}
	if (!parcel->expires_us)
		parcel->expires_us = engine->now_us + PATIENCE_US;
	if (parcel->state == PARCEL_NEW && is_held(item)) {
		show_authorities(item, parcel);
		if (parcel->state == PARCEL_NEW)
			return false;
	}
	if (!turn || (parcel->state == PARCEL_HELD && engine->now_us < parcel->expires_us))
		return false;
	if (parcel->state == PARCEL_HELD)
		give_up(item);
	else if (item->envelope.to == TO_RELAY_VERDICT)
		take_verdict(item);
	else if (parcel->state != PARCEL_REFUSED)
		return pass(item, parcel);
	return true;
}

/* Held letters are shown without waiting for their turn, but in order. True if any must wait. */
static bool sort_channel(struct item *item)
{
	struct mail_in *in = box_stream(item->box, item->channel);
	bool in_order = item->channel != CHANNEL_UNORDERED, waiting = false;
	uint32_t expected = in->next;
	for (struct parcel_in *parcel = in->oldest, *later; parcel; parcel = later) {
		later = parcel->later;
		if (in_order && (parcel->missing || parcel->first != expected))
			break;
		expected = parcel->first + letter_pieces(parcel->size);
		if (parcel->missing)
			continue;
		if (!sort_one(item, parcel, !in_order || !waiting)) {
			waiting = true;
			if (in_order && parcel->state == PARCEL_NEW && is_held(item))
				break;
			continue;
		}
		mail_in_remove(in, parcel);
		parcel_in_free(&item->room->mail->arrivals, parcel);
		if (item->channel != CHANNEL_LATEST)
			box_owe_receipt(item->room, item->box, item->channel);
	}
	return waiting;
}

static bool tell_loss(struct room *room, const struct seat *seat)
{
	uint16_t blocker;
	room->mail->audience[0] = seat->number;
	return delivery_make(room,
			     &(struct dispatch){.postmark = {POSTMARK_LOST, seat->number},
						.readers = 1,
						.modest = true},
			     &blocker);
}

void sorting_run(struct room *room, struct seat *seat)
{
	struct item item = {.room = room, .sender = seat, .box = box_of(room, seat)};
	bool waiting = false;
	for (item.channel = 0; item.channel < CHANNELS; item.channel++)
		waiting |= sort_channel(&item);
	if (item.box->owes_loss && tell_loss(room, seat))
		item.box->owes_loss = false;
	item.box->sort_at_us =
		waiting || item.box->owes_loss ? room->engine->now_us + RETRY_US : NEVER;
}

void sorting_take_latest(struct room *room, struct seat *seat, struct bytes letter,
			 const struct envelope *envelope)
{
	struct mail_store *arrivals = &room->mail->arrivals;
	struct box *box = box_of(room, seat);
	struct item item = {room, seat, box, CHANNEL_LATEST, *envelope};
	bool taken = !must_wait(&item, CHANNEL_LATEST, 0);
	if (taken && !is_held(&item)) {
		taken = pass(&item, &(struct parcel_in){0});
	} else if (taken) {
		taken = arrivals->used < ARRIVALS_BYTES_MAX / 2 &&
			mail_in_put(&box->held_latest, arrivals, box->held_latest_end, letter);
		box->held_latest_end += taken ? letter_pieces((uint32_t)letter.size) : 0;
	}
	room->engine->counters->messages_dropped += !taken;
}
