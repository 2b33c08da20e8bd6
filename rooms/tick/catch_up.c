#include "rooms/tick/catch_up.h"

#include "rooms/lockstep/snapshots.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/history_window.h"
#include "rooms/room/record_keys.h"
#include "rooms/state/roster_snapshot.h"

enum {
	/* Clients are built to hold this much beyond a gap. */
	AHEAD_BYTES_MAX = 512 * 1024,
	WAKE_INTERVAL_US = US_PER_MS,
	/* Whatever the rate allows, other rooms get a turn after this many. */
	BURST_DATAGRAMS = 32,
};

static bool differs(const struct log *log, const struct join *join)
{
	return join->fingerprint &&
	       join->fingerprint !=
		       fingerprint_of(log_digest(log, log_find_frame(log, join->from_frame)));
}

static bool is_on_another_branch(const struct room *room, const struct seat *seat,
				 const struct join *join, uint32_t oldest)
{
	if (!(join->flags & JOIN_FROM_FRAME) || !join->fingerprint)
		return false;
	if (join->from_frame < oldest)
		return join->fingerprint == seat_detail(room, seat)->foreign_fingerprint;
	return join->from_frame > room->head.frame || differs(&room->log, join);
}

static const struct snapshot *snapshot_for(struct room *room, bool resuming, bool history_gone)
{
	if (!room->is_state_room)
		return !resuming || history_gone ? snapshots_newest(room) : NULL;
	return history_gone || (!resuming && roster_snapshot_is_shorter(room))
		       ? roster_snapshot_get(room)
		       : NULL;
}

/* The disk's answer is there for one of the client's next tries. */
static enum reason start_from_disk(struct room *room, struct seat *seat, const struct join *join,
				   bool resuming, struct starting_point *start)
{
	struct seat_detail *detail = seat_detail(room, seat);
	if (room->is_state_room)
		return REASON_HISTORY_GONE;
	/* Snapshots do not move with a room, and the whole match may be far longer than one. */
	if (!resuming && room->run.epoch > 1 && snapshots_first_is_coming(room))
		return REASON_NONE;
	const struct history_window *window = window_open_for_join(room, seat, start->frame);
	if (!window || window->state == WINDOW_EMPTY)
		return REASON_NONE;
	if (window->state == WINDOW_FAILED) {
		window_close(room, &detail->join_window);
		return REASON_HISTORY_GONE;
	}
	if (resuming && differs(&window->log, join)) {
		detail->foreign_fingerprint = join->fingerprint;
		return REASON_NONE;
	}
	start->record = log_find_frame(&window->log, start->frame);
	start->is_known = start->on_disk = true;
	return REASON_NONE;
}

enum reason catch_up_choose_start(struct room *room, struct seat *seat, const struct join *join,
				  struct starting_point *start)
{
	uint32_t oldest = room_oldest_frame(room);
	bool forked = is_on_another_branch(room, seat, join, oldest);
	bool resuming = join->flags & JOIN_FROM_FRAME && !forked;
	uint32_t frame = resuming ? join->from_frame : 0;
	if (frame > room->head.frame)
		return REASON_NO_SUCH_FRAME;
	const struct snapshot *snapshot = snapshot_for(room, resuming, frame < oldest);
	/* Its client has a part of the one that it was loading. */
	const struct snapshot *begun = seat_detail(room, seat)->loading;
	if (snapshot && begun && join->flags & JOIN_SAME_SESSION && begun->frame + 1 >= oldest)
		snapshot = begun;
	if (snapshot && snapshot->frame + 1 < oldest)
		snapshot = NULL;

	*start = (struct starting_point){snapshot, snapshot ? snapshot->frame + 1 : frame,
					 .forked = forked};
	if (start->frame < oldest)
		return start_from_disk(room, seat, join, resuming, start);
	start->record = log_find_frame(&room->log, start->frame);
	start->is_known = true;
	return REASON_NONE;
}

