#include "rooms/messages/introductions.h"

#include "protocol/direct.h"
#include "rooms/room/engine_state.h"

enum { ANSWER_GAP_US = 100 * US_PER_MS };

/* Its address is one at which it has answered the relay. That of a gateway would be no use. */
static bool can_be_met(const struct room *room, const struct seat *seat)
{
	return seat_detail(room, seat)->is_direct && seat_is_reachable(seat) && !seat->peer.route;
}

/* A private address is of no use to a player outside, who should not learn it. */
static bool are_alike(const struct address *one, const struct address *other)
{
	return address_is_ipv4(one) == address_is_ipv4(other) &&
	       address_scope(one) == address_scope(other);
}

static struct introduction introduce(const struct room *room, const struct seat *seat,
				     const struct seat *other)
{
	struct introduction introduction = {
		.seat = (uint8_t)other->number,
		.relay_rtt_ms = (uint16_t)min(other->link.rtt_us / US_PER_MS, UINT16_MAX),
		.address = other->peer.address};
	uint8_t both[2][TAG_KEY_BYTES];
	memcpy(both[seat > other], seat->down_key, TAG_KEY_BYTES);
	memcpy(both[seat < other], other->down_key, TAG_KEY_BYTES);
	key_derive(introduction.key, KEY_BYTES, room->engine->config.entropy, "peers",
		   BYTES_OF(both));
	return introduction;
}

static void tell(struct room *room, struct seat *seat)
{
	uint8_t buffer[sizeof(uint32_t) + (size_t)DIRECT_ACTORS_MAX * INTRODUCTION_BYTES];
	struct writer body = writer_of(buffer, sizeof buffer);
	write_u32(&body, room->settings.held_kinds);
	for_each_actor (other, room) {
		if (other == seat || !can_be_met(room, seat) || !can_be_met(room, other) ||
		    !are_alike(&seat->peer.address, &other->peer.address))
			continue;
		struct introduction introduction = introduce(room, seat, other);
		introduction_write(&body, &introduction);
	}
	struct writer parts = notice_begin(room);
	write_part(&parts, PART_PEERS, buffer, writer_size(&body));
	notice_send(room, seat, &parts);
}

void introductions_answer(struct room *room, struct seat *seat)
{
	struct seat_detail *detail = seat_detail(room, seat);
	if (!detail->is_direct || room->engine->now_us < detail->introduced_us + ANSWER_GAP_US)
		return;
	detail->introduced_us = room->engine->now_us;
	tell(room, seat);
}

void introductions_note_departure(struct room *room, const struct seat *seat)
{
	if (!seat_detail(room, seat)->is_direct || room->state >= ROOM_CLOSING)
		return;
	for_each_actor (other, room)
		if (can_be_met(room, other))
			tell(room, other);
}
