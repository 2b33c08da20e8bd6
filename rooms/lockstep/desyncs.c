#include "rooms/lockstep/desyncs.h"

#include "rooms/lockstep/snapshots.h"
#include "rooms/lockstep/vote.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"

enum {
	ROWS_MIN = 8,
	DISPUTE_WAIT_US = 2 * US_PER_S,
};

struct log_upload {
	uint32_t ordinal; /* of the desync, from 1 */
	uint32_t size;
	uint64_t arrived[BIT_WORDS(DESYNC_LOG_BYTES_MAX / PIECE_BYTES)];
};

/* Followed in memory by an upload for each actor. */
struct desyncs {
	uint32_t count, disputed_rows, row_count;
	uint64_t *hashes; /* for each row and actor; allocated while there is a dispute */
	uint64_t judge_by_us;
	uint32_t frames_with_logs[DESYNCS_WITH_LOGS_MAX];
	struct entry desync_entry;
	uint8_t odd_seats[ACTORS_MAX];
	struct hash_row rows[];
};

static uint32_t rows_needed(const struct room_settings *settings)
{
	if (!settings->hash_interval)
		return 0;
	uint32_t rows = ROWS_MIN;
	while (rows < HASH_WINDOW_S * settings->tick_hz / settings->hash_interval)
		rows *= 2;
	return rows;
}

size_t desyncs_bytes(const struct room_settings *settings, unsigned actors)
{
	return sizeof(struct desyncs) + rows_needed(settings) * sizeof(struct hash_row) +
	       actors * sizeof(struct log_upload);
}

void desyncs_init(struct room *room, void *memory)
{
	room->desyncs =
		memset(memory, 0, desyncs_bytes(&room->settings, room_actor_capacity(room)));
	room->desyncs->row_count = rows_needed(&room->settings);
	room->hash_window = (struct hash_window){room->desyncs->rows, room->desyncs->row_count - 1,
						 room->settings.hash_interval};
}

static size_t hashes_bytes(const struct room *room)
{
	return (size_t)room->desyncs->row_count * room_actor_capacity(room) * sizeof(uint64_t);
}

