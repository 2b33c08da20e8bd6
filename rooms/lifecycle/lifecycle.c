#include "rooms/lifecycle/lifecycle.h"

#include "rooms/messages/messages.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"
#include "rooms/room/results.h"
#include "rooms/rx/inputs.h"

enum {
	/* After the last frame: time to report a result, and the most that a slow seat is given. */
	RESULT_WAIT_US = 1500 * US_PER_MS,
	CLOSING_US_MAX = 10 * US_PER_S,
	CLOSING_POLL_US = 100 * US_PER_MS,
};

/* Record numbers are nonces and never wrap. At 240 Hz this is half a year. */
#define RECORDS_MAX UINT32_C(0xf0000000)

/* A pause and a resume between the same two frames cancel out in the log. */
enum engine_error lifecycle_pause(struct room *room)
{
	if (room->state != ROOM_RUNNING && room->state != ROOM_PAUSED)
		return ENGINE_WRONG_STATE;
	if (room->state == ROOM_PAUSED)
		return ENGINE_OK;
	room->state = ROOM_PAUSED;
	room->pending = room->pending & PENDING_RESUMED ? room->pending & ~PENDING_RESUMED
							: room->pending | PENDING_PAUSED;
	checkpoints_renew(room);
	report_room_event(room, EVENT_PAUSED);
	return ENGINE_OK;
}

enum engine_error lifecycle_resume(struct room *room)
{
	if (room->state != ROOM_RUNNING && room->state != ROOM_PAUSED)
		return ENGINE_WRONG_STATE;
	if (room->state == ROOM_RUNNING)
		return ENGINE_OK;
	room->state = ROOM_RUNNING;
	room->pending = room->pending & PENDING_PAUSED ? room->pending & ~PENDING_PAUSED
						       : room->pending | PENDING_RESUMED;
	checkpoints_renew(room);
	report_room_event(room, EVENT_RESUMED);
	return ENGINE_OK;
}

void lifecycle_end(struct room *room, enum reason reason)
{
	if (room->state >= ROOM_CLOSING)
		return;
	/* A match that never began has no log to end. */
	room->pending = room->state == ROOM_WAITING ? 0 : room->pending | PENDING_END;
	room->state = ROOM_CLOSING;
	room->end_reason = reason;
	room->ended_us = room->engine->now_us;
	room_wake_by(room, room->engine->now_us);
}

void lifecycle_idle(struct room *room)
{
	for_each_seat (seat, room)
		if (seat->state == SEAT_CONNECTED)
			return;
	room->tick_at_us += (uint64_t)(room->tick_hz - 1) * room->period_us;
}

void lifecycle_wake(struct room *room)
{
	uint64_t now_us = room->engine->now_us;
	if (room->state != ROOM_WAITING || room->tick_at_us <= now_us)
		return;
	room->tick_at_us = now_us + (room->tick_at_us - now_us) % room->period_us;
	room_schedule(room);
}

static void start(struct room *room)
{
	lifecycle_wake(room);
	room->state = ROOM_RUNNING;
	room->pending |= PENDING_ROSTER;
	if (room->settings.time_limit_s)
		room->end_by_us =
			room->engine->now_us + (uint64_t)room->settings.time_limit_s * US_PER_S;
	report_room_event(room, EVENT_STARTED);
}

struct seat_counts {
	unsigned present, expected,
		ever_joined; /* actors; the away and substitutes count as present */
	uint64_t next_expiry_us;
};

static struct seat_counts expire_seats(struct room *room)
{
	struct seat_counts seat_counts = {.next_expiry_us = NEVER};
	for_each_seat (seat, room) {
		const struct seat_detail *detail = seat_detail(room, seat);
		if (seat->state == SEAT_RESERVED || seat->state == SEAT_AWAY) {
			if (room->engine->now_us >= detail->held_until_us)
				seat_leave(room, seat,
					   seat->state == SEAT_AWAY ? REASON_TIMED_OUT
								    : REASON_TICKET_EXPIRED);
			else
				seat_counts.next_expiry_us =
					min(seat_counts.next_expiry_us, detail->held_until_us);
		}
		if (seat->number < room->actor_end) {
			seat_counts.present +=
				seat_is_held(seat) &&
				(detail->ever_joined ||
				 (detail->substitutes && room->state != ROOM_WAITING));
			seat_counts.expected += seat->state == SEAT_RESERVED;
			seat_counts.ever_joined += detail->ever_joined;
		}
	}
	if (seat_counts.present)
		room->empty_since_us = NEVER;
	else
		room->empty_since_us = min(room->empty_since_us, room->engine->now_us);
	return seat_counts;
}

static uint64_t empty_until_us(const struct room *room)
{
	if (room->empty_since_us == NEVER)
		return NEVER;
	return room->empty_since_us + (uint64_t)room->settings.empty_timeout_ms * US_PER_MS;
}

