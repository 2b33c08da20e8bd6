/* Datagrams from those who have no connection: joins and pings. */
#include "rooms/rx/internal.h"

#include "rooms/failover/backfill.h"
#include "rooms/failover/checkpoints.h"
#include "rooms/lifecycle/create.h"
#include "rooms/lifecycle/seats.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/previews.h"
#include "rooms/lockstep/snapshots.h"
#include "rooms/messages/messages.h"
#include "rooms/migration/migration.h"
#include "rooms/migration/takeover.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/history_window.h"
#include "rooms/room/record_keys.h"
#include "rooms/room/reports.h"
#include "rooms/state/state_room.h"
#include "rooms/tick/catch_up.h"

/* Time between requests of each kind, at the most that a core serves. */
enum {
	JOIN_US = 10,
	ROOM_JOIN_US = 200,
	ROOM_CONNECTION_US = 200,
	SEAT_CONNECTION_US = 20 * US_PER_MS,
	PING_US = 20,
	BURST_US = 200 * US_PER_MS
};

enum {
	/* After a crash, control gives out again the seats that the checkpoint had not heard of. */
	ROSTER_JOURNAL_WAIT_US = 3 * US_PER_S,
	/* Snapshots do not move with a room, but its players soon give it another. */
	SNAPSHOT_WAIT_US = 30 * US_PER_S,
};

static bool take_turn(const struct engine *engine, uint64_t *next_us, uint64_t interval_us)
{
	if (*next_us > engine->now_us + BURST_US)
		return false;
	*next_us = max(*next_us, engine->now_us) + interval_us;
	return true;
}

static bool within_rate(struct engine *engine, uint64_t *next_us, uint64_t interval_us)
{
	if (take_turn(engine, next_us, interval_us))
		return true;
	engine_drop(engine, DROP_RATE_LIMITED);
	return false;
}

void admission_ping(struct engine *engine, const struct inbound *datagram)
{
	if (datagram->size < PING_BYTES) {
		engine_drop(engine, DROP_MALFORMED);
	} else if (within_rate(engine, &engine->limits.pings_us, PING_US)) {
		struct writer pong = writer_of(tx_buffer(engine), PONG_BYTES);
		write_u8(&pong, DATAGRAM_PONG);
		write_bytes(&pong, datagram->data + 1, sizeof(uint64_t));
		write_u64(&pong, engine->config.boot_id);
		tx_send(engine, &datagram->from, PONG_BYTES);
	}
}

static void welcome(const struct join_request *request, struct room *room, struct seat *seat)
{
	struct engine *engine = room->engine;
	const struct seat_detail *detail = seat_detail(room, seat);
	const struct room_settings *settings = &room->settings;
	struct welcome welcome = {
		.connection = (uint32_t)(seat - engine->seats),
		.role = detail->role,
		.flags = (room->encrypted ? WELCOME_ENCRYPTED : 0) |
			 (settings->late == LATE_DROP ? WELCOME_DROPS_LATE : 0) |
			 (room->waits ? WELCOME_WAITS : 0) | (detail->forked ? WELCOME_FORKED : 0) |
			 (room->state_room ? WELCOME_STATE : 0) |
			 (settings->previews ? WELCOME_PREVIEWS : 0) |
			 (detail->is_direct ? WELCOME_DIRECT : 0),
		.tick_hz = room->tick_hz,
		.hash_interval = (uint16_t)settings->hash_interval,
		.next_input = seat->next_input,
		.run = room->run,
		.first_frame = detail->first_frame,
		.first_record = seat->acked,
		.snapshot_size = detail->loading ? detail->loading->size : 0,
		.next_frame = seat_horizon(room, seat)->frame,
		.snapshot_limit = settings->snapshot_kb * 1024,
		.patience_ms = room->away_after_ms + settings->grace_ms,
		.history_kb = settings->history_kb,
		.era = room->state_room ? state_room_era(room) : 0,
	};
	memcpy(welcome.anchor, log_digest(seat_log(room, seat, seat->acked), seat->acked),
	       DIGEST_BYTES);
	join_request_relay_nonce(request, &room->run, detail->cookie_us, welcome.nonce);
	tx_send(engine, &seat->peer,
		welcome_write(tx_buffer(engine), &request->handshake, &welcome));
	record_keys_tell(room, seat, seat->acked);
}

static void install_keys(const struct join_request *request, struct room *room, struct seat *seat)
{
	struct seat_detail *detail = seat_detail(room, seat);
	const struct handshake *handshake = &request->handshake;
	uint8_t relay_nonce[NONCE_BYTES];
	struct connection_keys keys;
	join_request_relay_nonce(request, &room->run, request->cookie_us, relay_nonce);
	connection_keys_derive(&keys, handshake->seat_key, handshake->join.nonce, relay_nonce);

	tx_flush(request->engine);
	memcpy(seat->up_key, keys.up_tag, TAG_KEY_BYTES);
	memcpy(seat->down_key, keys.down_tag, TAG_KEY_BYTES);
	memcpy(seat_ciphers(request->engine, seat)->up, keys.up_cipher, KEY_BYTES);
	memcpy(seat_ciphers(request->engine, seat)->down, keys.down_cipher, KEY_BYTES);
	memcpy(detail->client_nonce, handshake->join.nonce, NONCE_BYTES);
	detail->cookie_us = request->cookie_us;
}

