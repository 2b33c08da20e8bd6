#include "rooms/failover/checkpoints.h"

#include "rooms/failover/keepers.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/input_queue.h"
#include "rooms/messages/messages.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/results.h"
#include "rooms/room/roster.h"
#include "rooms/state/state_room.h"

enum {
	/* The tail is what a failover uploads; about 15 seconds of the reference match. */
	TAIL_PAGES_MIN = 12,
	TAIL_PER_CHECKPOINT = 4,
	RENEWAL_US_MIN = 100 * US_PER_MS,
	/* A large room's keepers are each sent about 32 KB a second at most. */
	RENEWAL_US_PER_BYTE = 32,
	/* How much of a timeout a room may get back in a crash, if no frames count its time. */
	CLOCK_RENEWAL_US = 5 * US_PER_S,
	CHECKPOINT_LIFE_US = CHECKPOINT_LIFE_MS * US_PER_MS,
	RESEND_US = 400 * US_PER_MS,
	BURST_PIECES = 8,
};

void checkpoints_init(struct room *room)
{
	const struct fleet_key *key = &room->engine->config.keys.keys[0];
	/* Its players hold evidence, which must not grow stale while it has no standby. */
	room->has_standby = room->run.epoch > 1;
	room->run.key_id = key->id;
	engine_random(room->engine, &room->run.id, sizeof room->run.id);
	room->run.id &= ~(uint64_t)RUN_REVISION_MAX;
	proof_key_derive(room->checkpoints.proof_key, key, room->identity.instance, &room->run);
}

void checkpoints_free(struct room *room)
{
	struct checkpoints *checkpoints = &room->checkpoints;
	scratch_free(room->engine, checkpoints->newest, checkpoints->capacity);
	checkpoints->newest = NULL;
	checkpoints->size = checkpoints->next_seat = 0;
	checkpoints->undelivered = checkpoints->is_repeating = false;
}

void checkpoints_set_standby(struct room *room, const struct node_addresses *standby)
{
	if (room->state >= ROOM_CLOSED ||
	    !memcmp(standby, &room->checkpoints.standby, sizeof *standby))
		return;
	room->checkpoints.standby = *standby;
	room->checkpoints.has_new_standby = true;
	/* Once players have had a standby they keep their evidence fresh, for the next one. */
	room->has_standby |= standby->count > 0;
	room_request_checkpoint(room);
}

void checkpoints_note_connection(struct room *room, struct seat *seat, bool has_claim)
{
	struct seat_detail *detail = seat_detail(room, seat);
	detail->keeper = has_claim || keepers_must_include(room, seat);
	detail->checkpoint_pieces = 0;
	room_request_checkpoint(room);
}

static void write_room(struct writer *body, const struct room *room)
{
	uint64_t now_us = room->engine->now_us;
	uint64_t due_us = room->state == ROOM_WAITING ? room->lifecycle.start_by_us
						      : room->lifecycle.end_by_us;
	checkpoint_write_room(
		body, &(struct checkpoint_room){
			      .identity = room->identity,
			      .settings = room->settings,
			      .frame = room->head.frame,
			      .desyncs = desyncs_count(room),
			      .roster_bytes = room->roster.first_bytes,
			      .ms_left = (uint32_t)min((max(due_us, now_us) - now_us) / US_PER_MS,
						       UINT32_MAX),
			      .seat_count = room->seat_count,
			      .state = room->state,
			      .log_is_paused = room_log_is_paused(room),
			      .start_entry = roster_entry(room, NULL),
		      });
}

static void write_seat(struct writer *body, const struct room *room, const struct seat *seat)
{
	const struct seat_detail *detail = seat_detail(room, seat);
	uint64_t now_us = room->engine->now_us;
	struct checkpoint_seat saved = {
		.expires_unix_s = detail->expires_unix_s,
		.quality = seat_quality(room, seat),
		.held_ms = (uint32_t)((max(detail->held_until_us, now_us) - now_us) / US_PER_MS),
		.next_input = input_queue_next_to_log(room, seat),
		.state = seat->state,
		.reason = detail->reason,
		.ever_joined = detail->ever_joined,
		.game_is_loading = detail->game_is_loading,
		.logged_state = detail->logged_state,
		.unlogged_departure = detail->unlogged_departure,
		.seat_entry = roster_entry(room, seat),
		.sessions = detail->sessions,
	};
	saved.has_result = results_find(room, seat, &saved.result);
	checkpoint_write_seat(body, &saved);
}

static void write_owner(struct writer *body, const struct room *room)
{
	write_part_head(body, CHECKPOINT_OWNER, sizeof room->engine->owner + sizeof(uint32_t));
	write_bytes(body, &room->engine->owner, sizeof room->engine->owner);
	write_u32(body, room->state_kb);
}

