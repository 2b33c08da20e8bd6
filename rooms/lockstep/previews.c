#include "rooms/lockstep/previews.h"

#include "rooms/lockstep/input_queue.h"
#include "rooms/room/engine_state.h"

enum {
	/* Earlier inputs that go along while they are unsealed, in case their preview was lost. */
	REPEATS = 2,
	/* So that one seat's datagrams cannot be multiplied without limit. */
	ROUNDS_PER_TICK = 4,
	BURST_TICKS = 2,
	/* The part's kind and length, the seat and the lead. */
	HEAD_BYTES = 3 + 1 + sizeof(uint16_t),
};

_Static_assert(HEAD_BYTES + sizeof(uint32_t) + ENTRY_BYTES_MAX <= PARTS_BYTES_MAX,
	       "any input fits");

void previews_note_connection(struct room *room, struct seat *seat)
{
	seat->has_previews = room->settings.previews && !room->is_state_room;
	seat_detail(room, seat)->next_previewed = seat->next_input;
	seat_detail(room, seat)->lead = 0;
}

void previews_note_lead(struct room *room, struct seat *seat, uint16_t lead)
{
	seat_detail(room, seat)->lead = lead;
}

static bool take_turn(const struct room *room, struct seat_detail *detail)
{
	uint64_t now_us = room->engine->now_us;
	if (detail->previews_us > now_us + (uint64_t)BURST_TICKS * room->period_us)
		return false;
	detail->previews_us = max(detail->previews_us, now_us) + room->period_us / ROUNDS_PER_TICK;
	return true;
}

/* The pairs from sequence number `first` on, or the newest of them that fit a datagram. */
static struct bytes choose_pairs(struct bytes waiting, uint16_t first)
{
	struct reader pairs = reader_of(waiting.data, waiting.size);
	for (struct entry entry; reader_left(&pairs);) {
		struct reader from_here = pairs;
		read_u32(&pairs);
		entry_read(&pairs, &entry);
		if (distance16(entry.sequence, first) >= 0 &&
		    reader_left(&from_here) <= PARTS_BYTES_MAX - HEAD_BYTES)
			return read_rest(&from_here);
	}
	return (struct bytes){0};
}

void previews_send(struct room *room, struct seat *seat)
{
	struct seat_detail *detail = seat_detail(room, seat);
	if (detail->next_previewed == seat->next_input || room->state >= ROOM_CLOSING ||
	    !take_turn(room, detail))
		return;
	uint8_t buffer[WAITING_INPUTS_BYTES_MAX];
	struct writer waiting = writer_of(buffer, sizeof buffer);
	input_queue_describe(room, seat, &waiting);
	assert(!waiting.failed);
	struct bytes pairs =
		choose_pairs(writer_bytes(&waiting), (uint16_t)(detail->next_previewed - REPEATS));
	detail->next_previewed = seat->next_input;

	for_each_actor (other, room) {
		if (other == seat || !seat_is_playing(other) || !pairs.size)
			continue;
		struct writer parts = notice_begin(room);
		write_part_head(&parts, PART_PREVIEW, 1 + sizeof detail->lead + pairs.size);
		write_u8(&parts, (uint8_t)seat->number);
		write_u16(&parts, detail->lead);
		write_bytes(&parts, pairs.data, pairs.size);
		room->engine->counters->previews += notice_send(room, other, &parts) > 0;
	}
}
