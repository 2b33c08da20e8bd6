#include "rooms/failover/backfill.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/history_window.h"
#include "rooms/room/reports.h"

enum {
	/* Players first get their match going, and control a chance to find it on a disk. */
	FIRST_PAUSE_US = US_PER_S,
	/* While other rooms are still being taken over, for so long. */
	YIELD_US_MAX = 10 * US_PER_S,
	/* With the largest block, about 2 Mbit/s from one player at a time. */
	BLOCK_PAUSE_US = 400 * US_PER_MS,
	CONTROL_AWAY_PAUSE_US = 5 * US_PER_S,
	ASK_AGAIN_US = 250 * US_PER_MS,
	DONOR_SILENCE_US = 3 * US_PER_S,
	DONOR_US_MAX = 30 * US_PER_S,
	/* For someone to connect who has what is missing. */
	DONOR_WAIT_US = 30 * US_PER_S,
	/* Less than a client waits for its LEAVE to be answered. */
	LEAVERS_WAIT_US = 2 * US_PER_S,
	/* Silence, which may be the network's fault, costs one point. A useless block costs all. */
	PENALTY_MAX = 4,
};

static void release_donor(struct room *room)
{
	struct backfill *backfill = &room->backfill;
	scratch_free(room->engine, backfill->block, backfill->size);
	backfill->block = NULL;
	backfill->donor = NO_SEAT;
	backfill->give_up_at_us = room->engine->now_us + DONOR_WAIT_US;
}

void backfill_stop(struct room *room)
{
	if (!room->backfill.active)
		return;
	release_donor(room);
	room->backfill.active = false;
	/* Control may have more now than when it answered these. */
	for_each_seat (seat, room)
		window_close(room, &seat_detail(room, seat)->join_window);
}

static void note_progress(struct room *room, uint64_t pause_us)
{
	release_donor(room);
	bool expedited = room->backfill.awaited || room->state == ROOM_CLOSING;
	room->backfill.ask_at_us = room->engine->now_us + (expedited ? 0 : pause_us);
	if (!room->backfill.reached.record)
		backfill_stop(room);
	room_wake_by(room, room->backfill.ask_at_us);
}

void backfill_start(struct room *room, uint32_t stored_from)
{
	struct backfill *backfill = &room->backfill;
	bool is_in_step = stored_from <= backfill->reached.record;
	if (room->state >= ROOM_CLOSED || !room_log_is_stored(&room->settings) ||
	    (backfill->active && is_in_step))
		return;
	backfill->active = true;
	if (!is_in_step)
		backfill->reached = backfill->run_start;
	note_progress(room, FIRST_PAUSE_US);
}

void backfill_init(struct room *room)
{
	struct log_position *start = &room->backfill.run_start;
	start->record = room->log.oldest_record;
	memcpy(start->digest, log_digest(&room->log, start->record), DIGEST_BYTES);
	room->backfill.reached = *start;
	backfill_start(room, start->record);
}

/* Cuts the block off at `end`, and says whether its chain leads there. */
static bool leads_to(struct history_block *block, const struct log_position *end)
{
	struct reader reader = reader_of(block->records.data, block->records.size);
	uint8_t digest[DIGEST_BYTES];
	struct record record;
	memcpy(digest, block->anchor, DIGEST_BYTES);
	for (uint32_t number = block->first_record; number < end->record; number++) {
		if (!record_read(&reader, &record))
			return false;
		record_chain(digest, digest, record.whole);
	}
	block->records.size -= reader_left(&reader);
	return memcmp(digest, end->digest, DIGEST_BYTES) == 0;
}

/* If control is away, the block is asked for again. */
static void pass_on(struct room *room, const struct history_block *block)
{
	struct log_position *reached = &room->backfill.reached;
	struct writer writer =
		report_begin(room->engine, IPC_BACKFILL, 0, BYTES_OF(room->identity.instance));
	history_block_write_head(&writer, block->first_record, block->anchor);
	if (report_send(room->engine, &writer, block->records)) {
		reached->record = block->first_record;
		memcpy(reached->digest, block->anchor, DIGEST_BYTES);
		note_progress(room, BLOCK_PAUSE_US);
	} else {
		room->backfill.awaited = false;
		note_progress(room, CONTROL_AWAY_PAUSE_US);
	}
}

static void skip_donor(struct room *room, uint8_t penalty)
{
	room->details[room->backfill.donor].backfill_penalty += penalty;
	note_progress(room, 0);
}

void backfill_take_piece(struct room *room, const struct seat *seat, const struct piece *piece,
			 struct receipt *receipt)
{
	struct backfill *backfill = &room->backfill;
	if (!backfill->active || seat->number != backfill->donor ||
	    piece->frame != backfill->reached.record ||
	    piece->total_size > HISTORY_BLOCK_BYTES_MAX ||
	    (backfill->block && piece->total_size != backfill->size))
		return;
	backfill->size = piece->total_size;
	if (!backfill->block && !(backfill->block = scratch_alloc(room->engine, backfill->size)))
		return;
	memcpy(backfill->block + (size_t)piece->index * PIECE_BYTES, piece->data.data,
	       piece->data.size);
	bit_set(backfill->arrived, piece->index);
	backfill->give_up_at_us =
		min(room->engine->now_us + DONOR_SILENCE_US, backfill->donor_done_by_us);
	receipt_describe(receipt, backfill->arrived, piece_count(backfill->size));
	if (receipt->next < piece_count(backfill->size))
		return;