struct bytes checkpoints_describe(const struct room *room, bool handover)
{
	size_t limit = handover ? HANDOVER_CHECKPOINT_BYTES_MAX : CHECKPOINT_BYTES_MAX;
	struct writer body =
		writer_of(room->engine->checkpoint_body, limit - CHECKPOINT_OVERHEAD_BYTES_MAX);
	write_room(&body, room);
	if (!handover)
		write_owner(&body, room);
	if (*room->identity.labels)
		write_part(&body, CHECKPOINT_LABELS, room->identity.labels,
			   strlen(room->identity.labels));
	if (*room->identity.key)
		write_part(&body, CHECKPOINT_KEY, room->identity.key, strlen(room->identity.key));
	if (room->lifecycle.start_requested)
		write_part_head(&body, CHECKPOINT_START_REQUESTED, 0);
	if (room->state == ROOM_CLOSING)
		write_part(&body, CHECKPOINT_END, &room->lifecycle.end_reason, 1);
	for_each_seat (seat, room)
		if (seat->state != SEAT_FREE)
			write_seat(&body, room, seat);
	results_save(room, &body, handover);
	if (room->state_room)
		state_room_save(room, &body, handover);
	messages_save(room, &body, handover);
	return body.failed ? (struct bytes){0} : writer_bytes(&body);
}

/* 0 if the run's key has been removed, which has voided its other proofs too. */
static uint64_t prove_revised(const struct room *room, const struct claim *position)
{
	const struct fleet_key *key = fleet_keys_find(&room->engine->config.keys, room->run.key_id);
	uint8_t proof_key[TAG_KEY_BYTES];
	if (!key)
		return 0;
	proof_key_derive(proof_key, key, room->identity.instance, &position->run);
	return proof_compute(proof_key, position->record, position->digest);
}

void checkpoints_seal(const struct room *room, struct bytes body, struct writer *sealed)
{
	const struct checkpoints *checkpoints = &room->checkpoints;
	struct checkpoint_head head = {.position = {room->run, room->head.record},
				       .standby = checkpoints->standby};
	head.position.run.id |= room->evictions;
	memcpy(head.position.digest, log_last_mark(&room->log)->digest, DIGEST_BYTES);
	head.position.proof = prove_revised(room, &head.position);
	uint8_t entropy[KEY_BYTES];
	engine_random(room->engine, entropy, sizeof entropy);
	checkpoint_seal(sealed, &head, &room->engine->config.keys.keys[0], entropy, body);
}

static bool make(struct room *room)
{
	struct engine *engine = room->engine;
	struct checkpoints *checkpoints = &room->checkpoints;
	struct bytes body = checkpoints_describe(room, false);
	checkpoints_free(room);
	checkpoints->made_us = engine->now_us;
	checkpoints->capacity = (uint32_t)body.size + CHECKPOINT_OVERHEAD_BYTES_MAX;
	if (!body.size || !(checkpoints->newest = scratch_alloc(engine, checkpoints->capacity)))
		return false;
	struct writer sealed = writer_of(checkpoints->newest, checkpoints->capacity);
	checkpoints_seal(room, body, &sealed);
	checkpoints->size = (uint32_t)writer_size(&sealed);
	checkpoints->serial++;
	keepers_choose(room);
	for_each_seat (seat, room)
		seat_detail(room, seat)->checkpoint_pieces = 0;

	uint32_t tail_pages = (uint32_t)max(
		TAIL_PAGES_MIN, TAIL_PER_CHECKPOINT * checkpoints->size / LOG_PAGE_BYTES);
	/* Rooms that start together should not renew together ever after. */
	if (checkpoints->requests_met != room->checkpoint_requests)
		tail_pages -= room_index(room) % TAIL_PAGES_MIN;
	checkpoints->due_page = room->log.newest_number + tail_pages;
	checkpoints->requests_met = room->checkpoint_requests;
	checkpoints->has_new_standby = false;
	checkpoints->undelivered = true;
	checkpoints->send_at_us = engine->now_us;
	return true;
}

/* Sends the next few pieces that the seat lacks, and says whether there were any. */
static bool send_pieces(struct room *room, struct seat *seat)
{
	const struct checkpoints *checkpoints = &room->checkpoints;
	const struct seat_detail *detail = seat_detail(room, seat);
	struct bytes whole = {checkpoints->newest, checkpoints->size};
	struct bytes share = detail->keeper ? whole : checkpoint_head_alone(whole);
	uint32_t first = detail->checkpoint_pieces;
	uint32_t end = (uint32_t)min(first + BURST_PIECES, piece_count(share.size));
	for (uint32_t index = first; index < end; index++) {
		struct writer parts = notice_begin(room);
		piece_write(&parts, STREAM_CHECKPOINT, checkpoints->serial, share, index);
		notice_send(room, seat, &parts);
	}
	return first < end;
}

