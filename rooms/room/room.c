#include "rooms/room/room.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/history_window.h"

enum { PENDING_STATE_CHANGES = PENDING_PAUSED | PENDING_RESUMED | PENDING_END };

uint32_t room_oldest_frame(const struct room *room)
{
	const struct log *log = &room->log;
	if (log->oldest_record == log->end_record)
		return room->head.frame;
	/* The oldest record may be the tail of a frame, so that frame does not count. */
	return log->oldest_record ? log_record(log, log->oldest_record).frame + 1 : 0;
}

/* With the record before, since the frame of the oldest one does not count as whole. */
static void keep_from(uint32_t *first, uint32_t record)
{
	*first = (uint32_t)min(*first, record - (record > 0));
}

void room_trim_log(struct room *room)
{
	struct retention retention = {room->snapshot_record,
				      room->is_state_room ? 0 : room->replay_stream.stored_record};
	if (room->delays && room->first_spectator < room->seat_count)
		keep_from(&retention.needed, room->spectator_delay.horizon.record);
	for_each_seat (seat, room) {
		uint32_t first = seat->acked;
		if (seat->flags & SEAT_BEHIND && seat_detail(room, seat)->window)
			first = (uint32_t)max(first,
					      seat_detail(room, seat)->window->log.end_record);
		if (first < room->log.oldest_record)
			continue;
		if (seat->state == SEAT_CONNECTED)
			keep_from(&retention.needed, first);
		else if (seat->state == SEAT_AWAY)
			keep_from(&retention.wanted,
				  first); /* it may return while control is away */
	}
	tx_flush(room->engine);
	log_trim(&room->log, retention);
}

static bool may_become(enum room_state from, enum room_state to)
{
	if (to == ROOM_RUNNING || to == ROOM_PAUSED)
		return from == ROOM_RUNNING || from == ROOM_PAUSED ||
		       (from == ROOM_WAITING && to == ROOM_RUNNING);
	return to == ROOM_CLOSING ? from < ROOM_CLOSING : to != ROOM_WAITING && from < ROOM_CLOSED;
}

void room_set_state(struct room *room, enum room_state state)
{
	assert(state != room->state && may_become(room->state, state));
	bool has_log = room->state != ROOM_WAITING;
	bool log_is_paused = room_log_is_paused(room);
	room->state = state;

	if (state == ROOM_CLOSING) {
		room->pending = has_log ? room->pending | PENDING_END : 0;
	} else if (state >= ROOM_CLOSED) {
		for (unsigned timer = 0; timer < TIMER_COUNT; timer++)
			room_set_timer(room, timer,
				       timer < TIMER_REPLAY_STREAM ? NEVER : room->engine->now_us);
	} else {
		/* A pause and a resume between the same two frames cancel out. */
		room->pending &= ~PENDING_STATE_CHANGES;
		if (log_is_paused != (state == ROOM_PAUSED))
			room->pending |= log_is_paused ? PENDING_RESUMED : PENDING_PAUSED;
	}
}

void room_restore_state(struct room *room, enum room_state state, bool log_is_paused)
{
	assert(room->state == ROOM_WAITING && state < ROOM_CLOSED);
	room->state = state;
	room->pending = PENDING_ROSTER;
	if (state != ROOM_CLOSING && log_is_paused != (state == ROOM_PAUSED))
		room->pending |= log_is_paused ? PENDING_RESUMED : PENDING_PAUSED;
}

void room_set_freeze(struct room *room, enum freeze freeze)
{
	assert(freeze == FROZEN_LEAVING || room->state != ROOM_MOVED);
	assert(freeze != FROZEN_ARRIVING || room->freeze == THAWED);
	room->freeze = freeze;
}

void room_add_pending(struct room *room, enum pending entry)
{
	assert(!(entry & PENDING_STATE_CHANGES));
	assert(entry == PENDING_ROSTER || (!room->is_state_room && room->state < ROOM_CLOSING));
	room->pending |= entry;
}

void room_cancel_pending(struct room *room, enum pending entry)
{
	assert(!(entry & PENDING_STATE_CHANGES));
	room->pending &= ~entry;
}

void room_schedule(struct room *room)
{
	uint64_t due_us = NEVER;
	for (unsigned timer = 0; timer < TIMER_COUNT; timer++)
		due_us = min(due_us, room->timers[timer]);
	room->in_service = false;
	wheel_set(&room->engine->wheel, room_index(room), due_us);
}

void room_wake_by(struct room *room, uint64_t due_us)
{
	if (due_us < room->timers[TIMER_HOUSEKEEPING])
		room_set_timer(room, TIMER_HOUSEKEEPING, due_us);
}

void room_request_checkpoint(struct room *room)
{
	room->checkpoint_requests++;
	if (room->has_standby)
		room_wake_by(room, room->engine->now_us);
}
