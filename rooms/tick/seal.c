/* Sealing: all that has happened in a room since its last frame becomes the next. */
#include "rooms/tick/internal.h"

#include "rooms/failover/evictions.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/input_queue.h"
#include "rooms/lockstep/snapshots.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/roster.h"

static void log_pending_before_inputs(struct room *room, struct frame_writer *frame,
				      unsigned pending)
{
	if (pending & PENDING_RESUMED)
		frame_add(frame, &(struct entry){.kind = ENTRY_RESUMED});
	if (pending & PENDING_ROSTER)
		roster_log_arrivals(room, frame);
}

static void log_pending_after_inputs(struct room *room, struct frame_writer *frame,
				     unsigned pending)
{
	if (pending & PENDING_ROSTER) {
		roster_log_departures(room, frame);
		evictions_log(room, frame);
	}
	if (pending & PENDING_DESYNC)
		desyncs_log(room, frame);
	snapshots_log(room, frame, pending);
	if (pending & PENDING_END)
		frame_add(frame,
			  &(struct entry){.kind = ENTRY_END, .reason = room->lifecycle.end_reason});
	else if (pending & PENDING_PAUSED)
		frame_add(frame, &(struct entry){.kind = ENTRY_PAUSED});
}

struct digest_job seal_frame(struct room *room)
{
	struct frame_writer frame;
	unsigned pending = room_take_pending(room);
	room->engine->counters->frames++;

	frame_begin(&frame, room);
	if (__builtin_expect(pending, 0))
		log_pending_before_inputs(room, &frame, pending);
	input_queue_log(room, &frame);
	if (__builtin_expect(pending, 0))
		log_pending_after_inputs(room, &frame, pending);
	return frame_finish(&frame);
}
