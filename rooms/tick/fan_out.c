#include "rooms/tick/fan_out.h"

#include "rooms/lockstep/desyncs.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/record_keys.h"
#include "rooms/tick/catch_up.h"

enum {
	/* Earlier records in a datagram: three on a clean link, one more for each 5% lost. */
	DEPTH_MIN = 3,
	LOSS_PER_DEPTH = LOSS_ONE / 20,
	/* Below this, an earlier frame has had chances enough, and an early repeat leaves it out.
	 */
	LIGHT_LOSS = LOSS_ONE / 64,
	PLANS = 4,
};

/* What seats get that have been sent all before `fresh` and want repeats from `earliest`. */
struct plan {
	uint32_t earliest, fresh, end;
	struct shared_payload payload;
};

/* One round of datagrams. Most seats want the same, so a few plans are remembered. */
struct round {
	struct room *room;
	bool all_repeated; /* even the newest frame counts against the redundancy budget */
	struct plan plans[PLANS];
};

static inline void round_begin(struct round *round, struct room *room, bool all_repeated)
{
	round->room = room;
	round->all_repeated = all_repeated;
	for (unsigned i = 0; i < PLANS; i++)
		round->plans[i].earliest = round->plans[i].fresh = round->plans[i].end = 0;
}

/* Repeats never cost a datagram of their own: they fill the one that the new frame needs. */
static void plan_payload(const struct round *round, struct plan *plan)
{
	const struct log *log = &round->room->log;
	uint32_t budget = round->room->repeat_bytes;
	for (uint32_t first = plan->earliest;; first++) {
		payload_pack(&plan->payload, log, first, plan->end);
		const struct span *span = &plan->payload.span;
		if (first == plan->fresh)
			return;
		if (span->end == plan->end &&
		    (span->body.size <= budget ||
		     (!round->all_repeated &&
		      log_bytes_between(log, first, plan->fresh) <= budget)))
			return;
	}
}

static void send_rest(struct room *room, struct seat *seat, uint32_t first, uint32_t end)
{
	for (struct shared_payload payload; first < end; first = payload.span.end) {
		payload_pack(&payload, &room->log, first, end);
		record_keys_precede(room, seat, &payload.span);
		frames_send(room, seat, &payload);
	}
}

static inline void send_window(struct round *round, struct seat *seat, uint32_t fresh, uint32_t end)
{
	struct room *room = round->room;
	uint32_t depth = round->all_repeated && seat->link.loss < LIGHT_LOSS
				 ? 0
				 : DEPTH_MIN + seat->link.loss / LOSS_PER_DEPTH;
	uint32_t earliest = fresh - (uint32_t)min(fresh - seat->acked, depth);

	struct plan *plan = &round->plans[earliest % PLANS];
	if (plan->end != end || plan->earliest != earliest || plan->fresh != fresh) {
		plan->earliest = earliest;
		plan->fresh = fresh;
		plan->end = end;
		plan_payload(round, plan);
	}
	record_keys_precede(room, seat, &plan->payload.span);
	frames_send(room, seat, &plan->payload);
	if (__builtin_expect(plan->payload.span.end < end, 0))
		send_rest(room, seat, plan->payload.span.end, end);
}

static bool has_unacknowledged(const struct room *room, const struct seat *seat)
{
	return seat_is_live(seat) && seat->acked < seat->sent &&
	       seat->acked >= room->log.oldest_record;
}

static void send_status(struct room *room, struct seat *seat)
{
	struct writer parts = notice_begin(room);
	if (room_is_holding(room) && !(seat->flags & SEAT_SPECTATING)) {
		uint8_t buffer[sizeof(uint32_t) + ACTORS_MAX];
		struct writer body = writer_of(buffer, sizeof buffer);
		write_u32(&body, room->head.frame);
		for_each_actor (other, room)
			if (other->flags & SEAT_AWAITED)
				write_u8(&body, (uint8_t)other->number);
		write_part(&parts, PART_WAITING, buffer, writer_size(&body));
	}
	notice_send(room, seat, &parts);
}

void fan_out_remind(struct room *room, struct seat *seat)
{
	if (!has_unacknowledged(room, seat)) {
		send_status(room, seat);
		return;
	}
	struct round round;
	round_begin(&round, room, false);
	send_window(&round, seat, seat->sent - 1, seat->sent);
}

/* With no new frame to follow it, only a repeat can repair the loss of the last one. */
static void serve_idle_seat(struct room *room, struct seat *seat, bool heartbeat_due)
{
	bool repeats = has_unacknowledged(room, seat);
	if (repeats)
		fan_out_remind(room, seat);
	if (room_is_holding(room) || (heartbeat_due && !repeats))
		send_status(room, seat);
}

static inline bool may_be_served(struct room *room, struct seat *seat)
{
	if (seat->state != SEAT_CONNECTED)
		return false;
	bool silent = room->engine->now_ms - seat->heard_ms > room->away_after_ms;
	if (__builtin_expect(!silent && seat->acked >= room->log.oldest_record, 1))
		return true;
	if (!silent && catch_up_is_possible(room, seat))
		return true;
	if (silent)
		seat_go_away(room, seat);
	else if (seat->flags & SEAT_KEYED)
		seat_abandon_catch_up(room, seat);
	return false;
}

/*
 * A loss is counted only once a later packet arrives. Until then, its sign is a seat that is still
 * heard, but without the acknowledgement that it owes.
 */
static inline bool wants_early_repeats(const struct seat *seat)
{
	int32_t owing_ms = (int32_t)(seat->heard_ms - seat->progress_ms);
	return link_is_lossy(&seat->link) ||
	       (__builtin_expect(owing_ms > 0, 0) &&
		(uint64_t)owing_ms * US_PER_MS > link_timeout_us(&seat->link));
}