void desyncs_free(struct room *room)
{
	scratch_free(room->engine, room->desyncs->hashes, hashes_bytes(room));
	room->desyncs->hashes = NULL;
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

static uint64_t *hashes_of(const struct room *room, const struct hash_row *row)
{
	return room->desyncs->hashes + (row - room->desyncs->rows) * room_actor_capacity(room);
}

static bool is_empty(const struct actor_set *set)
{
	return bit_find(set->bits, 0, ACTORS_MAX, true) == ACTORS_MAX;
}

static bool open_dispute(struct room *room, struct hash_row *row)
{
	struct desyncs *desyncs = room->desyncs;
	if (!desyncs->hashes &&
	    !(desyncs->hashes = scratch_alloc(room->engine, hashes_bytes(room))))
		return false;
	for (unsigned seat = 0; seat < room->actor_end; seat++)
		hashes_of(room, row)[seat] = row->hash;
	row->disputed = true;
	if (!desyncs->disputed_rows++)
		desyncs->judge_by_us = room->engine->now_us + DISPUTE_WAIT_US;
	return true;
}

void desyncs_compare_staged(struct room *room, struct seat *seat)
{
	uint32_t frame = seat->staged_hash_frame, interval = room->hash_window.interval;
	bool counts = (seat->flags & (SEAT_HASH_STAGED | SEAT_DESYNCED)) == SEAT_HASH_STAGED;
	seat->flags &= ~SEAT_HASH_STAGED;
	if (!counts || !interval || frame % interval || frame >= room->head.frame)
		return;

	struct hash_row *row =
		&room->hash_window.rows[frame / interval & room->hash_window.row_mask];
	if (frame != row->frame && (frame < row->frame || row->disputed))
		return;
	if (frame != row->frame || (!row->disputed && is_empty(&row->reporters)))
		*row = (struct hash_row){.frame = frame, .hash = seat->staged_hash};
	if (!row->disputed && seat->staged_hash != row->hash && !open_dispute(room, row))
		return;
	bit_set(row->reporters.bits, seat->number);
	if (row->disputed) {
		hashes_of(room, row)[seat->number] = seat->staged_hash;
		room_wake_by(room, room->engine->now_us);
	}
}

static void forget_hashes(struct room *room, unsigned seat)
{
	for (uint32_t i = 0; i < room->desyncs->row_count; i++)
		bit_clear(room->desyncs->rows[i].reporters.bits, seat);
}

void desyncs_forget(struct room *room, struct seat *seat)
{
	seat->flags &= ~(SEAT_DESYNCED | SEAT_HASH_STAGED);
	if (!(seat->flags & SEAT_SPECTATING))
		forget_hashes(room, seat->number);
}

static struct hash_row *earliest_dispute(const struct room *room)
{
	struct hash_row *earliest = NULL;
	for (uint32_t i = 0; i < room->desyncs->row_count; i++) {
		struct hash_row *row = &room->desyncs->rows[i];
		if (row->disputed && (!earliest || row->frame < earliest->frame))
			earliest = row;
	}
	return earliest;
}

/* The reporters who lost the vote, or all of them in a tie. */
static struct entry judge(const struct room *room, const struct hash_row *row)
{
	uint8_t *odd_seats = room->desyncs->odd_seats;
	struct actor_set winners;
	struct entry desync_entry = {
		.kind = ENTRY_DESYNC, .frame = row->frame, .data = {odd_seats, 0}};
	desync_entry.tie = !vote_tally(room, &row->reporters, hashes_of(room, row),
				       sizeof(uint64_t), &winners);
	for (unsigned seat = 0; seat < room->actor_end; seat++)
		if (bit_test(row->reporters.bits, seat) &&
		    (desync_entry.tie || !bit_test(winners.bits, seat)))
			odd_seats[desync_entry.data.size++] = (uint8_t)seat;
	return desync_entry;
}

/* Odd seats are not compared again until they reload, or every later frame would be a desync. */
static void announce(struct room *room, const struct entry *desync_entry)
{
	struct desyncs *desyncs = room->desyncs;
	for (size_t i = 0; i < desync_entry->data.size; i++) {
		room->seats[desync_entry->data.data[i]].flags |= SEAT_DESYNCED;
		forget_hashes(room, desync_entry->data.data[i]);
	}
	if (desyncs->count < DESYNCS_WITH_LOGS_MAX)
		desyncs->frames_with_logs[desyncs->count] = desync_entry->frame;
	desyncs->count++;
	desyncs->desync_entry = *desync_entry;
	room->engine->counters->desyncs++;
	if (room->state < ROOM_CLOSING)
		room_add_pending(room, PENDING_DESYNC);
	report_desync(room, desync_entry);
	snapshots_expedite(room);
}

uint64_t desyncs_poll(struct room *room)
{
	struct desyncs *desyncs = room->desyncs;
	uint64_t now_us = room->engine->now_us;
	while (desyncs->disputed_rows) {
		if (room->pending & PENDING_DESYNC)
			return now_us + room->period_us; /* a frame holds one DESYNC */
		struct hash_row *row = earliest_dispute(room);
		struct entry desync_entry = judge(room, row);
		if (desync_entry.data.size) {
			if (now_us < desyncs->judge_by_us &&
			    !vote_is_complete(room, &row->reporters, true))
				return desyncs->judge_by_us;
			announce(room, &desync_entry);
			desyncs->judge_by_us = now_us + DISPUTE_WAIT_US;
		}
		unsigned survivor = bit_find(row->reporters.bits, 0, ACTORS_MAX, true);
		if (survivor < ACTORS_MAX)
			row->hash = hashes_of(room, row)[survivor];
		row->disputed = false;
		desyncs->disputed_rows--;
	}
	desyncs_free(room);
	return NEVER;
}

void desyncs_log(struct room *room, struct frame_writer *frame)
{
	frame_add(frame, &room->desyncs->desync_entry);
}

static uint32_t ordinal_of(const struct desyncs *desyncs, uint32_t frame)
{
	uint32_t ordinal = (uint32_t)min(desyncs->count, DESYNCS_WITH_LOGS_MAX);
	while (ordinal && desyncs->frames_with_logs[ordinal - 1] != frame)
		ordinal--;
	return ordinal;
}

void desyncs_take_piece(struct room *room, const struct seat *seat, const struct piece *piece,
			struct receipt *receipt)
{
	struct log_upload *upload =
		(struct log_upload *)&room->desyncs->rows[room->desyncs->row_count] + seat->number;
	uint32_t ordinal = ordinal_of(room->desyncs, piece->frame);
	if (!ordinal || ordinal < upload->ordinal || piece->total_size > DESYNC_LOG_BYTES_MAX)
		return;
	if (ordinal > upload->ordinal)
		*upload = (struct log_upload){.ordinal = ordinal, .size = piece->total_size};
	if (piece->total_size != upload->size)
		return;
	if (!bit_test(upload->arrived, piece->index) && report_desync_log(room, seat, piece))
		bit_set(upload->arrived, piece->index);
	receipt_describe(receipt, upload->arrived, piece_count(upload->size));
}
