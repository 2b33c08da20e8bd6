#include "rooms/admission.h"

#include <sodium.h>

#include "rooms/catch_up.h"
#include "rooms/core.h"
#include "rooms/desyncs.h"
#include "rooms/record_keys.h"
#include "rooms/snapshots.h"

/*
 * Time between datagrams of each kind, at the most that a core serves. Joins for rooms that are not
 * here have their own limit, so that a flood from someone without a ticket keeps no player out.
 */
enum { JOIN_US = 20, STRAY_JOIN_US = 200, PING_US = 20, BURST_US = 200 * US_PER_MS };

/* A cookie may have waited for a retry, so it makes only a rough first sample. */
enum { FIRST_RTT_US_MAX = 300 * US_PER_MS };

static bool within_rate(struct engine *engine, uint64_t *next_us, uint64_t interval_us)
{
	if (*next_us > engine->now_us + BURST_US) {
		engine_drop(engine, DROP_RATE_LIMITED);
		return false;
	}
	*next_us = most(*next_us, engine->now_us) + interval_us;
	return true;
}

void admission_ping(struct engine *engine, const struct inbound *datagram)
{
	if (datagram->size < PING_BYTES) {
		engine_drop(engine, DROP_MALFORMED);
	} else if (within_rate(engine, &engine->limits.pings_us, PING_US)) {
		struct writer pong = writer_of(outbox_buffer(engine), PONG_BYTES);
		write_u8(&pong, DATAGRAM_PONG);
		write_bytes(&pong, datagram->data + 1, sizeof(uint64_t));
		write_u64(&pong, engine->config.boot_id);
		outbox_send(engine, &datagram->from, PONG_BYTES);
	}
}

/* A join whose signature is good. */
struct applicant {
	struct engine *engine;
	const struct peer *from;
	struct handshake handshake;
	uint64_t cookie_us;
};

/* Hashes the join's nonce with a time and, for a cookie, an address, under the core's secret. */
static void derive(uint8_t out[DIGEST_BYTES], const struct applicant *applicant,
		   const char *purpose, uint64_t time_us, const struct address *address)
{
	uint8_t context[NONCE_BYTES + sizeof time_us + sizeof *address];
	struct writer writer = writer_of(context, sizeof context);
	write_bytes(&writer, applicant->handshake.join.nonce, NONCE_BYTES);
	write_u64(&writer, time_us);
	if (address)
		write_bytes(&writer, address, sizeof *address);
	key_derive(out, DIGEST_BYTES, applicant->engine->config.entropy, purpose,
		   writer_bytes(&writer));
}

static void challenge(const struct applicant *applicant)
{
	struct engine *engine = applicant->engine;
	uint8_t cookie[COOKIE_BYTES];
	memcpy(cookie, &engine->now_us, sizeof engine->now_us);
	derive(cookie + sizeof engine->now_us, applicant, "cookie", engine->now_us,
	       &applicant->from->address);
	outbox_send(engine, applicant->from,
		    challenge_write(outbox_buffer(engine), &applicant->handshake, cookie));
}

static bool has_good_cookie(struct applicant *applicant)
{
	const uint8_t *cookie = applicant->handshake.join.cookie;
	uint8_t expected[DIGEST_BYTES];
	memcpy(&applicant->cookie_us, cookie, sizeof applicant->cookie_us);
	if (applicant->engine->now_us - applicant->cookie_us > COOKIE_LIFE_US)
		return false;
	derive(expected, applicant, "cookie", applicant->cookie_us, &applicant->from->address);
	return crypto_verify_16(expected, cookie + sizeof applicant->cookie_us) == 0;
}

static void refuse(const struct applicant *applicant, enum reason reason)
{
	struct engine *engine = applicant->engine;
	engine_drop(engine, DROP_JOIN_REFUSED);
	outbox_send(engine, applicant->from,
		    refusal_write(outbox_buffer(engine), &applicant->handshake, reason));
}

static void welcome(const struct applicant *applicant, struct room *room, struct seat *seat)
{
	struct engine *engine = room->engine;
	const struct seat_detail *detail = seat_detail(room, seat);
	const struct room_settings *settings = &room->settings;
	struct welcome welcome = {
		.connection = (uint32_t)(seat - engine->seats),
		.role = detail->role,
		.flags = (room->encrypted ? WELCOME_ENCRYPTED : 0) |
			 (settings->late == LATE_DROP ? WELCOME_DROPS_LATE : 0) |
			 (room->waits ? WELCOME_WAITS : 0),
		.tick_hz = room->tick_hz,
		.hash_interval = (uint16_t)settings->hash_interval,
		.next_input = seat->next_input,
		.epoch = 1,
		.run = room->run,
		.first_frame = detail->first_frame,
		.first_record = seat->acked,
		.snapshot_size = detail->loading ? detail->loading->size : 0,
		.next_frame = seat_horizon(room, seat)->frame,
		.snapshot_limit = settings->snapshot_kb * 1024,
		.patience_ms = room->away_after_ms + settings->grace_ms,
	};
	derive(welcome.nonce, applicant, "nonce", detail->cookie_us, NULL);
	outbox_send(engine, &seat->peer,
		    welcome_write(outbox_buffer(engine), &applicant->handshake, &welcome));
	record_keys_tell(room, seat, seat->acked);
}