/*
 * A round goes to every seat, over as many turns as that takes. Repeats leave out a seat that has
 * yet to answer its WELCOME, as they would only add to a mass rejoin's congestion.
 */
static void continue_round(struct room *room)
{
	struct engine *engine = room->engine;
	struct checkpoints *checkpoints = &room->checkpoints;
	uint64_t began = tx_total(&engine->tx);
	checkpoints->undelivered = checkpoints->next_seat > 0;
	for (uint16_t number = checkpoints->next_seat; number < room->seat_count; number++) {
		struct seat *seat = &room->seats[number];
		if (tx_turn_is_over(&engine->tx, began)) {
			checkpoints->next_seat = number;
			checkpoints->send_at_us = engine->now_us + TURN_GAP_US;
			return;
		}
		if (!seat_is_reachable(seat))
			continue;
		bool must_wait = checkpoints->is_repeating && !seat_was_heard(seat);
		checkpoints->undelivered |= must_wait || send_pieces(room, seat);
	}
	checkpoints->next_seat = 0;
	checkpoints->is_repeating = true;
	checkpoints->send_at_us = engine->now_us + RESEND_US + room->period_us;
}

static uint64_t deliver(struct room *room)
{
	struct checkpoints *checkpoints = &room->checkpoints;
	if (checkpoints->undelivered && room->engine->now_us >= checkpoints->send_at_us)
		continue_round(room);
	if (checkpoints->undelivered)
		return checkpoints->send_at_us;
	checkpoints_free(room);
	return NEVER;
}

/* A large room is always changing, and its log tells of most of that. */
static uint64_t renewal_gap_us(const struct room *room)
{
	const struct checkpoints *checkpoints = &room->checkpoints;
	bool is_relaxed = room_seats_used(room) > KEEPERS_MAX && !checkpoints->has_new_standby &&
			  keepers_count(room) > KEEPERS_WANTED / 2;
	return RENEWAL_US_MIN +
	       (is_relaxed ? (uint64_t)checkpoints->capacity * RENEWAL_US_PER_BYTE : 0);
}

/* A new checkpoint starts every seat's download again, so a large one is given time to arrive. */
static uint64_t earliest_renewal(const struct room *room)
{
	const struct checkpoints *checkpoints = &room->checkpoints;
	uint64_t bursts =
		checkpoints->undelivered ? piece_count(checkpoints->size) / BURST_PIECES : 0;
	return checkpoints->made_us + renewal_gap_us(room) + bursts * (RESEND_US + room->period_us);
}

static uint64_t next_renewal(const struct room *room)
{
	/* Results come after the END, so a closing room renews once that is sealed. */
	if (room->state == ROOM_CLOSING && (room->pending & PENDING_END || !room->head.frame))
		return NEVER;
	if (room_checkpoint_is_stale(room))
		return earliest_renewal(room);
	bool awaits_start = room->state == ROOM_WAITING && room->lifecycle.start_by_us != NEVER &&
			    room->lifecycle.start_by_us > room->checkpoints.made_us;
	bool awaits_end = room->is_state_room && room->state != ROOM_CLOSING &&
			  room->lifecycle.end_by_us != NEVER;
	uint64_t life_us = awaits_start || awaits_end ? CLOCK_RENEWAL_US : CHECKPOINT_LIFE_US;
	return max(earliest_renewal(room), room->checkpoints.made_us + life_us);
}

uint64_t checkpoints_poll(struct room *room)
{
	if (!room->has_standby || room->freeze == FROZEN_LEAVING)
		return NEVER;
	if (room->engine->now_us >= next_renewal(room) && !make(room))
		return room->engine->now_us + RENEWAL_US_MIN;
	/* First, since the end of a delivery brings the next renewal forward. */
	uint64_t send_at_us = deliver(room);
	return min(send_at_us, next_renewal(room));
}

void checkpoints_note_held(struct room *room, struct seat *seat, struct reader *body)
{
	struct seat_detail *detail = seat_detail(room, seat);
	uint32_t serial = read_u32(body), held = read_u16(body), before = detail->checkpoint_pieces;
	if (body->failed || serial != room->checkpoints.serial || held <= before ||
	    !room->checkpoints.size)
		return;
	detail->checkpoint_pieces = held;
	if (held >= before + BURST_PIECES)
		send_pieces(room, seat);
}
