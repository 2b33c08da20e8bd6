#include "rooms/lifecycle/lifecycle.h"

#include "rooms/lifecycle/create.h"
#include "rooms/lifecycle/room_report.h"
#include "rooms/lifecycle/seating.h"
#include "rooms/lifecycle/seats.h"
#include "rooms/lockstep/input_queue.h"
#include "rooms/messages/messages.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/replay_stream.h"
#include "rooms/room/reports.h"
#include "rooms/room/results.h"

enum {
	/* After the last frame: time to report a result, and the most that a slow seat is given. */
	RESULT_WAIT_US = 1500 * US_PER_MS,
	CLOSING_US_MAX = 10 * US_PER_S,
	CLOSING_POLL_US = 100 * US_PER_MS,
	FREE_SEATS_POLL_US = 200 * US_PER_MS,
};

/* Record numbers are nonces and never wrap. At 240 Hz this is half a year. */
#define RECORDS_MAX UINT32_C(0xf0000000)

enum engine_error lifecycle_request_start(struct room *room)
{
	if (room->state >= ROOM_CLOSING)
		return ENGINE_WRONG_STATE;
	if (room->state == ROOM_WAITING) {
		room->lifecycle.start_requested = true;
		room_request_checkpoint(room);
		room_wake_by(room, room->engine->now_us);
	}
	return ENGINE_OK;
}

enum engine_error lifecycle_set_paused(struct room *room, bool paused)
{
	if (room->state != ROOM_RUNNING && room->state != ROOM_PAUSED)
		return ENGINE_WRONG_STATE;
	if (paused != (room->state == ROOM_PAUSED)) {
		room_set_state(room, paused ? ROOM_PAUSED : ROOM_RUNNING);
		room_request_checkpoint(room);
		report_room_event(room, paused ? EVENT_PAUSED : EVENT_RESUMED);
	}
	return ENGINE_OK;
}

void lifecycle_end(struct room *room, enum reason reason)
{
	if (room->state >= ROOM_CLOSING)
		return;
	room_set_state(room, ROOM_CLOSING);
	room->lifecycle.end_reason = reason;
	room->lifecycle.ended_us = room->engine->now_us;
	room_wake_by(room, room->engine->now_us);
}

void lifecycle_note_departure(struct room *room)
{
	room->lifecycle.free_seats_unreported = true;
}

void lifecycle_idle(struct room *room)
{
	for_each_seat (seat, room)
		if (seat->state == SEAT_CONNECTED)
			return;
	room_set_timer(room, TIMER_TICK,
		       room->timers[TIMER_TICK] + (uint64_t)(room->tick_hz - 1) * room->period_us);
}

void lifecycle_wake(struct room *room)
{
	uint64_t now_us = room->engine->now_us;
	if (room->state != ROOM_WAITING || room->timers[TIMER_TICK] <= now_us)
		return;
	room_set_timer(room, TIMER_TICK,
		       now_us + (room->timers[TIMER_TICK] - now_us) % room->period_us);
}

static void start(struct room *room)
{
	lifecycle_wake(room);
	room_set_state(room, ROOM_RUNNING);
	room_add_pending(room, PENDING_ROSTER);
	if (room->settings.time_limit_s)
		room->lifecycle.end_by_us =
			room->engine->now_us + (uint64_t)room->settings.time_limit_s * US_PER_S;
	report_room_event(room, EVENT_STARTED);
}

struct seat_counts {
	/* Of actors. Those who are away, and substitutes, count as present. */
	unsigned present, expected, loading, ever_joined;
	unsigned players;     /* who hold seats, and are not away */
	unsigned being_freed; /* left, with inputs that are still to be logged */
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
			seat_counts.loading += seat_is_held(seat) && detail->game_is_loading;
			seat_counts.ever_joined += detail->ever_joined;
			seat_counts.players += seat_is_held(seat) && seat->state != SEAT_AWAY &&
					       detail->role == ROLE_PLAYER;
			seat_counts.being_freed +=
				seat->state == SEAT_LEFT && seat_has_inputs(seat);
		}
	}
	if (seat_counts.present)
		room->lifecycle.empty_since_us = NEVER;
	else
		room->lifecycle.empty_since_us =
			min(room->lifecycle.empty_since_us, room->engine->now_us);
	return seat_counts;
}

static uint64_t empty_until_us(const struct room *room)
{
	if (room->lifecycle.empty_since_us == NEVER)
		return NEVER;
	return room->lifecycle.empty_since_us +
	       (uint64_t)room->settings.empty_timeout_ms * US_PER_MS;
}