void catch_up_begin(struct room *room, struct seat *seat, const struct starting_point *start)
{
	struct seat_detail *detail = seat_detail(room, seat);
	window_close(room, &detail->window);
	if (!start->on_disk)
		window_close(room, &detail->join_window);
	detail->window = detail->join_window;
	detail->join_window = NULL;
	seat->acked = seat->sent = start->record;
	seat->flags |= SEAT_BEHIND;
	detail->first_frame = start->frame;
	detail->forked = start->forked;
	detail->loading = start->snapshot;
	detail->next_piece = 0;
	detail->pacer = pacer_start(&seat->link);
}

/* Sends one datagram of the seat's stream from `units.first`, and returns the unit after it. */
static uint32_t send_units(struct room *room, struct seat *seat, struct range units)
{
	struct seat_detail *detail = seat_detail(room, seat);
	size_t size;
	if (detail->loading) {
		struct writer parts = notice_begin(room);
		piece_write(&parts, STREAM_SNAPSHOT, detail->loading->frame,
			    snapshot_bytes(detail->loading), units.first);
		size = notice_send(room, seat, &parts);
		units.end = units.first + 1;
	} else {
		struct shared_payload payload;
		const struct log *log = seat_log(room, seat, units.first);
		payload_pack(&payload, log, units.first, (uint32_t)min(units.end, log->end_record));
		record_keys_precede(room, seat, &payload.span);
		frames_send(room, seat, &payload);
		size = FRAMES_HEAD_BYTES + payload.span.body.size;
		units.end = payload.span.end;
	}
	pacer_note_sent(&detail->pacer, size, room->settings.catch_up_kbps, room->engine->now_us);
	room->engine->counters->history_datagrams++;
	return units.end;
}

static bool is_at_hand(const struct room *room, const struct seat *seat, uint32_t unit)
{
	const struct log *log = seat_log(room, seat, unit);
	return seat_detail(room, seat)->loading || (log && unit < log->end_record);
}

/* Records that are neither in the window nor in memory count as too many. */
static bool is_too_far_ahead(const struct room *room, const struct seat *seat)
{
	uint64_t bytes = 0;
	for (uint32_t first = seat->acked, end; first < seat->sent; first = end) {
		if (!is_at_hand(room, seat, first))
			return true;
		const struct log *log = seat_log(room, seat, first);
		end = (uint32_t)min(seat->sent, log->end_record);
		bytes += log_bytes_between(log, first, end);
	}
	return bytes > AHEAD_BYTES_MAX;
}

/* The units that may follow those sent. Empty when the seat or the disk must answer first. */
static struct range unsent(const struct room *room, const struct seat *seat)
{
	const struct seat_detail *detail = seat_detail(room, seat);
	if (detail->loading)
		return (struct range){detail->next_piece, piece_count(detail->loading->size)};
	if (!is_at_hand(room, seat, seat->sent) || is_too_far_ahead(room, seat))
		return (struct range){seat->sent, seat->sent};
	uint32_t limit = seat_log_limit(room, seat, seat_log(room, seat, seat->sent));
	return (struct range){seat->sent, (uint32_t)max(limit, seat->sent)};
}

bool catch_up_is_possible(const struct room *room, const struct seat *seat)
{
	const struct history_window *window = seat_detail(room, seat)->window;
	return seat->acked >= room->log.oldest_record || (window && window->state == WINDOW_OPEN);
}

