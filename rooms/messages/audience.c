/* Who a message is for. */
#include "rooms/messages/internal.h"
#include "rooms/state/state_room.h"

/* Messages are not delayed as frames are, so a delayed spectator gets none. */
static unsigned add(struct room *room, const struct seat *seat, unsigned count)
{
	if (seat && seat_is_held(seat) && !(room->delays && seat->flags & SEAT_SPECTATING))
		room->messages->audience[count++] = seat->number;
	return count;
}

static unsigned list_everyone(struct room *room, const struct seat *sender)
{
	unsigned count = 0;
	for_each_seat (seat, room)
		if (seat != sender)
			count = add(room, seat, count);
	return count;
}

static unsigned list_nearby(struct room *room, const struct seat *sender)
{
	uint16_t *audience = room->messages->audience;
	unsigned near = state_room_list_near(room, sender, audience), count = 0;
	for (unsigned i = 0; i < near; i++)
		count = add(room, &room->seats[audience[i]], count);
	return count;
}

static unsigned list_chosen(struct room *room, struct bytes seats)
{
	unsigned count = 0;
	for (struct reader reader = reader_of(seats.data, seats.size); reader_left(&reader);) {
		uint16_t number = read_u16(&reader);
		if (number < room->seat_count)
			count = add(room, &room->seats[number], count);
	}
	return count;
}

/* They are looked for at most once a tick, and when somebody comes or goes. */
unsigned audience_list_authorities(struct room *room, const struct seat *sender)
{
	struct messages *messages = room->messages;
	if (room->engine->now_us >= messages->authorities_until_us) {
		messages->authorities_until_us = room->engine->now_us + room->period_us;
		messages->authority_count = 0;
		for_each_actor (seat, room)
			if (seat_is_held(seat) && seat_detail(room, seat)->role == ROLE_AUTHORITY)
				messages->authorities[messages->authority_count++] = seat->number;
	}
	unsigned count = 0;
	for (unsigned i = 0; i < messages->authority_count; i++)
		if (messages->authorities[i] != sender->number)
			count = add(room, &room->seats[messages->authorities[i]], count);
	return count;
}

unsigned audience_list(struct room *room, const struct seat *sender,
		       const struct send_header *send_header)
{
	switch (send_header->to) {
	case TO_EVERYONE:
		return list_everyone(room, sender);
	case TO_SEATS:
		return list_chosen(room, send_header->seats);
	case TO_AUTHORITY:
		return audience_list_authorities(room, sender);
	case TO_HOST:
		return room->state_room ? add(room, state_room_host(room), 0) : 0;
	default:
		return room->state_room ? list_nearby(room, sender) : 0;
	}
}