static uint64_t poll_empty(struct room *room, const struct seat_counts *seat_counts)
{
	const struct room_settings *settings = &room->settings;
	if (seat_counts->expected)
		return NEVER;
	/* A matchmaker needs time to give out tickets, if it has voided all or given none yet. */
	uint64_t min_life_us = (uint64_t)settings->ticket_ttl_s * US_PER_S;
	if (room->actor_end)
		min_life_us = min(min_life_us, (uint64_t)settings->start_timeout_ms * US_PER_MS);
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
	bool is_requested = room->lifecycle.start_requested;
	if (!is_requested &&
	    (!room->settings.auto_start || seat_counts->players < room->settings.min_players)) {
		room->lifecycle.start_by_us = NEVER;
		return NEVER;
	}
	if (room->lifecycle.start_by_us == NEVER)
		room->lifecycle.start_by_us =
			now_us + (uint64_t)room->settings.start_timeout_ms * US_PER_MS;
	if (seat_counts->expected && !is_requested && now_us < room->lifecycle.start_by_us)
		return room->lifecycle.start_by_us;
	/* Both timeouts count from the same moment. */
	uint64_t load_by_us =
		room->lifecycle.start_by_us + (uint64_t)room->settings.load_timeout_ms * US_PER_MS;
	load_by_us -= min(load_by_us, (uint64_t)room->settings.start_timeout_ms * US_PER_MS);
	if (seat_counts->loading && now_us < load_by_us)
		return load_by_us;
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

/* Nobody could restore it, so Redis keeps its ending in case the node dies before it closes. */
static void report_if_empty(struct room *room, const struct seat_counts *seat_counts)
{
	bool *is_reported = &room->lifecycle.is_reported_empty;
	if (seat_counts->present || seat_counts->expected)
		*is_reported = false;
	else if (!*is_reported && room->settings.empty_timeout_ms)
		*is_reported = results_publish(room) && report_empty_room(room);
}

static uint64_t poll_running(struct room *room, const struct seat_counts *seat_counts)
{
	uint64_t now_us = room->engine->now_us;
	report_if_empty(room, seat_counts);
	/* A state room starts with its first join, so the others may well be still to come. */
	uint64_t close_at_us =
		room->is_state_room && seat_counts->expected ? NEVER : empty_until_us(room);
	if (now_us >= room->lifecycle.end_by_us || room->log.end_record > RECORDS_MAX) {
		lifecycle_end(room, REASON_TIME_LIMIT);
	} else if (room->settings.close_on_results && results_are_in(room)) {
		lifecycle_end(room, REASON_FINISHED);
	} else if (now_us >= close_at_us) {
		if (room->state == ROOM_RUNNING && inputs_remain(room))
			return now_us + room->period_us;
		lifecycle_end(room, REASON_EVERYONE_LEFT);
	}
	return min(room->lifecycle.end_by_us, close_at_us);
}

/* Whether its game has had the last frame for long enough to report a result. */
static bool had_time_to_report(const struct room *room, const struct seat *seat)
{
	uint64_t since_us = room->lifecycle.ended_us;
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
	uint64_t waited_us = room->engine->now_us - room->lifecycle.ended_us;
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
	/* Players go once they have the end, so after a crash only Redis could tell how it was. */
	if (room->lifecycle.reported_results != results_version(room) && results_publish(room) &&
	    report_room(room, 0))
		room->lifecycle.reported_results = results_version(room);
	if (room->pending & PENDING_END)
		return room->timers[TIMER_TICK];
	uint64_t began = tx_total(&engine->tx);
	for_each_seat (seat, room) {
		if (tx_turn_is_over(&engine->tx, began))
			return engine->now_us + TURN_GAP_US;
		if (seat->state == SEAT_CONNECTED && is_finished(room, seat))
			seat_leave(room, seat, room->lifecycle.end_reason);
		anyone_connected |= seat->state == SEAT_CONNECTED;
	}
	if (anyone_connected)
		return engine->now_us + CLOSING_POLL_US;

	for_each_seat (seat, room) {
		if (seat_is_held(seat))
			seat_leave(room, seat, room->lifecycle.end_reason);
		input_queue_discard(room, seat);
	}
	room_stop(room, ROOM_CLOSED);
	return engine->now_us;
}

static uint64_t poll_free_seats(struct room *room, const struct seat_counts *seat_counts)
{
	if (!room->lifecycle.free_seats_unreported || room->state >= ROOM_CLOSING)
		return NEVER;
	/* A control that misses this learns the count when it is back. */
	report_free_seats(room);
	room->lifecycle.free_seats_unreported = seat_counts->being_freed;
	return seat_counts->being_freed ? room->engine->now_us + FREE_SEATS_POLL_US : NEVER;
}

uint64_t lifecycle_poll(struct room *room)
{
	if (room->freeze)
		return NEVER;
	if (room->state == ROOM_CLOSING)
		return poll_closing(room);
	struct seat_counts seat_counts = expire_seats(room);
	uint64_t due_us = room->state == ROOM_WAITING ? poll_waiting(room, &seat_counts)
						      : poll_running(room, &seat_counts);
	return min(min(due_us, seat_counts.next_expiry_us), poll_free_seats(room, &seat_counts));
}

bool lifecycle_linger(struct room *room)
{
	uint64_t now_us = room->engine->now_us;
	room_set_timer(room, TIMER_REPLAY_STREAM, replay_stream_poll(room));
	bool streamed = replay_stream_is_done(room);
	if (streamed && room->state == ROOM_CLOSED && !room->lifecycle.final_report_sent)
		room->lifecycle.final_report_sent = results_publish(room) && report_room(room, 0);
	room_set_timer(room, TIMER_HOUSEKEEPING, now_us + (streamed ? US_PER_S : CLOSING_POLL_US));
	return now_us < room->lifecycle.release_at_us;
}

void lifecycle_restore(struct room *room, const struct checkpoint_room *saved,
		       enum reason end_reason)
{
	uint64_t now_us = room->engine->now_us;
	uint64_t left_us = (uint64_t)saved->ms_left * US_PER_MS;
	if (room->state == ROOM_WAITING && saved->ms_left != UINT32_MAX)
		room->lifecycle.start_by_us = now_us + left_us;
	if (saved->state == ROOM_WAITING || saved->ms_left == UINT32_MAX)
		left_us = (uint64_t)room->settings.time_limit_s * US_PER_S;
	/* A state room's frames say less of the time, so it renews its checkpoints instead. */
	uint64_t played_us = (uint64_t)(room->head.frame - saved->frame) * room->period_us;
	if (room->settings.time_limit_s && room->state != ROOM_WAITING)
		room->lifecycle.end_by_us = now_us + left_us - min(left_us, played_us);
	room->lifecycle.ended_us = now_us;
	room->lifecycle.end_reason = end_reason;
}
