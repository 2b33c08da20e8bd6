#include "rooms/lockstep/snapshots.h"

#include <sodium.h>

#include "rooms/lockstep/vote.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/roster.h"

enum {
	VOTE_WAIT_US = 3 * US_PER_S,
	DONOR_SILENCE_US = 5 * US_PER_S,
	/* A donor must average this, or one who trickles could hold snapshots up for ever. */
	DONOR_US_PER_PIECE = 50 * US_PER_MS,
	READER_WAIT_US = 60 * US_PER_S,
	/* Hashed at one go, so that a large snapshot makes no tick late. */
	CHECK_STEP_BYTES = 16 * 1024,
};

enum phase { IDLE, ASKING, VOTING, UPLOADING, CHECKING };

struct vote {
	uint32_t size;
	uint8_t digest[DIGEST_BYTES];
};

/* Followed in memory by the data of both snapshots. */
struct snapshots {
	crypto_generichash_state hash;
	enum phase phase;
	uint64_t due_us; /* when the phase times out, or the next round starts */
	uint64_t upload_by_us, kept_us;
	uint32_t asked_at_page, asked_at_record;
	struct snapshot buffers[2], *kept, *spare;
	uint32_t checked;
	uint16_t donor;
	struct actor_set voters; /* after the vote: those who agree and have not been tried */
	struct vote votes[ACTORS_MAX];
	uint64_t arrived[BIT_WORDS(PIECES_MAX)];
};

static size_t buffer_bytes(const struct room_settings *settings, unsigned actors)
{
	size_t description = (size_t)(1 + actors) * (ENTRY_BYTES_MAX + ROSTER_PRESENCE_BYTES_MAX);
	return sizeof(uint32_t) + description + (size_t)settings->snapshot_kb * 1024;
}

size_t snapshots_bytes(const struct room_settings *settings, unsigned actors)
{
	if (!settings->snapshot_kb)
		return 0;
	return sizeof(struct snapshots) + 2 * buffer_bytes(settings, actors);
}

static void rest(struct room *room)
{
	room->snapshots->phase = IDLE;
	room->snapshots->due_us =
		room->engine->now_us + (uint64_t)room->settings.snapshot_interval_ms * US_PER_MS;
}

void snapshots_init(struct room *room, void *memory)
{
	if (!room->settings.snapshot_kb)
		return;
	struct snapshots *snapshots = room->snapshots = memory;
	*snapshots =
		(struct snapshots){.kept = &snapshots->buffers[0], .spare = &snapshots->buffers[1]};
	snapshots->asked_at_page = room->log.newest_number;
	snapshots->kept->data = (uint8_t *)(snapshots + 1);
	snapshots->spare->data =
		snapshots->kept->data + buffer_bytes(&room->settings, room_actor_capacity(room));
	rest(room);
}

const struct snapshot *snapshots_newest(const struct room *room)
{
	return room->snapshots && room->snapshots->kept->size ? room->snapshots->kept : NULL;
}

bool snapshots_first_is_coming(const struct room *room)
{
	const struct snapshots *snapshots = room->snapshots;
	return snapshots && !snapshots->kept->size && room->state == ROOM_RUNNING &&
	       (snapshots->phase != IDLE || room->engine->now_us >= snapshots->due_us);
}

void snapshots_expedite(struct room *room)
{
	if (room->snapshots && room->snapshots->phase == IDLE)
		room->snapshots->due_us = room->engine->now_us;
}

/* Seats may still be loading the snapshot before the newest. They get a while to finish. */
static bool free_spare(struct room *room)
{
	struct snapshots *snapshots = room->snapshots;
	uint64_t wait_us = READER_WAIT_US + (uint64_t)room->settings.spectator_delay_ms * US_PER_MS;
	for_each_seat (seat, room) {
		if (seat_detail(room, seat)->loading != snapshots->spare)
			continue;
		if (room->engine->now_us < snapshots->kept_us + wait_us)
			return false;
		seat_abandon_catch_up(room, seat);
	}
	return true;
}