	struct reader reader = reader_of(backfill->block, backfill->size);
	struct history_block block;
	/* Evidence starts with a checkpoint, which here is mostly empty. */
	if (backfill->summoned)
		read_bytes(&reader, read_u32(&reader));
	if (!history_block_read(&block, &reader) ||
	    block.first_record >= backfill->reached.record) {
		skip_donor(room, PENALTY_MAX);
	} else if (leads_to(&block, &backfill->reached)) {
		pass_on(room, &block);
	} else {
		room->engine->counters->evidence_rejected++;
		skip_donor(room, PENALTY_MAX);
	}
}

static void set_donor(struct room *room, uint16_t seat, bool summoned)
{
	struct backfill *backfill = &room->backfill;
	backfill->donor = seat;
	backfill->summoned = summoned;
	backfill->give_up_at_us = room->engine->now_us + DONOR_SILENCE_US;
	backfill->donor_done_by_us = room->engine->now_us + DONOR_US_MAX;
	memset(backfill->arrived, 0, sizeof backfill->arrived);
}

/* Donors take turns, so that the cost is shared. */
static bool choose_donor(struct room *room)
{
	struct backfill *backfill = &room->backfill;
	for (unsigned i = 0; i < room->actor_end; i++) {
		struct seat *seat = &room->seats[backfill->turn++ % room->actor_end];
		if (!seat_is_live(seat) || seat_detail(room, seat)->backfill_penalty >= PENALTY_MAX)
			continue;
		set_donor(room, seat->number, false);
		return true;
	}
	return false;
}

static bool is_summoned(const struct room *room, const struct join_request *request)
{
	const struct pass *pass = &request->handshake.join.pass;
	return room->backfill.donor != NO_SEAT && room->backfill.summoned &&
	       room->backfill.donor == pass->seat &&
	       room->details[pass->seat].generation == pass->generation;
}

void backfill_expedite(struct room *room, const struct join_request *request)
{
	struct backfill *backfill = &room->backfill;
	uint16_t seat = request->handshake.join.pass.seat;
	if (!backfill->active)
		return;
	backfill->awaited = true;
	if (backfill->donor == NO_SEAT) {
		if (!choose_donor(room) && room->details[seat].backfill_penalty < PENALTY_MAX)
			set_donor(room, seat, true);
		backfill->ask_at_us = room->engine->now_us;
		room_wake_by(room, backfill->ask_at_us);
	}
	if (is_summoned(room, request))
		join_request_summon(request, backfill->reached.record, backfill->arrived,
				    backfill->block ? piece_count(backfill->size) : SUMMONS_PIECES);
}

void backfill_take_evidence(struct room *room, const struct join_request *request,
			    const struct piece *piece)
{
	struct receipt unsent;
	if (is_summoned(room, request))
		backfill_take_piece(room, &room->seats[room->backfill.donor], piece, &unsent);
}

bool backfill_delays_leave(struct room *room, const struct seat *seat)
{
	struct backfill *backfill = &room->backfill;
	uint64_t now_us = room->engine->now_us;
	if (!backfill->active || room->state_room || seat->flags & SEAT_SPECTATING ||
	    seat_detail(room, seat)->backfill_penalty >= PENALTY_MAX)
		return false;
	if (!backfill->leavers_wait_until_us) {
		backfill->leavers_wait_until_us = now_us + LEAVERS_WAIT_US;
		backfill->awaited = true;
		backfill->ask_at_us = now_us;
		room_wake_by(room, now_us);
	}
	return now_us < backfill->leavers_wait_until_us;
}

static bool anyone_might_come(const struct room *room)
{
	for_each_actor (seat, room)
		if (seat->state == SEAT_CONNECTED &&
		    seat_detail(room, seat)->backfill_penalty < PENALTY_MAX)
			return true;
	return false;
}

static bool must_yield(const struct room *room)
{
	const struct engine *engine = room->engine;
	return !room->backfill.awaited && room->state != ROOM_CLOSING &&
	       engine->now_us < engine->summons_due_us + ASK_AGAIN_US &&
	       engine->now_us < room->run_began_us + YIELD_US_MAX;
}

uint64_t backfill_poll(struct room *room)
{
	struct backfill *backfill = &room->backfill;
	uint64_t now_us = room->engine->now_us;
	if (!backfill->active)
		return NEVER;
	if (backfill->donor != NO_SEAT &&
	    (now_us >= backfill->give_up_at_us ||
	     (!backfill->summoned && room->seats[backfill->donor].state != SEAT_CONNECTED)))
		skip_donor(room, 1);
	if (now_us < backfill->ask_at_us)
		return backfill->ask_at_us;

	backfill->ask_at_us = now_us + ASK_AGAIN_US;
	if (backfill->donor != NO_SEAT ? backfill->summoned : must_yield(room))
		return backfill->ask_at_us;
	if (backfill->donor != NO_SEAT || choose_donor(room)) {
		struct writer parts = notice_begin(room);
		write_part(&parts, PART_HISTORY_WANTED, &backfill->reached.record,
			   sizeof backfill->reached.record);
		notice_send(room, &room->seats[backfill->donor], &parts);
	} else if (now_us >= backfill->give_up_at_us ||
		   (room->state == ROOM_CLOSING && !anyone_might_come(room))) {
		backfill_stop(room);
	}
	return backfill->ask_at_us;
}
