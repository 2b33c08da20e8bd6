/* The less common things that an authenticated datagram can say. */
#include "rooms/rx/internal.h"

#include "rooms/failover/backfill.h"
#include "rooms/failover/checkpoints.h"
#include "rooms/lifecycle/seats.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/loading.h"
#include "rooms/lockstep/previews.h"
#include "rooms/lockstep/snapshots.h"
#include "rooms/messages/introductions.h"
#include "rooms/messages/messages.h"
#include "rooms/migration/migration.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/record_keys.h"
#include "rooms/room/results.h"
#include "rooms/state/state_room.h"
#include "rooms/tick/catch_up.h"

void uplink_note_stall(struct room *room, struct seat *seat, uint32_t limit_ms)
{
	if (room->engine->now_ms - seat->progress_ms > limit_ms + room->period_us / US_PER_MS)
		seat_detail(room, seat)->quality.stalls++;
}

/* False leaves the report unacknowledged, so that it comes again. */
static bool take_report(struct room *room, struct seat *seat, struct part *item)
{
	if (item->kind == REPORT_LEAVE) {
		/* Its last inputs are logged first, so that a move just now loses none. */
		if ((room->state == ROOM_RUNNING && seat_has_inputs(seat)) ||
		    backfill_delays_leave(room, seat))
			return false;
		seat_leave(room, seat,
			   room->state == ROOM_CLOSING ? room->lifecycle.end_reason : REASON_QUIT);
	} else if (seat->flags & SEAT_SPECTATING) {
		return true;
	} else if (item->kind == REPORT_HASH) {
		desyncs_take_staged(room, seat);
		desyncs_stage(seat, &item->body);
	} else if (item->kind == REPORT_SNAPSHOT) {
		snapshots_note_vote(room, seat, &item->body);
	} else if (item->kind == REPORT_RESULT) {
		return results_keep(room, seat, read_rest(&item->body));
	} else if (item->kind == REPORT_PLAYER) {
		return messages_take_player_report(room, seat, &item->body);
	}
	return true;
}

static void handle_reports(struct room *room, struct seat *seat, struct reader *body)
{
	/* A room that has been handed over leaves them to the next node. */
	if (!reports_skip_known(seat, body) || room->freeze == FROZEN_LEAVING)
		return;
	for (struct part item; seat->state == SEAT_CONNECTED && read_part(body, &item) &&
			       take_report(room, seat, &item);)
		seat->next_report++;
}

static void handle_piece(struct room *room, struct seat *seat, struct reader *body)
{
	struct piece piece;
	if (!piece_read(&piece, body) || seat->flags & SEAT_SPECTATING) {
		engine_drop(room->engine, DROP_MALFORMED);
		return;
	}
	struct receipt receipt = {piece.stream, piece.frame, .next = TRANSFER_UNWANTED};
	if (piece.stream == STREAM_SNAPSHOT)
		snapshots_take_piece(room, seat, &piece, &receipt);
	else if (piece.stream == STREAM_DESYNC_LOG)
		desyncs_take_piece(room, seat, &piece, &receipt);
	else if (piece.stream == STREAM_HISTORY)
		backfill_take_piece(room, seat, &piece, &receipt);

	struct writer parts = notice_begin(room);
	receipt_write(&parts, &receipt);
	notice_send(room, seat, &parts);
}

static void handle_part(struct room *room, struct seat *seat, struct part *part,
			const struct peer *from)
{
	switch (part->kind) {
	case PART_INPUTS:
		inputs_receive(room->engine, seat, read_rest(&part->body));
		break;
	case PART_REPORTS:
		/* Eight bits of sequence are safe only among datagrams that are in order. */
		if (from)
			handle_reports(room, seat, &part->body);
		break;
	case PART_PATH:
		if (from)
			roaming_confirm(room, seat, from, read_u64(&part->body));
		break;
	case PART_KEY_WANTED:
		record_keys_tell(room, seat, read_u32(&part->body));
		break;
	case PART_RECEIPT:
		catch_up_receipt(room, seat, &part->body);
		break;
	case PART_PIECE:
		handle_piece(room, seat, &part->body);
		break;
	case PART_CHECKPOINT_HELD:
		checkpoints_note_held(room, seat, &part->body);
		break;
	case PART_STATE_HELD:
		if (room->state_room)
			state_room_take_held(room, seat, &part->body, from != NULL);
		break;
	case PART_MAIL:
		messages_take(room, seat, &part->body, from != NULL);
		break;
	case PART_PEERS_WANTED:
		introductions_answer(room, seat);
		break;
	case PART_LEAD:
		previews_note_lead(room, seat, read_u16(&part->body));
		break;
	case PART_ROSTER_WANTED:
		loading_tell_roster(room, seat, read_u8(&part->body));
		break;
	default:
		break;
	}
}

void uplink_handle(struct room *room, struct seat *seat, struct reader parts,
		   const struct peer *from)
{
	struct seat_detail *detail = seat_detail(room, seat);
	if (seat->state == SEAT_LEFT) {
		seat_send_close(room, seat, detail->reason);
		return;
	}
	if (room->state == ROOM_MOVED) {
		migration_send_move(room, seat);
		return;
	}
	if (seat->flags & SEAT_BEHIND)
		pacer_adapt(&detail->pacer, &seat->link);

	/* One part of each kind, so that one datagram cannot ask for many answers. */
	uint64_t kinds_seen[BIT_WORDS(UINT8_MAX + 1)] = {0};
	for (struct part part; seat->state == SEAT_CONNECTED && read_part(&parts, &part);) {
		if (!bit_test(kinds_seen, part.kind))
			handle_part(room, seat, &part, from);
		bit_set(kinds_seen, part.kind);
	}
	if (parts.failed)
		engine_drop(room->engine, DROP_MALFORMED);
	if (from && seat->state == SEAT_CONNECTED) {
		if (seat->game_behind)
			detail->game_caught_up_us = room->engine->now_us;
		seat->game_behind = bit_test(kinds_seen, PART_BEHIND);
		if (!seat->game_behind)
			loading_finish(room, seat);
		roaming_check(room, seat, from);
	}
	if (seat->flags & SEAT_BEHIND)
		catch_up_continue(room, seat);
}