static uint64_t consider_asking(struct room *room)
{
	struct snapshots *snapshots = room->snapshots;
	bool history_short =
		room->log.newest_number - snapshots->asked_at_page > room->log.page_count / 3;
	if (room->engine->now_us < snapshots->due_us && !history_short)
		return snapshots->due_us;
	if (room->state != ROOM_RUNNING || !free_spare(room))
		return room->engine->now_us + HEARTBEAT_US;
	snapshots->phase = ASKING;
	room_add_pending(room, PENDING_SNAPSHOT_WANTED);
	return NEVER;
}

static void open_vote(struct room *room)
{
	struct snapshots *snapshots = room->snapshots;
	struct snapshot *spare = snapshots->spare;
	struct writer description =
		writer_of(spare->data + sizeof(uint32_t),
			  buffer_bytes(&room->settings, room_actor_capacity(room)));
	roster_describe(room, &description);
	uint32_t size = (uint32_t)writer_size(&description);
	memcpy(spare->data, &size, sizeof size);
	*spare = (struct snapshot){spare->data, 0, sizeof size + size, room->head.frame};

	snapshots->phase = VOTING;
	snapshots->voters = (struct actor_set){0};
	snapshots->asked_at_page = room->log.newest_number;
	snapshots->asked_at_record = room->log.end_record;
	if (!snapshots->kept->size)
		room->snapshot_record = snapshots->asked_at_record;
	snapshots->due_us = room->engine->now_us + VOTE_WAIT_US;
}

void snapshots_log(struct room *room, struct frame_writer *frame, unsigned pending)
{
	struct snapshots *snapshots = room->snapshots;
	if (pending & PENDING_SNAPSHOT_KEPT)
		frame_add(frame,
			  &(struct entry){ENTRY_SNAPSHOT_KEPT, .frame = snapshots->kept->frame});
	if (pending & PENDING_SNAPSHOT_DONOR)
		frame_add(frame, &(struct entry){ENTRY_SNAPSHOT_DONOR, .seat = snapshots->donor,
						 .frame = snapshots->spare->frame});
	if (pending & PENDING_SNAPSHOT_WANTED) {
		frame_add(frame, &(struct entry){.kind = ENTRY_SNAPSHOT_WANTED});
		open_vote(room);
		room_wake_by(room, snapshots->due_us);
	}
}

void snapshots_note_vote(struct room *room, const struct seat *seat, struct reader *report)
{
	struct snapshots *snapshots = room->snapshots;
	uint32_t frame = read_u32(report);
	struct vote vote = {.size = read_u32(report)};
	read_into(report, vote.digest, DIGEST_BYTES);
	if (report->failed || !snapshots || snapshots->phase != VOTING ||
	    frame != snapshots->spare->frame || vote.size > room->settings.snapshot_kb * 1024)
		return;
	snapshots->votes[seat->number] = vote;
	bit_set(snapshots->voters.bits, seat->number);
	room_wake_by(room, room->engine->now_us);
}

static uint64_t upload_cost(const struct seat *seat)
{
	return ((uint64_t)seat->link.rtt_us + US_PER_MS) *
	       (LOSS_ONE + 8 * (uint64_t)seat->link.loss);
}

static void choose_donor(struct room *room)
{
	struct snapshots *snapshots = room->snapshots;
	const struct seat *best = NULL;
	for_each_actor (seat, room)
		if (bit_test(snapshots->voters.bits, seat->number) && seat_is_live(seat) &&
		    (!best || upload_cost(seat) < upload_cost(best)))
			best = seat;
	room_cancel_pending(room, PENDING_SNAPSHOT_DONOR);
	if (!best) {
		rest(room);
		return;
	}
	bit_clear(snapshots->voters.bits, best->number);
	memset(snapshots->arrived, 0, sizeof snapshots->arrived);
	snapshots->donor = best->number;
	snapshots->phase = UPLOADING;
	snapshots->due_us = room->engine->now_us + DONOR_SILENCE_US;
	snapshots->upload_by_us =
		snapshots->due_us +
		(uint64_t)piece_count(snapshots->votes[best->number].size) * DONOR_US_PER_PIECE;
	room_add_pending(room, PENDING_SNAPSHOT_DONOR);
}