static uint64_t poll_empty(struct room *room, const struct seat_counts *seat_counts)
{
	const struct room_settings *settings = &room->settings;
	if (seat_counts->expected)
		return NEVER;
	/* If a new room's tickets are all voided, its matchmaker needs time to give out others. */
	uint64_t min_life_us = min((uint64_t)settings->start_timeout_ms * US_PER_MS,
				   (uint64_t)settings->ticket_ttl_s * US_PER_S);
	uint64_t close_at_us = max(room->run_began_us + min_life_us, empty_until_us(room));
	if (room->engine->now_us >= close_at_us)
		lifecycle_end(room, seat_counts->ever_joined ? REASON_EVERYONE_LEFT
							     : REASON_NOBODY_JOINED);
	return close_at_us;
}

static uint64_t poll_waiting(struct room *room, const struct seat_counts *seat_counts)
{
	uint64_t now_us = room->engine->now_us;
	if (!seat_counts->present)
		return poll_empty(room, seat_counts);
	if (room->start_by_us == NEVER)
		room->start_by_us = now_us + (uint64_t)room->settings.start_timeout_ms * US_PER_MS;
	if (seat_counts->expected && now_us < room->start_by_us)
		return room->start_by_us;
	start(room);
	return now_us;
}

static bool inputs_remain(const struct room *room)
{
	for_each_actor (seat, room)
		if (seat->flags & SEAT_QUEUED)
			return true;
	return false;
}

static uint64_t poll_running(struct room *room)
{
	uint64_t now_us = room->engine->now_us;
	if (now_us >= room->end_by_us || room->log.end_record > RECORDS_MAX) {
		lifecycle_end(room, REASON_TIME_LIMIT);
	} else if (now_us >= empty_until_us(room)) {
		if (room->state == ROOM_RUNNING && inputs_remain(room))
			return now_us + room->period_us;
		lifecycle_end(room, REASON_EVERYONE_LEFT);
	}
	return min(room->end_by_us, empty_until_us(room));
}

/* Whether its game has had the last frame for long enough to report a result. */
static bool had_time_to_report(const struct room *room, const struct seat *seat)
{
	uint64_t since_us = room->ended_us;
	if (!(seat->flags & SEAT_SPECTATING)) {
		if (seat->game_behind)
			return false;
		since_us = max(since_us, seat_detail(room, seat)->game_caught_up_us);
	}
	return room->engine->now_us - since_us >= RESULT_WAIT_US + room->period_us;
}

/* Whether the seat has all frames and has had time to answer, or has had all the time it gets. */
static bool is_finished(const struct room *room, const struct seat *seat)
{
	uint64_t waited_us = room->engine->now_us - room->ended_us;
	uint64_t delay_us = seat->flags & SEAT_SPECTATING
				    ? (uint64_t)room->settings.spectator_delay_ms * US_PER_MS
				    : 0;
	/* The players may still have history to give for the replay. */
	return !room->head.frame || waited_us >= delay_us + CLOSING_US_MAX ||
	       (!room->backfill.active && seat->flags & SEAT_KEYED &&
		seat->acked == room->log.end_record && !seat_detail(room, seat)->loading &&
		had_time_to_report(room, seat) && !messages_are_pending(room, seat));
}

static uint64_t poll_closing(struct room *room)
{
	struct engine *engine = room->engine;
	bool anyone_connected = false;
	if (room->pending & PENDING_END)
		return room->tick_at_us;
	uint64_t began = tx_total(&engine->tx);
	for_each_seat (seat, room) {
		if (tx_turn_is_over(&engine->tx, began))
			return engine->now_us + TURN_GAP_US;
		if (seat->state == SEAT_CONNECTED && is_finished(room, seat))
			seat_leave(room, seat, room->end_reason);
		anyone_connected |= seat->state == SEAT_CONNECTED;
	}
	if (anyone_connected)
		return engine->now_us + CLOSING_POLL_US;

	for_each_seat (seat, room) {
		if (seat_is_held(seat))
			seat_leave(room, seat, room->end_reason);
		inputs_discard(room, seat);
	}
	room_stop(room, ROOM_CLOSED);
	return engine->now_us;
}

uint64_t lifecycle_poll(struct room *room)
{
	if (room->frozen)
		return NEVER;
	if (room->state == ROOM_CLOSING)
		return poll_closing(room);
	struct seat_counts seat_counts = expire_seats(room);
	return min(seat_counts.next_expiry_us, room->state == ROOM_WAITING
						       ? poll_waiting(room, &seat_counts)
						       : poll_running(room));
}

bool lifecycle_linger(struct room *room)
{
	uint64_t now_us = room->engine->now_us;
	room->replay_at_us = report_records(room);
	bool streamed = room->control_generation != room->engine->control_generation ||
			room->streamed_record >= room->log.end_record;
	if (streamed && room->state == ROOM_CLOSED && !room->final_report_sent)
		room->final_report_sent = results_publish(room) && report_room(room, 0);
	room->housekeeping_at_us = now_us + (streamed ? US_PER_S : CLOSING_POLL_US);
	return now_us < room->release_at_us;
}
