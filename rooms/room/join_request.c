#include "rooms/room/join_request.h"

#include <sodium.h>

#include "rooms/room/engine_state.h"

bool join_request_authenticate(struct join_request *request, struct bytes datagram)
{
	struct handshake *handshake = &request->handshake;
	const struct fleet_key *key =
		fleet_keys_find(&request->engine->config.keys, handshake->join.pass.key_id);
	struct reader fields;
	if (key)
		seat_key_derive(handshake->seat_key, key, &handshake->join.pass);
	if (key && handshake_open(handshake, datagram, &fields))
		return true;
	engine_drop(request->engine, key ? DROP_BAD_TAG : DROP_UNKNOWN_KEY);
	return false;
}

/* Hashes the join's nonce with a time and an address or run, under the core's secret. */
static void derive(uint8_t out[DIGEST_BYTES], const struct join_request *request,
		   const char *purpose, uint64_t time_us, struct bytes scope)
{
	uint8_t context[NONCE_BYTES + sizeof time_us + sizeof(struct address)];
	struct writer writer = writer_of(context, sizeof context);
	write_bytes(&writer, request->handshake.join.nonce, NONCE_BYTES);
	write_u64(&writer, time_us);
	write_bytes(&writer, scope.data, scope.size);
	key_derive(out, DIGEST_BYTES, request->engine->config.entropy, purpose,
		   writer_bytes(&writer));
}

static struct bytes address_of(const struct join_request *request)
{
	return (struct bytes){(const uint8_t *)&request->from->address, sizeof(struct address)};
}

void join_request_relay_nonce(const struct join_request *request, const struct run *run,
			      uint64_t cookie_us, uint8_t nonce[NONCE_BYTES])
{
	derive(nonce, request, "nonce", cookie_us,
	       (struct bytes){(const uint8_t *)&run->id, sizeof run->id});
}

void join_request_challenge(const struct join_request *request)
{
	struct engine *engine = request->engine;
	uint8_t cookie[COOKIE_BYTES];
	memcpy(cookie, &engine->now_us, sizeof engine->now_us);
	derive(cookie + sizeof engine->now_us, request, "cookie", engine->now_us,
	       address_of(request));
	tx_send(engine, request->from,
		challenge_write(tx_buffer(engine), &request->handshake, cookie));
}

bool join_request_has_good_cookie(struct join_request *request)
{
	const uint8_t *cookie = request->handshake.join.cookie;
	uint8_t expected[DIGEST_BYTES];
	memcpy(&request->cookie_us, cookie, sizeof request->cookie_us);
	if (request->engine->now_us - request->cookie_us > COOKIE_LIFE_US)
		return false;
	derive(expected, request, "cookie", request->cookie_us, address_of(request));
	return crypto_verify_16(expected, cookie + sizeof request->cookie_us) == 0;
}

void join_request_refuse(const struct join_request *request, enum reason reason)
{
	struct engine *engine = request->engine;
	engine_drop(engine, DROP_JOIN_REFUSED);
	tx_send(engine, request->from,
		refusal_write(tx_buffer(engine), &request->handshake, reason));
}

void join_request_redirect(const struct join_request *request, uint32_t epoch,
			   const struct node_addresses *node)
{
	struct engine *engine = request->engine;
	tx_send(engine, request->from,
		redirect_write(tx_buffer(engine), &request->handshake, epoch, node));
}

uint32_t join_request_summon(const struct join_request *request, uint32_t record,
			     const uint64_t *arrived, uint32_t count)
{
	struct engine *engine = request->engine;
	uint32_t first = bit_find(arrived, 0, count, false), last = first;
	struct summons summons = {record, (uint16_t)first, 0};
	for (uint32_t index = first; index < min(first + SUMMONS_PIECES, count); index++) {
		if (!bit_test(arrived, index)) {
			summons.wanted |= UINT32_C(1) << (index - first);
			last = index;
		}
	}
	tx_send(engine, request->from,
		summons_write(tx_buffer(engine), &request->handshake, &summons));
	return last;
}