/* 0 for the newest, and `count` for one that is not there. */
static unsigned age_of(const struct sessions *sessions, uint64_t session)
{
	unsigned age = 0;
	while (age < sessions->count && sessions->ids[age] != (uint32_t)session)
		age++;
	return age;
}

static void note_session(struct sessions *sessions, uint64_t session)
{
	size_t newer = min(age_of(sessions, session), SESSIONS_KEPT - 1);
	memmove(&sessions->ids[1], &sessions->ids[0], newer * sizeof *sessions->ids);
	sessions->ids[0] = (uint32_t)session;
	sessions->count = (uint8_t)max(sessions->count, newer + 1);
}

/*
 * After a crash, a session that the checkpoint does not know may be newer than all that it does.
 * That holds even once one of those has connected, as a JOIN that was kept may outlive its app.
 */
static bool is_displaced(const struct seat_detail *detail, uint64_t session)
{
	unsigned age = age_of(&detail->sessions, session);
	bool is_known = age < detail->sessions.count;
	if (!detail->cookie_us)
		return is_known && age > 0;
	bool is_newer =
		!is_known && detail->session_is_inherited && detail->sessions.count < SESSIONS_KEPT;
	return session != detail->session && !is_newer;
}

static void connect_seat(const struct join_request *request, struct room *room, struct seat *seat,
			 const struct starting_point *start)
{
	const struct join *join = &request->handshake.join;
	struct seat_detail *detail = seat_detail(room, seat);
	bool starts_over =
		!(join->flags & JOIN_SAME_SESSION) || start->snapshot || start->frame == 0;
	if (join->session != detail->session && seat->state == SEAT_CONNECTED)
		seat_send_close(room, seat, REASON_REPLACED);
	if (starts_over)
		desyncs_forget(room, seat);
	if (start->forked) {
		room->engine->counters->forks++;
		report_seat_event(room, EVENT_FORK, seat);
	}

	if (join->session != detail->session) {
		detail->failed_catch_ups = 0;
		detail->session_is_inherited =
			!detail->cookie_us &&
			age_of(&detail->sessions, join->session) < detail->sessions.count;
	}
	detail->game_is_loading = join->flags & JOIN_LOADING && !room->is_state_room;
	seat->game_behind = detail->game_is_loading || (starts_over && room->head.frame > 0);
	detail->is_direct = join->flags & JOIN_DIRECT && room->settings.direct && room->encrypted &&
			    detail->role == ROLE_PLAYER;
	previews_note_connection(room, seat);
	install_keys(request, room, seat);
	detail->session = join->session;
	note_session(&detail->sessions, join->session);
	detail->quality = seat_quality(room, seat);
	seat->link = link_start(room->engine->now_us - request->cookie_us);
	seat->peer = *request->from;
	seat->next_report = 0;
	migration_note_join(room);
	seat_connect(room, seat);
	catch_up_begin(room, seat, start);
	messages_note_connection(room, seat);
	if (room->state_room)
		state_room_note_connection(room, seat);
	welcome(request, room, seat);
	catch_up_continue(room, seat);
	checkpoints_note_connection(room, seat, join->claim.proof);
}

static enum reason check_seat(const struct room *room, const struct join *join)
{
	uint16_t number = join->pass.seat;
	if (number >= room->seat_count || room->seats[number].state == SEAT_FREE ||
	    room->details[number].generation != join->pass.generation)
		return REASON_TICKET_REVOKED;
	const struct seat_detail *detail = &room->details[number];
	if (room->seats[number].state == SEAT_LEFT)
		return detail->reason;
	if (room->state == ROOM_CLOSING && room->seats[number].state == SEAT_RESERVED)
		return room->lifecycle.end_reason;
	if (join->flags & JOIN_SAME_SESSION && is_displaced(detail, join->session))
		return REASON_REPLACED;
	if (join->flags & JOIN_SAME_SESSION && seat_is_too_slow(detail))
		return REASON_TOO_SLOW;
	return REASON_NONE;
}

/*
 * Whether a room that has just moved may yet get what a join needs, or a state room the memory for
 * a snapshot. The client keeps asking.
 */
static bool may_yet_have_history(const struct join_request *request, struct room *room)
{
	backfill_expedite(room, request);
	return room->backfill.active || room->is_state_room ||
	       (room->run.epoch > 1 && room->snapshots && !snapshots_newest(room) &&
		room->engine->now_us - room->run_began_us < SNAPSHOT_WAIT_US);
}

static bool may_yet_have_seat(const struct room *room, const struct pass *pass)
{
	return room->run.epoch > 1 && pass->seat < room->seat_count &&
	       pass->generation > room->details[pass->seat].generation &&
	       room->engine->now_us - room->run_began_us < ROSTER_JOURNAL_WAIT_US;
}

