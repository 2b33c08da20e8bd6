#include "rooms/migration/restore.h"

#include "rooms/failover/backfill.h"
#include "rooms/failover/evictions.h"
#include "rooms/lifecycle/create.h"
#include "rooms/lifecycle/lifecycle.h"
#include "rooms/lifecycle/seating.h"
#include "rooms/lockstep/delay_line.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/snapshots.h"
#include "rooms/messages/messages.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/results.h"
#include "rooms/room/roster.h"
#include "rooms/state/state_room.h"

/* Evidence that has been checked. */
struct checked_evidence {
	struct checkpoint_head head;
	struct checkpoint_room room;
	struct reader seats;
	struct history_block block;
	struct claim end;
	struct reader tail; /* the block's records after the checkpoint */
};

/* The chain must pass through the checkpoint and end at the claim, which vouches for all of it. */
static bool check_chain(struct checked_evidence *checked)
{
	const struct claim *checkpoint = &checked->head.position, *end = &checked->end;
	struct reader reader = reader_of(checked->block.records.data, checked->block.records.size);
	uint32_t number = checked->block.first_record;
	uint8_t digest[DIGEST_BYTES];
	bool passed = false;
	if (end->record - number > EVIDENCE_RECORDS_MAX)
		return false;
	memcpy(digest, checked->block.anchor, DIGEST_BYTES);
	for (struct record record;; number++) {
		if (number == checkpoint->record &&
		    !memcmp(digest, checkpoint->digest, DIGEST_BYTES)) {
			passed = true;
			checked->tail = reader;
		}
		if (number >= end->record || !record_read(&reader, &record))
			break;
		record_chain(digest, digest, record.whole);
	}
	return passed && !reader.failed && !reader_left(&reader) && number == end->record &&
	       !memcmp(digest, end->digest, DIGEST_BYTES);
}

/* The seal shows that a node wrote it, but not that the node was in good order. */
static bool is_valid(const struct checkpoint_room *room)
{
	return room->state < ROOM_CLOSED && !room->identity.name[NAME_BYTES_MAX] &&
	       room->seat_count <= seat_limits_of(&room->settings).seats;
}

static bool check_evidence(struct engine *engine, const struct evidence *evidence,
			   struct checked_evidence *checked)
{
	struct reader reader = reader_of(evidence->bytes.data, evidence->bytes.size);
	struct bytes checkpoint = read_bytes(&reader, read_u32(&reader));
	struct part first;
	if (!history_block_read(&checked->block, &reader) ||
	    checkpoint.size > HANDOVER_CHECKPOINT_BYTES_MAX ||
	    !checkpoint_open(&checked->head, &checked->seats, engine->checkpoint_body, checkpoint,
			     &engine->config.keys) ||
	    !read_part(&checked->seats, &first) || first.kind != CHECKPOINT_ROOM ||
	    !checkpoint_read_room(&checked->room, &first.body) || !is_valid(&checked->room))
		return false;
	checked->end = evidence->claim ? *evidence->claim : checked->head.position;
	/* A claim with a revision came with a checkpoint, and no older one will do. */
	if (claim_revision(&checked->end) && claim_outranks(&checked->end, &checked->head.position))
		return false;
	return !memcmp(checked->room.identity.instance, evidence->instance, INSTANCE_BYTES) &&
	       check_chain(checked);
}

static bool read_one_entry(struct bytes encoded, enum entry_kind kind, struct entry *entry)
{
	struct reader reader = reader_of(encoded.data, encoded.size);
	return entry_read(&reader, entry) && entry->kind == kind;
}

static bool restore_seat(struct room *room, struct reader *part)
{
	struct checkpoint_seat saved;
	struct entry entry;
	if (!checkpoint_read_seat(&saved, part) || saved.state == SEAT_FREE ||
	    max(saved.state, saved.logged_state) >= SEAT_STATE_COUNT ||
	    !read_one_entry(saved.seat_entry, ENTRY_SEAT, &entry))
		return false;
	struct seat *seat = seating_restore(room, &entry);
	if (!seat)
		return false;
	struct seat_detail *detail = seat_detail(room, seat);
	seat->state = saved.state;
	seat->next_input = saved.next_input;
	detail->expires_unix_s = saved.expires_unix_s;
	detail->held_until_us = room->engine->now_us + (uint64_t)saved.held_ms * US_PER_MS;
	detail->quality = saved.quality;
	detail->reason = saved.reason;
	detail->ever_joined = saved.ever_joined;
	detail->game_is_loading = saved.game_is_loading;
	detail->logged_state = saved.logged_state;
	detail->unlogged_departure = saved.unlogged_departure;
	detail->sessions = saved.sessions;
	return !saved.has_result || results_restore(room, seat, saved.result);
}