void catch_up_continue(struct room *room, struct seat *seat)
{
	struct seat_detail *detail = seat_detail(room, seat);
	uint32_t *sent = detail->loading ? &detail->next_piece : &seat->sent;
	uint32_t horizon = seat_horizon(room, seat)->record;
	uint64_t now_us = room->engine->now_us, due_us = now_us + room->period_us;
	/* One that is too far behind hears so at the next tick. */
	if (!(seat->flags & SEAT_KEYED) || !catch_up_is_possible(room, seat))
		return;
	if (seat->acked >= room->log.oldest_record)
		window_close(room, &detail->window);
	if (detail->window)
		window_slide(room, seat);

	/* A spectator that starts from a snapshot first waits for the delay to reach it. */
	for (unsigned burst = 0; seat->sent <= horizon && burst < BURST_DATAGRAMS; burst++) {
		if (!detail->loading && !detail->window && seat->sent == horizon) {
			seat->flags &= ~SEAT_BEHIND;
			detail->failed_catch_ups = 0;
			return;
		}
		struct range units = unsent(room, seat);
		bool blocked = units.first == units.end;
		if (blocked && detail->window &&
		    (seat->acked == seat->sent || !is_at_hand(room, seat, seat->sent - 1))) {
			due_us = now_us + room->period_us;
			break;
		}
		due_us = blocked ? pacer_stall_time(&detail->pacer, &seat->link)
				 : pacer_send_time(&detail->pacer, &seat->link);
		if (due_us > now_us)
			break;
		units.first -= blocked;
		*sent = send_units(room, seat, units);
	}
	room_wake_by(room, max(due_us, now_us + WAKE_INTERVAL_US));
}

static void expire_join_window(struct room *room, struct history_window **window)
{
	if (*window && room->engine->now_us < (*window)->expires_us)
		room_wake_by(room, (*window)->expires_us);
	else
		window_close(room, window);
}

void catch_up_poll(struct room *room)
{
	const struct tx_batch *tx = &room->engine->tx;
	uint64_t began = tx_total(tx);
	for (unsigned left = room->seat_count; left; left--) {
		if (tx_turn_is_over(tx, began)) {
			room_wake_by(room, room->engine->now_us + TURN_GAP_US);
			return;
		}
		struct seat *seat = &room->seats[room->catch_up_seat];
		if (seat->flags & SEAT_BEHIND)
			catch_up_continue(room, seat);
		expire_join_window(room, &seat_detail(room, seat)->join_window);
		if (++room->catch_up_seat == room->seat_count)
			room->catch_up_seat = 0;
	}
}

static void retransmit(struct room *room, struct seat *seat, const struct receipt *receipt,
		       uint32_t sent)
{
	struct pacer *pacer = &seat_detail(room, seat)->pacer;
	struct range gap;
	for (unsigned burst = 0;
	     burst < BURST_DATAGRAMS &&
	     pacer_next_resend(pacer, &seat->link, receipt, sent, room->engine->now_us, &gap) &&
	     is_at_hand(room, seat, gap.first);
	     burst++) {
		/* Losing this holds up a catch-up, which may run only so far ahead of a gap. */
		if (seat->flags & SEAT_BEHIND && receipt->stream == STREAM_LOG)
			send_units(room, seat, gap);
		gap.end = send_units(room, seat, gap);
		pacer_note_resent(pacer, gap);
	}
}

void catch_up_receipt(struct room *room, struct seat *seat, struct reader *body)
{
	struct seat_detail *detail = seat_detail(room, seat);
	const struct snapshot *loading = detail->loading;
	struct receipt receipt;
	if (!receipt_read(&receipt, body)) {
		engine_drop(room->engine, DROP_MALFORMED);
		return;
	}
	if (!(seat->flags & SEAT_BEHIND))
		pacer_adapt(&detail->pacer, &seat->link);

	if (!loading && receipt.stream == STREAM_LOG) {
		/* A spectator may have started beyond what its delay lets it see. */
		uint32_t end = (uint32_t)min(seat->sent, seat_horizon(room, seat)->record);
		retransmit(room, seat, &receipt, end);
	} else if (loading && receipt.stream == STREAM_SNAPSHOT &&
		   receipt.frame == loading->frame) {
		if (receipt.next < piece_count(loading->size)) {
			detail->next_piece = (uint32_t)max(detail->next_piece, receipt.next);
			retransmit(room, seat, &receipt, detail->next_piece);
		} else {
			detail->loading = NULL;
			pacer_change_stream(&detail->pacer);
			room_wake_by(room, room->engine->now_us);
		}
	}
}
