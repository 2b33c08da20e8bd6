#include "rooms/lifecycle/seats.h"

#include "rooms/failover/evictions.h"
#include "rooms/lifecycle/lifecycle.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/hold.h"
#include "rooms/lockstep/input_queue.h"
#include "rooms/messages/introductions.h"
#include "rooms/messages/messages.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/record_keys.h"
#include "rooms/room/reports.h"
#include "rooms/room/results.h"
#include "rooms/state/state_room.h"

void seat_reset(struct room *room, struct seat *seat, enum role role, uint32_t generation)
{
	*seat_detail(room, seat) = (struct seat_detail){
		.generation = generation,
		.role = role,
		.held_until_us =
			room->engine->now_us + (uint64_t)room->settings.ticket_ttl_s * US_PER_S,
	};
	*seat = (struct seat){
		.room = seat->room,
		.number = seat->number,
		.state = SEAT_RESERVED,
		.credit = room->credit_limit,
		.link = link_start(0),
		.flags = (role == ROLE_SPECTATOR ? SEAT_SPECTATING : 0) |
			 (room->encrypted ? SEAT_ENCRYPTED : 0),
	};
	results_forget(room, seat);
	desyncs_forget(room, seat);
}

void seat_reserve(struct room *room, struct seat *seat, const struct seat_request *request)
{
	struct seat_detail *detail = seat_detail(room, seat);
	bool in_log = detail->logged_state != SEAT_FREE && detail->logged_state != SEAT_LEFT;
	uint8_t departure = in_log ? detail->reason : detail->unlogged_departure;
	/* A crash may have hidden the last run's tickets, so their numbers are skipped. */
	uint32_t first_of_run = (room->run.epoch - 1) * GENERATIONS_PER_EPOCH;
	uint32_t generation = request->generation > detail->generation
				      ? request->generation
				      : (uint32_t)max(detail->generation, first_of_run) + 1;

	tx_flush(room->engine);
	seat_reset(room, seat, request->role, generation);
	detail->unlogged_departure = departure;
	detail->expires_unix_s = request->expires_unix_s;
	seat_set_state(room, seat, SEAT_RESERVED);
	room_request_checkpoint(room);
}

void seat_connect(struct room *room, struct seat *seat)
{
	struct seat_detail *detail = seat_detail(room, seat);
	detail->quality.reconnects += detail->ever_joined;
	detail->ever_joined = true;
	seat->flags |= SEAT_KEYED;
	seat->heard_ms = seat->progress_ms = room->engine->now_ms;
	room->engine->counters->joins++;
	lifecycle_wake(room);
	if (seat->state != SEAT_CONNECTED) {
		seat_set_state(room, seat, SEAT_CONNECTED);
		report_seat_event(room, EVENT_JOINED, seat);
	}
}

void seat_leave(struct room *room, struct seat *seat, enum reason reason)
{
	if (seat->state == SEAT_CONNECTED)
		seat_send_close(room, seat, reason);
	seat_detail(room, seat)->reason = reason;
	seat_set_state(room, seat, SEAT_LEFT);
	if (!(seat->flags & SEAT_SPECTATING))
		lifecycle_note_departure(room);
	/* A room that waits logs nothing, so they would keep the seat from the next player. */
	if (room->state == ROOM_WAITING)
		input_queue_discard(room, seat);
	hold_release_seat(room, seat);
	if (seat_detail(room, seat)->ever_joined)
		record_keys_change(room);
	messages_note_departure(room, seat);
	introductions_note_departure(room, seat);
	if (room->state_room)
		state_room_note_departure(room, seat);
	/* The closing event speaks for all who stayed to the end. */
	if (room->state < ROOM_CLOSING)
		report_seat_event(room, EVENT_LEFT, seat);
}

void seat_evict(struct room *room, struct seat *seat, enum reason reason)
{
	input_queue_discard(room, seat);
	if (!seat_is_held(seat))
		return;
	seat_leave(room, seat, reason);
	evictions_note(room, seat, reason);
}