static bool restore_text(char *text, size_t capacity, struct bytes saved)
{
	if (saved.size >= capacity)
		return false;
	memcpy(text, saved.data, saved.size);
	return true;
}

static bool restore_identity(struct room_identity *identity, struct part *part)
{
	if (part->kind == CHECKPOINT_LABELS)
		return restore_text(identity->labels, sizeof identity->labels,
				    read_rest(&part->body));
	return part->kind != CHECKPOINT_KEY ||
	       restore_text(identity->key, sizeof identity->key, read_rest(&part->body));
}

static bool restore_part(struct room *room, struct part *part)
{
	if (part->kind == CHECKPOINT_SEAT)
		return restore_seat(room, &part->body);
	room->lifecycle.start_requested |= part->kind == CHECKPOINT_START_REQUESTED;
	if (part->kind == CHECKPOINT_END) {
		room->lifecycle.end_reason = read_u8(&part->body);
		return !part->body.failed;
	}
	return restore_identity(&room->identity, part) && results_load(room, part) &&
	       state_room_load(room, part) && messages_load(room, part);
}

static bool restore_roster(struct room *room, struct checked_evidence *checked)
{
	struct entry start;
	if (!read_one_entry(checked->room.start_entry, ENTRY_START, &start) ||
	    start.data.size > METADATA_BYTES_MAX ||
	    roster_entry_bytes(start.data.size) > room->roster.capacity)
		return false;
	roster_append(room, &start);
	for (struct part part; read_part(&checked->seats, &part);)
		if (!restore_part(room, &part))
			return false;
	for_each_spectator (seat, room)
		if (seat->state == SEAT_FREE)
			return false;
	return !checked->seats.failed &&
	       (room->settings.mode == MODE_STATE) == (room->state_room != NULL);
}

static void replay_presence(struct seat *seat, struct seat_detail *detail, enum seat_state state)
{
	detail->logged_state = state;
	detail->ever_joined |= state != SEAT_LEFT;
	if (seat->state != SEAT_LEFT)
		seat->state = state;
}

static void replay_seat_entry(struct room *room, const struct entry *entry)
{
	if (entry->seat >= room_actor_capacity(room))
		return;
	struct seat *seat = &room->seats[entry->seat];
	struct seat_detail *detail = seat_detail(room, seat);
	/* The log seats only actors, and speaks only of those whom it has seated. */
	if (entry->kind == ENTRY_SEAT ? entry->role == ROLE_SPECTATOR
				      : entry->seat >= room->actor_end)
		return;
	if (entry->kind == ENTRY_INPUT || entry->kind == ENTRY_INPUT_DROPPED) {
		seat->next_input = entry->sequence + 1;
	} else if (entry->kind == ENTRY_SEAT) {
		if (entry->generation != detail->generation)
			seating_restore(room, entry);
		detail->logged_state = SEAT_RESERVED;
	} else if (entry->kind == ENTRY_JOINED || entry->kind == ENTRY_AWAY) {
		replay_presence(seat, detail,
				entry->kind == ENTRY_JOINED ? SEAT_CONNECTED : SEAT_AWAY);
		if (entry->kind == ENTRY_JOINED)
			messages_note_past_join(room, seat);
		detail->held_until_us =
			room->engine->now_us + (uint64_t)room->settings.grace_ms * US_PER_MS;
	} else if (entry->kind == ENTRY_LEFT && detail->unlogged_departure) {
		detail->unlogged_departure = REASON_NONE; /* of the holder before this one */
	} else if (entry->kind == ENTRY_LEFT) {
		replay_presence(seat, detail, SEAT_LEFT);
		detail->reason = entry->reason;
	}
}

/* What the records after the checkpoint say of the room itself. */
struct tail {
	bool log_is_paused;
	enum reason end_reason;
};

static void replay_entry(struct room *room, const struct entry *entry, struct tail *tail)
{
	if (entry->kind == ENTRY_PAUSED || entry->kind == ENTRY_RESUMED)
		tail->log_is_paused = entry->kind == ENTRY_PAUSED;
	else if (entry->kind == ENTRY_END)
		tail->end_reason = entry->reason;
	else if (entry->kind == ENTRY_DESYNC)
		desyncs_inherit(room, 1);
	else
		replay_seat_entry(room, entry);
}