static void close_vote(struct room *room)
{
	struct snapshots *snapshots = room->snapshots;
	struct actor_set voters = snapshots->voters;
	if (vote_tally(room, &voters, snapshots->votes, sizeof(struct vote), &snapshots->voters))
		choose_donor(room);
	else
		rest(room);
}

void snapshots_take_piece(struct room *room, const struct seat *seat, const struct piece *piece,
			  struct receipt *receipt)
{
	struct snapshots *snapshots = room->snapshots;
	if (!snapshots || snapshots->phase != UPLOADING || seat->number != snapshots->donor ||
	    piece->frame != snapshots->spare->frame ||
	    piece->total_size != snapshots->votes[seat->number].size)
		return;
	struct snapshot *spare = snapshots->spare;
	memcpy(spare->data + spare->state_offset + (size_t)piece->index * PIECE_BYTES,
	       piece->data.data, piece->data.size);
	bit_set(snapshots->arrived, piece->index);
	snapshots->due_us = min(room->engine->now_us + DONOR_SILENCE_US, snapshots->upload_by_us);

	receipt_describe(receipt, snapshots->arrived, piece_count(piece->total_size));
	if (receipt->next == piece_count(piece->total_size)) {
		snapshots->phase = CHECKING;
		snapshots->checked = 0;
		crypto_generichash_init(&snapshots->hash, NULL, 0, DIGEST_BYTES);
		room_wake_by(room, room->engine->now_us);
	}
}

static void keep_spare(struct room *room, uint32_t state_size)
{
	struct snapshots *snapshots = room->snapshots;
	struct snapshot *checked = snapshots->spare;
	checked->size = checked->state_offset + state_size;
	snapshots->spare = snapshots->kept;
	snapshots->kept = checked;
	room->snapshot_record = snapshots->asked_at_record;
	snapshots->kept_us = room->engine->now_us;
	room->engine->counters->snapshots_kept++;
	room_cancel_pending(room, PENDING_SNAPSHOT_DONOR);
	room_add_pending(room, PENDING_SNAPSHOT_KEPT);
	rest(room);
}

static void check_some(struct room *room)
{
	struct snapshots *snapshots = room->snapshots;
	const struct vote *agreed = &snapshots->votes[snapshots->donor];
	const uint8_t *state = snapshots->spare->data + snapshots->spare->state_offset;
	size_t step = min(agreed->size - snapshots->checked, CHECK_STEP_BYTES);
	crypto_generichash_update(&snapshots->hash, state + snapshots->checked, step);
	snapshots->checked += step;
	snapshots->due_us = room->engine->now_us + US_PER_MS;
	if (snapshots->checked < agreed->size)
		return;

	uint8_t digest[DIGEST_BYTES];
	crypto_generichash_final(&snapshots->hash, digest, sizeof digest);
	if (memcmp(digest, agreed->digest, sizeof digest) == 0) {
		keep_spare(room, agreed->size);
	} else {
		room->engine->counters->snapshots_rejected++;
		choose_donor(room);
	}
}

uint64_t snapshots_poll(struct room *room)
{
	struct snapshots *snapshots = room->snapshots;
	if (!snapshots || snapshots->phase == ASKING || room->state >= ROOM_CLOSING)
		return NEVER;
	bool overdue = room->engine->now_us >= snapshots->due_us;
	if (snapshots->phase == IDLE)
		return consider_asking(room);
	if (snapshots->phase == VOTING &&
	    (overdue || vote_is_complete(room, &snapshots->voters, false)))
		close_vote(room);
	else if (snapshots->phase == UPLOADING &&
		 (overdue || room->seats[snapshots->donor].state != SEAT_CONNECTED))
		choose_donor(room);
	else if (snapshots->phase == CHECKING)
		check_some(room);
	return snapshots->due_us;
}