static void install_keys(const struct applicant *applicant, struct seat *seat,
			 struct seat_detail *detail)
{
	const struct handshake *handshake = &applicant->handshake;
	uint8_t relay_nonce[NONCE_BYTES];
	struct connection_keys keys;
	derive(relay_nonce, applicant, "nonce", applicant->cookie_us, NULL);
	connection_keys_derive(&keys, handshake->seat_key, handshake->join.nonce, relay_nonce);

	outbox_flush(applicant->engine);
	memcpy(seat->up_key, keys.up_tag, TAG_KEY_BYTES);
	memcpy(seat->down_key, keys.down_tag, TAG_KEY_BYTES);
	memcpy(detail->up_cipher, keys.up_cipher, KEY_BYTES);
	memcpy(detail->down_cipher, keys.down_cipher, KEY_BYTES);
	memcpy(detail->client_nonce, handshake->join.nonce, NONCE_BYTES);
	detail->cookie_us = applicant->cookie_us;
}

static void connect_seat(const struct applicant *applicant, struct room *room, struct seat *seat,
			 const struct starting_point *start)
{
	const struct join *join = &applicant->handshake.join;
	struct seat_detail *detail = seat_detail(room, seat);
	bool new_session = join->session != detail->session;
	if (new_session && seat->state == SEAT_CONNECTED)
		seat_send_close(room, seat, REASON_REPLACED);
	if (new_session || start->snapshot || start->frame == 0)
		desyncs_forget(room, seat);

	install_keys(applicant, seat, detail);
	detail->session = join->session;
	detail->quality = seat_quality(room, seat);
	seat->link = link_start(
		(uint32_t)least(room->engine->now_us - applicant->cookie_us, FIRST_RTT_US_MAX));
	seat->peer = *applicant->from;
	seat->next_report = 0;
	seat_connect(room, seat);
	catch_up_begin(room, seat, start);
	welcome(applicant, room, seat);
	catch_up_continue(room, seat);
}

static enum reason check_seat(const struct room *room, const struct join *join)
{
	uint16_t number = join->pass.seat;
	if (!room)
		return REASON_NO_SUCH_ROOM;
	if (number >= room->seat_count || room->seats[number].state == SEAT_FREE ||
	    room->details[number].generation != join->pass.generation)
		return REASON_TICKET_REVOKED;
	if (room->seats[number].state == SEAT_LEFT)
		return room->details[number].reason;
	if (room->state == ROOM_CLOSING && room->seats[number].state == SEAT_RESERVED)
		return room->end_reason;
	if (join->flags & JOIN_SAME_SESSION && join->session != room->details[number].session)
		return REASON_REPLACED;
	return REASON_NONE;
}

static void admit(const struct applicant *applicant, struct room *room)
{
	const struct join *join = &applicant->handshake.join;
	enum reason reason = check_seat(room, join);
	if (reason) {
		refuse(applicant, reason);
		return;
	}
	struct seat *seat = &room->seats[join->pass.seat];
	const struct seat_detail *detail = seat_detail(room, seat);
	struct starting_point start;

	if (seat->state == SEAT_CONNECTED &&
	    !memcmp(join->nonce, detail->client_nonce, NONCE_BYTES)) {
		/* The same attempt again: its WELCOME was lost, unless the client has spoken since.
		 */
		if (seat->link.highest == LINK_ORIGIN) {
			seat->peer = *applicant->from;
			welcome(applicant, room, seat);
		}
	} else if (applicant->cookie_us <= detail->cookie_us) {
		/* A replayed join must not displace a newer connection. */
		challenge(applicant);
	} else if ((reason = catch_up_choose_start(room, join, &start))) {
		refuse(applicant, reason);
	} else {
		connect_seat(applicant, room, seat, &start);
	}
}

static bool authenticate(struct applicant *applicant, struct bytes datagram)
{
	struct handshake *handshake = &applicant->handshake;
	const struct fleet_key *key =
		fleet_keys_find(&applicant->engine->config.keys, handshake->join.pass.key_id);
	struct reader fields;
	if (key)
		seat_key_derive(handshake->seat_key, key, &handshake->join.pass);
	if (key && handshake_open(handshake, datagram, &fields))
		return true;
	engine_drop(applicant->engine, key ? DROP_BAD_TAG : DROP_UNKNOWN_KEY);
	return false;
}

void admission_join(struct engine *engine, const struct inbound *datagram)
{
	struct bytes bytes = {datagram->data, datagram->size};
	struct applicant applicant = {.engine = engine, .from = &datagram->from};
	enum join_status status = join_read(&applicant.handshake.join, bytes);
	if (status != JOIN_OK) {
		engine_drop(engine,
			    status == JOIN_MALFORMED ? DROP_MALFORMED : DROP_UNKNOWN_VERSION);
		return;
	}
	struct room *room = room_find(engine, applicant.handshake.join.pass.instance);
	if (!(room ? within_rate(engine, &engine->limits.joins_us, JOIN_US)
		   : within_rate(engine, &engine->limits.stray_joins_us, STRAY_JOIN_US)) ||
	    !authenticate(&applicant, bytes))
		return;
	if (has_good_cookie(&applicant))
		admit(&applicant, room);
	else
		challenge(&applicant);
}