static void replay_tail(struct room *room, struct checked_evidence *checked)
{
	struct tail tail = {checked->room.log_is_paused, room->lifecycle.end_reason};
	uint32_t number = checked->head.position.record;
	enum room_state state = checked->room.state;
	uint32_t frame = checked->room.frame;
	for (struct record record; record_read(&checked->tail, &record); number++) {
		uint8_t entries[RECORD_BYTES_MAX], key[KEY_BYTES];
		memcpy(entries, record.entries.data, record.entries.size);
		if (record.encrypted) {
			record_key_derive(key, room->identity.secret, record.key_label);
			cipher_apply(entries, record.entries.size, key, number);
		}
		struct reader reader = reader_of(entries, record.entries.size);
		for (struct entry entry; entry_read(&reader, &entry);)
			replay_entry(room, &entry, &tail);
		evictions_replay(room, (struct bytes){entries, record.entries.size});
		frame = record.frame + 1;
		state = tail.end_reason      ? ROOM_CLOSING
			: tail.log_is_paused ? ROOM_PAUSED
					     : ROOM_RUNNING;
	}
	frame_resume_from(room, frame, checked->end.record);
	room_restore_state(room, state, tail.log_is_paused);
	lifecycle_restore(room, &checked->room, tail.end_reason);
}

/* Those who were connected count as such until they have had time to come, so the log is quiet. */
static void expect_seats(struct room *room)
{
	struct engine *engine = room->engine;
	for_each_seat (seat, room) {
		seat->acked = seat->sent = room->head.record;
		seat->heard_ms = engine->now_ms;
		if (seat->state == SEAT_CONNECTED) {
			seat->flags |= SEAT_BEHIND;
			engine->counters->players++;
		}
	}
}

static enum engine_error create_from(struct engine *engine, const struct checked_evidence *checked,
				     uint32_t epoch, struct room **room)
{
	const struct checkpoint_room *saved = &checked->room;
	struct ipc_create request = {
		.identity = saved->identity,
		.settings = saved->settings,
		.seat_count = (uint16_t)(saved->seat_count - saved->settings.spare_seats),
	};
	/* What is left of an earlier stay here must go first. */
	struct room *previous = room_find(engine, saved->identity.instance);
	if (previous && previous->state != ROOM_MOVED)
		return ENGINE_WRONG_STATE;
	if (previous)
		room_destroy(previous);
	return room_create(engine, &request, saved->roster_bytes, epoch, room);
}

static enum engine_error fault_of(const struct evidence *evidence)
{
	return evidence_is_too_new(evidence->bytes) ? ENGINE_TOO_NEW : ENGINE_BAD_HANDOVER;
}

enum engine_error evidence_describe(struct engine *engine, const struct evidence *evidence,
				    struct ipc_evidence *described)
{
	struct checked_evidence checked;
	if (!check_evidence(engine, evidence, &checked))
		return fault_of(evidence);
	*described = (struct ipc_evidence){.room = {.identity = checked.room.identity,
						    .settings = checked.room.settings,
						    .epoch = checked.head.position.run.epoch,
						    .seats = checked.room.seat_count,
						    .state = checked.room.state}};
	for (struct part part; read_part(&checked.seats, &part);) {
		if (!restore_identity(&described->room.identity, &part))
			return ENGINE_BAD_HANDOVER;
		if (part.kind == CHECKPOINT_OWNER) {
			read_into(&part.body, &described->owner, sizeof described->owner);
			described->room.state_kb = read_u32(&part.body);
		}
	}
	return ENGINE_OK;
}

enum engine_error room_restore(struct engine *engine, const struct evidence *evidence,
			       struct room **restored)
{
	struct checked_evidence checked;
	if (!check_evidence(engine, evidence, &checked))
		return fault_of(evidence);
	uint32_t epoch = (uint32_t)max(
		evidence->epoch, max(checked.end.run.epoch, checked.head.position.run.epoch) + 1);
	enum engine_error error = create_from(engine, &checked, epoch, restored);
	if (error)
		return error;

	struct room *room = *restored;
	if (!restore_roster(room, &checked)) {
		for_each_seat (seat, room)
			seat->state = SEAT_FREE;
		room_destroy(room);
		return ENGINE_BAD_HANDOVER;
	}
	log_start_at(&room->log, &checked.block);
	log_append_block(&room->log, &engine->host, &checked.block, WHEN_FULL_OVERWRITE);
	desyncs_inherit(room, checked.room.desyncs);
	replay_tail(room, &checked);
	expect_seats(room);
	delay_line_resume(room);
	snapshots_expedite(room);
	backfill_init(room);
	engine->counters->adoptions++;
	return ENGINE_OK;
}
