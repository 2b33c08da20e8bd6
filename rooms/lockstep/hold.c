#include "rooms/lockstep/hold.h"

#include "rooms/lockstep/input_queue.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"

enum {
	/* Longer than a retransmission takes on any link that a match can be played on. */
	HELD_EVENT_AFTER_US = US_PER_S,
	HELD_EVENT_GAP_US = 10 * US_PER_S,
};

uint32_t hold_elapsed_ms(const struct room *room)
{
	return room->hold.active
		       ? (uint32_t)((room->engine->now_us - room->hold.began_us) / US_PER_MS)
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

static void publish_if_long(struct room *room)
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

/*
 * An input for a later frame counts too: it shows that the player has none for this one. A player
 * who drops out while the frame is held is given the rest of `wait_ms` to come back.
 */
static bool is_missing(const struct room *room, const struct seat *seat)
{
	bool on_its_way = seat->state == SEAT_CONNECTED && !(seat->flags & SEAT_KEYED);
	return (seat_is_playing(seat) || on_its_way || seat->flags & SEAT_AWAITED) &&
	       !seat_has_inputs(seat) && seat_detail(room, seat)->role == ROLE_PLAYER;
}

bool hold_frame(struct room *room)
{
	assert_slow(room->waits);
	uint64_t now_us = room->engine->now_us;
	if (!room->hold.active)
		room->hold.until_us = now_us + (uint64_t)room->settings.wait_ms * US_PER_MS;
	bool may_hold = room->head.frame > 0 && now_us < room->hold.until_us &&
			!(room->pending & (PENDING_PAUSED | PENDING_RESUMED | PENDING_END));

	room->hold.active = false;
	for_each_actor (seat, room) {
		bool missing = may_hold && is_missing(room, seat);
		seat->flags &= ~SEAT_AWAITED;
		if (missing) {
			seat->flags |= SEAT_AWAITED;
			room->hold.active = true;
			/* Its input may await credit, which otherwise comes with frames. */
			input_queue_add_credit(room, seat);
		}
	}
	if (!room->hold.active)
		return false;
	room_set_timer(room, TIMER_TICK, min(room->timers[TIMER_TICK], room->hold.until_us));
	publish_if_long(room);
	return true;
}

void hold_release_seat(struct room *room, struct seat *seat)
{
	if (!(seat->flags & SEAT_AWAITED))
		return;
	seat->flags &= ~SEAT_AWAITED;
	for_each_actor (other, room)
		if (other->flags & SEAT_AWAITED)
			return;
	room_set_timer(room, TIMER_TICK, room->engine->now_us);
}
