#include "rooms/desyncs.h"

#include "rooms/core.h"
#include "rooms/reports.h"
#include "rooms/snapshots.h"
#include "rooms/vote.h"

enum {
	ROWS_LEAST = 8,
	DISPUTE_WAIT_US = 2 * US_PER_S,
};

/* The hashes of one frame. */
struct row {
	uint32_t frame;
	bool disputed;
	uint64_t first_hash;
	struct actor_set reporters;
	uint64_t hashes[];
};

struct log_upload {
	uint32_t ordinal; /* of the desync, from 1 */
	uint32_t size;
	uint64_t arrived[BIT_WORDS(DESYNC_LOG_BYTES_MAX / PIECE_BYTES)];
};

/* Followed in memory by an upload for each actor, then the rows. */
struct desyncs {
	uint32_t count, disputed_rows;
	uint32_t row_count, row_bytes;
	bool cleared; /* rows are cleared on first use, so a game without hashes never touches them
		       */
	uint64_t judge_by_us;
	uint32_t frames_with_logs[DESYNCS_WITH_LOGS_MAX];
	struct entry verdict;
	uint8_t odd_seats[ACTORS_MAX];
	struct log_upload uploads[];
};

static uint32_t rows_needed(const struct room_settings *settings)
{
	if (!settings->hash_interval)
		return 0;
	return (uint32_t)most(HASH_WINDOW_S * settings->tick_hz / settings->hash_interval,
			      ROWS_LEAST);
}

static size_t row_bytes(unsigned actors)
{
	return sizeof(struct row) + actors * sizeof(uint64_t);
}

size_t desyncs_bytes(const struct room_settings *settings, unsigned actors)
{
	return sizeof(struct desyncs) + actors * sizeof(struct log_upload) +
	       rows_needed(settings) * row_bytes(actors);
}

void desyncs_init(struct room *room, void *memory)
{
	room->desyncs = memory;
	*room->desyncs = (struct desyncs){
		.row_count = rows_needed(&room->settings),
		.row_bytes = (uint32_t)row_bytes(room_actor_capacity(room)),
	};
}

uint32_t desyncs_count(const struct room *room)
{
	return room->desyncs->count;
}

void desyncs_inherit(struct room *room, uint32_t count)
{
	room->desyncs->count += count;
	memset(room->desyncs->frames_with_logs, 0xff, sizeof room->desyncs->frames_with_logs);
}

static struct row *row_at(const struct room *room, uint32_t index)
{
	struct desyncs *desyncs = room->desyncs;
	uint8_t *rows = (uint8_t *)&desyncs->uploads[room_actor_capacity(room)];
	return (struct row *)(rows + (size_t)index * desyncs->row_bytes);
}

static void clear_tables(struct room *room)
{
	struct desyncs *desyncs = room->desyncs;
	memset(desyncs->uploads, 0,
	       desyncs_bytes(&room->settings, room_actor_capacity(room)) - sizeof *desyncs);
	desyncs->cleared = true;
}

static bool is_empty(const struct actor_set *set)
{
	return bit_find(set->bits, 0, ACTORS_MAX, true) == ACTORS_MAX;
}

void desyncs_note_hash(struct room *room, struct seat *seat, struct reader *report)
{
	struct desyncs *desyncs = room->desyncs;
	uint32_t frame = read_u32(report), interval = room->settings.hash_interval;
	uint64_t hash = read_u64(report);
	if (report->failed || !interval || frame % interval || frame >= room->head.frame ||
	    seat_detail(room, seat)->desynced)
		return;
	if (!desyncs->cleared)
		clear_tables(room);

	struct row *row = row_at(room, frame / interval % desyncs->row_count);
	if (frame != row->frame && (frame < row->frame || row->disputed))
		return;
	if (frame != row->frame || (!row->disputed && is_empty(&row->reporters)))
		*row = (struct row){.frame = frame, .first_hash = hash};
	row->hashes[seat->number] = hash;
	bit_set(row->reporters.bits, seat->number);

	if (hash != row->first_hash && !row->disputed) {
		row->disputed = true;
		if (!desyncs->disputed_rows++)
			desyncs->judge_by_us = room->engine->now_us + DISPUTE_WAIT_US;
	}
	if (row->disputed)
		room_wake_by(room, room->engine->now_us);
}

static void strike_hashes(struct room *room, unsigned seat)
{
	for (uint32_t i = 0; room->desyncs->cleared && i < room->desyncs->row_count; i++)
		bit_clear(row_at(room, i)->reporters.bits, seat);
}

