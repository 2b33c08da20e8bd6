#include "rooms/failover/evictions.h"
#include "rooms/lifecycle/lifecycle.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/messages/messages.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/generations.h"
#include "rooms/room/record_keys.h"
#include "rooms/room/reports.h"
#include "rooms/room/results.h"
#include "rooms/rx/inputs.h"
#include "rooms/state/state_room.h"

enum { LOSSY_CLOSE_COPIES = 3 };

static void set_state(struct room *room, struct seat *seat, enum seat_state state)
{
	struct engine *engine = room->engine;
	engine->counters->players -= seat->state == SEAT_CONNECTED;
	engine->counters->players += state == SEAT_CONNECTED;
	seat->state = state;
	if (state != SEAT_CONNECTED) {
		seat->flags &= ~SEAT_BEHIND;
		seat_detail(room, seat)->loading = NULL;
		checkpoints_note_absence(room, seat);
	}
	if (state == SEAT_LEFT)
		inputs_stop_awaiting(room, seat);
	if (!(seat->flags & SEAT_SPECTATING))
		room->pending |= PENDING_ROSTER;
	room_wake_by(room, engine->now_us);
}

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
	/* A crash may have hidden tickets that the last run gave out; theirs are never used again.
	 */
	uint32_t first_of_run = (room->run.epoch - 1) * GENERATIONS_PER_EPOCH;
	uint32_t generation = request->generation > detail->generation
				      ? request->generation
				      : (uint32_t)max(detail->generation, first_of_run) + 1;

	tx_flush(room->engine);
	seat_reset(room, seat, request->role, generation);
	detail->unlogged_departure = departure;
	detail->expires_unix_s = request->expires_unix_s;
	set_state(room, seat, SEAT_RESERVED);
	checkpoints_renew(room);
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
		set_state(room, seat, SEAT_CONNECTED);
		report_seat_event(room, EVENT_JOINED, seat);
	}
}

void seat_go_away(struct room *room, struct seat *seat)
{
	seat->flags &= ~SEAT_KEYED;
	seat_detail(room, seat)->held_until_us =
		room->engine->now_us + (uint64_t)room->settings.grace_ms * US_PER_MS;
	set_state(room, seat, SEAT_AWAY);
	report_seat_event(room, EVENT_AWAY, seat);
}

void seat_leave(struct room *room, struct seat *seat, enum reason reason)
{
	if (seat->state == SEAT_CONNECTED)
		seat_send_close(room, seat, reason);
	seat_detail(room, seat)->reason = reason;
	set_state(room, seat, SEAT_LEFT);
	if (seat_detail(room, seat)->ever_joined)
		record_keys_change(room);
	messages_note_departure(room, seat);
	if (room->state_room)
		state_room_note_departure(room, seat);
	/* The closing event speaks for all who stayed to the end. */
	if (room->state < ROOM_CLOSING)
		report_seat_event(room, EVENT_LEFT, seat);
}

void seat_evict(struct room *room, struct seat *seat, enum reason reason)
{
	inputs_discard(room, seat);
	if (!seat_is_held(seat))
		return;
	seat_leave(room, seat, reason);
	evictions_note(room, seat, reason);
}

void seat_send_close(struct room *room, struct seat *seat, enum reason reason)
{
	/* The room may be gone before the client's next datagram could ask for it again. */
	bool is_last_chance = seat->state == SEAT_CONNECTED && link_is_lossy(&seat->link);
	for (int copies = is_last_chance ? LOSSY_CLOSE_COPIES : 1; copies; copies--) {
		struct writer parts = notice_begin(room);
		write_part(&parts, PART_CLOSE, &(uint8_t){reason}, 1);
		notice_send(room, seat, &parts);
	}
}

struct seat_quality seat_quality(const struct room *room, const struct seat *seat)
{
	const struct link *link = &seat->link;
	struct seat_quality quality = seat_detail(room, seat)->quality;
	quality.packets_up += link->highest - LINK_ORIGIN;
	quality.lost_up += link->highest - link->received;
	quality.packets_down += link->acked - LINK_ORIGIN;
	quality.lost_down += link->acked - min(link->delivered, link->acked);
	if (link->acked != LINK_ORIGIN) {
		quality.rtt_us = link->rtt_us;
		quality.jitter_us = link->jitter_us;
	}
	return quality;
}
