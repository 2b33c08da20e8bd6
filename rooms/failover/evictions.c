#include "rooms/failover/evictions.h"

enum { SPECTATOR_OUT_BYTES = 7 };

void evictions_note(struct room *room, struct seat *seat, enum reason reason)
{
	room->evictions += room->evictions < RUN_REVISION_MAX;
	room_request_checkpoint(room);
	if (seat->flags & SEAT_SPECTATING) {
		seat_detail(room, seat)->unlogged_departure = reason;
		room_add_pending(room, PENDING_ROSTER);
	}
}

void evictions_log(struct room *room, struct frame_writer *frame)
{
	for_each_spectator (seat, room) {
		struct seat_detail *detail = seat_detail(room, seat);
		if (!detail->unlogged_departure)
			continue;
		frame_make_room(frame, part_bytes(SPECTATOR_OUT_BYTES));
		write_part_head(&frame->record, ENTRY_SPECTATOR_OUT, SPECTATOR_OUT_BYTES);
		write_u16(&frame->record, seat->number);
		write_u8(&frame->record, detail->unlogged_departure);
		/* The last that is void: the seat may have a new holder already. */
		write_u32(&frame->record, detail->generation - seat_is_held(seat));
		detail->unlogged_departure = REASON_NONE;
	}
}

static void replay_eviction(struct room *room, struct reader *body)
{
	uint16_t number = read_u16(body);
	uint8_t reason = read_u8(body);
	uint32_t generation = read_u32(body);
	if (body->failed || number >= room->seat_count)
		return;
	struct seat *seat = &room->seats[number];
	struct seat_detail *detail = seat_detail(room, seat);
	if (seat_is_held(seat) && detail->generation <= generation) {
		seat->state = SEAT_LEFT;
		detail->reason = reason;
	}
}

void evictions_replay(struct room *room, struct bytes entries)
{
	struct reader reader = reader_of(entries.data, entries.size);
	for (struct part part; read_part(&reader, &part);)
		if (part.kind == ENTRY_SPECTATOR_OUT)
			replay_eviction(room, &part.body);
}