void desyncs_forget(struct room *room, const struct seat *seat)
{
	seat_detail(room, seat)->desynced = false;
	if (!(seat->flags & SEAT_SPECTATING))
		strike_hashes(room, seat->number);
}

static struct row *earliest_dispute(const struct room *room)
{
	struct row *earliest = NULL;
	for (uint32_t i = 0; i < room->desyncs->row_count; i++) {
		struct row *row = row_at(room, i);
		if (row->disputed && (!earliest || row->frame < earliest->frame))
			earliest = row;
	}
	return earliest;
}

/* The reporters who lost the vote, or all of them in a tie. */
static struct entry judge(const struct room *room, const struct row *row)
{
	uint8_t *odd_seats = room->desyncs->odd_seats;
	struct actor_set winners;
	struct entry verdict = {.kind = ENTRY_DESYNC, .frame = row->frame, .data = {odd_seats, 0}};
	verdict.tie =
		!vote_tally(room, &row->reporters, row->hashes, sizeof *row->hashes, &winners);
	for (unsigned seat = 0; seat < room->actor_end; seat++)
		if (bit_test(row->reporters.bits, seat) &&
		    (verdict.tie || !bit_test(winners.bits, seat)))
			odd_seats[verdict.data.size++] = (uint8_t)seat;
	return verdict;
}

/* Odd seats are not compared again until they reload, or every later frame would be a desync. */
static void announce(struct room *room, const struct entry *verdict)
{
	struct desyncs *desyncs = room->desyncs;
	for (size_t i = 0; i < verdict->data.size; i++) {
		room->details[verdict->data.data[i]].desynced = true;
		strike_hashes(room, verdict->data.data[i]);
	}
	if (desyncs->count < DESYNCS_WITH_LOGS_MAX)
		desyncs->frames_with_logs[desyncs->count] = verdict->frame;
	desyncs->count++;
	desyncs->verdict = *verdict;
	room->engine->counters->desyncs++;
	if (room->state < ROOM_CLOSING)
		room->news |= NEWS_DESYNC;
	report_desync(room, verdict);
	snapshots_hurry(room);
}

uint64_t desyncs_review(struct room *room)
{
	struct desyncs *desyncs = room->desyncs;
	uint64_t now_us = room->engine->now_us;
	while (desyncs->disputed_rows) {
		if (room->news & NEWS_DESYNC)
			return now_us + room->period_us; /* a frame holds one verdict */
		struct row *row = earliest_dispute(room);
		struct entry verdict = judge(room, row);
		if (verdict.data.size) {
			if (now_us < desyncs->judge_by_us &&
			    !vote_is_complete(room, &row->reporters, true))
				return desyncs->judge_by_us;
			announce(room, &verdict);
			desyncs->judge_by_us = now_us + DISPUTE_WAIT_US;
		}
		unsigned survivor = bit_find(row->reporters.bits, 0, ACTORS_MAX, true);
		if (survivor < ACTORS_MAX)
			row->first_hash = row->hashes[survivor];
		row->disputed = false;
		desyncs->disputed_rows--;
	}
	return NEVER;
}

void desyncs_log(struct room *room, struct frame *frame)
{
	frame_add(frame, &room->desyncs->verdict);
}

static uint32_t ordinal_of(const struct desyncs *desyncs, uint32_t frame)
{
	uint32_t ordinal = (uint32_t)least(desyncs->count, DESYNCS_WITH_LOGS_MAX);
	while (ordinal && desyncs->frames_with_logs[ordinal - 1] != frame)
		ordinal--;
	return ordinal;
}

void desyncs_take_piece(struct room *room, const struct seat *seat, const struct piece *piece,
			struct receipt *receipt)
{
	struct log_upload *upload = &room->desyncs->uploads[seat->number];
	uint32_t ordinal = ordinal_of(room->desyncs, piece->frame);
	if (!ordinal || !room->desyncs->cleared || ordinal < upload->ordinal ||
	    piece->total_size > DESYNC_LOG_BYTES_MAX)
		return;
	if (ordinal > upload->ordinal)
		*upload = (struct log_upload){.ordinal = ordinal, .size = piece->total_size};
	if (piece->total_size != upload->size)
		return;
	if (!bit_test(upload->arrived, piece->index) && report_desync_log(room, seat, piece))
		bit_set(upload->arrived, piece->index);
	receipt_describe(receipt, upload->arrived, piece_count(upload->size));
}