/*
 * The same attempt again means that its WELCOME was lost, unless the client has spoken since, or
 * the WELCOME has only just left.
 */
static void repeat_welcome(const struct join_request *request, struct room *room, struct seat *seat)
{
	bool has_crossed = room->engine->now_us < seat_detail(room, seat)->connections_us &&
			   seat_is_at(seat, request->from);
	if (seat_was_heard(seat) || has_crossed || !seat_log(room, seat, seat->acked)) {
		engine_drop(room->engine, DROP_REPLAYED);
		return;
	}
	seat->peer = *request->from;
	welcome(request, room, seat);
}

/* The seat's rate comes first, so that one player cannot use up the room's. */
static void start_connection(const struct join_request *request, struct room *room,
			     struct seat *seat)
{
	struct engine *engine = room->engine;
	if (!within_rate(engine, &seat_detail(room, seat)->connections_us, SEAT_CONNECTION_US) ||
	    !within_rate(engine, &room->admission.connections_us, ROOM_CONNECTION_US))
		return;
	struct starting_point start;
	enum reason reason = catch_up_choose_start(room, seat, &request->handshake.join, &start);
	if (!reason && start.is_known)
		connect_seat(request, room, seat, &start);
	else if (reason && (reason != REASON_HISTORY_GONE || !may_yet_have_history(request, room)))
		join_request_refuse(request, reason);
}

static void admit(const struct join_request *request, struct room *room)
{
	const struct join *join = &request->handshake.join;
	if (may_yet_have_seat(room, &join->pass))
		return;
	enum reason reason = check_seat(room, join);
	if (reason) {
		join_request_refuse(request, reason);
		return;
	}
	struct seat *seat = &room->seats[join->pass.seat];
	const struct seat_detail *detail = seat_detail(room, seat);

	if (seat_is_reachable(seat) && !memcmp(join->nonce, detail->client_nonce, NONCE_BYTES))
		repeat_welcome(request, room, seat);
	else if (request->cookie_us <= detail->cookie_us)
		join_request_challenge(request); /* a replayed join must not displace a newer one */
	else
		start_connection(request, room, seat);
}

/* A room that has left knows where it went, but only control knows whether it is still there. */
static void send_elsewhere(const struct join_request *request, const struct room *moved)
{
	if (moved && moved->migration.next_node.count &&
	    request->handshake.join.claim.run.epoch < moved->migration.next_epoch)
		join_request_redirect(request, moved->migration.next_epoch,
				      &moved->migration.next_node);
	takeover_request(request);
}

/* Only a later owner can have made such a proof, so this run is a dead branch. */
static void yield_to_later_epoch(struct room *room, const struct claim *claim)
{
	if (room && room->state < ROOM_CLOSED && claim->run.epoch > room->run.epoch &&
	    claim_is_proven(claim, &room->engine->config.keys, room->identity.instance))
		migration_finish(room, claim->run.epoch, &(struct node_addresses){0});
}

/*
 * These come before the signature, so anyone can use them up. Each room has a share, which a flood
 * at another leaves alone. Joins beyond it, and those for unknown rooms, compete for a common one.
 */
static bool within_join_rates(struct engine *engine, struct room *room, const struct join *join)
{
	bool has_share = room ? take_turn(engine, &room->admission.joins_us, ROOM_JOIN_US)
			      : takeover_is_known(engine, join->pass.instance);
	return (has_share && take_turn(engine, &engine->limits.joins_us, JOIN_US)) ||
	       within_rate(engine, &engine->limits.stray_joins_us, JOIN_US);
}

static void name_our_version(const struct join_request *request)
{
	struct engine *engine = request->engine;
	engine_drop(engine, DROP_UNKNOWN_VERSION);
	if (take_turn(engine, &engine->limits.stray_joins_us, JOIN_US))
		tx_send(engine, request->from,
			versions_write(tx_buffer(engine), request->handshake.join.nonce));
}

void admission_join(struct engine *engine, const struct inbound *datagram)
{
	struct bytes bytes = {datagram->data, datagram->size};
	struct join_request request = {.engine = engine, .from = &datagram->from};
	const struct join *join = &request.handshake.join;
	enum join_status status = join_read(&request.handshake.join, bytes);
	if (status == JOIN_MALFORMED) {
		engine_drop(engine, DROP_MALFORMED);
		return;
	}
	if (status == JOIN_OTHER_VERSION) {
		name_our_version(&request);
		return;
	}
	struct room *room = room_find(engine, join->pass.instance);
	if (!within_join_rates(engine, room, join) || !join_request_authenticate(&request, bytes))
		return;
	yield_to_later_epoch(room, &join->claim);

	if (!join_request_has_good_cookie(&request))
		join_request_challenge(&request);
	else if (room && room->state != ROOM_MOVED)
		admit(&request, room);
	else
		send_elsewhere(&request, room);
}