static inline void serve_seat(struct round *round, struct seat *seat, uint32_t end,
			      bool heartbeat_due)
{
	struct room *room = round->room;
	if (seat->flags & SEAT_HASH_STAGED)
		desyncs_take_staged(room, seat);
	if (!may_be_served(room, seat))
		return;
	if (seat->acked == seat->sent)
		seat->progress_ms = room->engine->now_ms;
	if (__builtin_expect(seat->sent >= end || seat->flags & SEAT_BEHIND, 0)) {
		serve_idle_seat(room, seat, heartbeat_due);
		return;
	}
	send_window(round, seat, seat->sent, end);
	seat->sent = end;
	if (wants_early_repeats(seat) && !room->is_state_room) {
		room_set_timer(room, TIMER_EARLY_REPEATS,
			       room->engine->now_us + room->period_us / EARLY_REPEAT_DIVISOR);
		room->fan_out.repeat_seats |= UINT64_C(1) << seat->number % 64;
		room->fan_out.repeat_seat = 0;
	}
}

static bool take_heartbeat(struct room *room)
{
	bool sends_updates = room->is_state_room && room->state == ROOM_RUNNING && !room->freeze;
	if (sends_updates || room->engine->now_us < room->fan_out.heartbeat_at_us)
		return false;
	room->fan_out.heartbeat_at_us = room->engine->now_us + HEARTBEAT_US;
	return true;
}

static inline bool tick_is_long(const struct room *room)
{
	const struct horizon *delayed = &room->spectator_delay.horizon;
	uint32_t records = room->head.record - room->head.fresh_record;
	if (room->delays)
		records = (uint32_t)max(records, delayed->record - delayed->fresh_record);
	return (uint64_t)room_seats_used(room) * max(records, 1) > TURN_DATAGRAMS ||
	       room->timers[TIMER_FAN_OUT] != NEVER;
}

/* One that comes before the last is done goes on from the same seat, so that none starves. */
static void begin_long_tick(struct room *room, bool heartbeat_due)
{
	struct fan_out *tick = &room->fan_out;
	if (!tick->seats_left) {
		tick->next_seat = tick->heartbeat_due = 0;
		room_set_timer(room, TIMER_FAN_OUT, 0);
	}
	tick->heartbeat_due |= heartbeat_due;
	tick->seats_left = room->seat_count;
}

void fan_out_continue(struct room *room)
{
	struct engine *engine = room->engine;
	struct fan_out *tick = &room->fan_out;
	struct round round;
	round_begin(&round, room, false);
	uint64_t began = tx_total(&engine->tx);
	for (; tick->seats_left && !tx_turn_is_over(&engine->tx, began); tick->seats_left--) {
		struct seat *seat = &room->seats[tick->next_seat];
		if (tick->next_seat < room->actor_end || tick->next_seat >= room->first_spectator)
			serve_seat(&round, seat, seat_horizon(room, seat)->record,
				   tick->heartbeat_due);
		if (++tick->next_seat == room->seat_count)
			tick->next_seat = 0;
	}
	room_set_timer(room, TIMER_FAN_OUT,
		       tick->seats_left ? engine->now_us + TURN_GAP_US : NEVER);
}

void fan_out_tick(struct room *room, bool sealed, struct lookahead *ahead)
{
	struct round round;
	round_begin(&round, room, false);
	room_set_timer(room, TIMER_EARLY_REPEATS, NEVER);
	room->fan_out.repeat_seats = 0;
	/* On most ticks a frame is the heartbeat, and its timer stays out of the cache. */
	bool heartbeat_due =
		(!sealed || room->first_spectator < room->seat_count) && take_heartbeat(room);
	if (__builtin_expect(tick_is_long(room), 0)) {
		begin_long_tick(room, heartbeat_due);
		return;
	}
	for_each_actor (seat, room) {
		if (ahead->next < ahead->end)
			prefetch_lines(ahead->next++, sizeof *seat);
		serve_seat(&round, seat, room->head.record, heartbeat_due);
	}
	for_each_spectator (seat, room)
		serve_seat(&round, seat, seat_horizon(room, seat)->record, heartbeat_due);
}

void fan_out_prefetch_repeats(const struct room *room)
{
	for (uint64_t seats = room->fan_out.repeat_seats; seats; seats &= seats - 1)
		prefetch_lines(&room->seats[lowest_bit(seats)], offsetof(struct seat, stage));
	log_prefetch_newest(&room->log);
}

void fan_out_early_repeats(struct room *room)
{
	struct round round;
	round_begin(&round, room, true);
	uint64_t began = tx_total(&room->engine->tx);
	room_set_timer(room, TIMER_EARLY_REPEATS, NEVER);
	for (unsigned number = room->fan_out.repeat_seat; number < room->seat_count; number++) {
		struct seat *seat = &room->seats[number];
		if (!(room->fan_out.repeat_seats >> number % 64 & 1) ||
		    !wants_early_repeats(seat) || !has_unacknowledged(room, seat))
			continue;
		if (tx_turn_is_over(&room->engine->tx, began)) {
			room->fan_out.repeat_seat = seat->number;
			room_set_timer(room, TIMER_EARLY_REPEATS,
				       room->engine->now_us + TURN_GAP_US);
			return;
		}
		uint32_t fresh = (uint32_t)max(seat_horizon(room, seat)->fresh_record, seat->acked);
		if (fresh >= seat->sent ||
		    log_bytes_between(&room->log, fresh, seat->sent) > room->repeat_bytes)
			continue;
		send_window(&round, seat, fresh, seat->sent);
		room->engine->counters->early_repeats++;
	}
}
