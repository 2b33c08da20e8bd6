#include "rooms/lockstep/hold.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"

enum {
	/* Longer than a retransmission takes on any link that a match can be played on. */
	HELD_EVENT_AFTER_US = US_PER_S,
	HELD_EVENT_GAP_US = 10 * US_PER_S,
};

uint32_t hold_elapsed_ms(const struct room *room)
{
	return room->holding ? (uint32_t)((room->engine->now_us - room->hold.began_us) / US_PER_MS)
			     : 0;
}

static bool publish(struct room *room)
{
	struct ipc_event event = {
		.kind = EVENT_HELD, .frame = room->head.frame, .held_ms = hold_elapsed_ms(room)};
	uint16_t awaited[ACTORS_MAX] = {0};
	for_each_actor (seat, room)
		if (seat->flags & SEAT_AWAITED)
			awaited[event.seat_count++] = seat->number;
	return report_event(room, event, awaited, (struct bytes){0});
}

void hold_note_tick(struct room *room)
{
	struct hold *hold = &room->hold;
	uint64_t now_us = room->engine->now_us;
	if (hold->frame != room->head.frame) {
		hold->frame = room->head.frame;
		hold->began_us = now_us;
	}
	if (now_us < hold->began_us + HELD_EVENT_AFTER_US || now_us < hold->next_event_us ||
	    hold->published_frame == hold->frame)
		return;
	hold->next_event_us = now_us + HELD_EVENT_GAP_US;
	if (publish(room))
		hold->published_frame = hold->frame;
}
