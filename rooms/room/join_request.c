#include "rooms/room/join_request.h"

#include <sodium.h>

#include "rooms/room/engine_state.h"

bool applicant_authenticate(struct applicant *applicant, struct bytes datagram)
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

/* Hashes the join's nonce with a time and an address or run, under the core's secret. */
static void derive(uint8_t out[DIGEST_BYTES], const struct applicant *applicant,
		   const char *purpose, uint64_t time_us, struct bytes scope)
{
	uint8_t context[NONCE_BYTES + sizeof time_us + sizeof(struct address)];
	struct writer writer = writer_of(context, sizeof context);
	write_bytes(&writer, applicant->handshake.join.nonce, NONCE_BYTES);
	write_u64(&writer, time_us);
	write_bytes(&writer, scope.data, scope.size);
	key_derive(out, DIGEST_BYTES, applicant->engine->config.entropy, purpose,
		   writer_bytes(&writer));
}

static struct bytes address_of(const struct applicant *applicant)
{
	return (struct bytes){(const uint8_t *)&applicant->from->address, sizeof(struct address)};
}

void applicant_relay_nonce(const struct applicant *applicant, const struct run *run,
			   uint64_t cookie_us, uint8_t nonce[NONCE_BYTES])
{
	derive(nonce, applicant, "nonce", cookie_us,
	       (struct bytes){(const uint8_t *)&run->id, sizeof run->id});
}

void applicant_challenge(const struct applicant *applicant)
{
	struct engine *engine = applicant->engine;
	uint8_t cookie[COOKIE_BYTES];
	memcpy(cookie, &engine->now_us, sizeof engine->now_us);
	derive(cookie + sizeof engine->now_us, applicant, "cookie", engine->now_us,
	       address_of(applicant));
	outbox_send(engine, applicant->from,
		    challenge_write(outbox_buffer(engine), &applicant->handshake, cookie));
}

bool applicant_has_good_cookie(struct applicant *applicant)
{
	const uint8_t *cookie = applicant->handshake.join.cookie;
	uint8_t expected[DIGEST_BYTES];
	memcpy(&applicant->cookie_us, cookie, sizeof applicant->cookie_us);
	if (applicant->engine->now_us - applicant->cookie_us > COOKIE_LIFE_US)
		return false;
	derive(expected, applicant, "cookie", applicant->cookie_us, address_of(applicant));
	return crypto_verify_16(expected, cookie + sizeof applicant->cookie_us) == 0;
}

void applicant_refuse(const struct applicant *applicant, enum reason reason)
{
	struct engine *engine = applicant->engine;
	engine_drop(engine, DROP_JOIN_REFUSED);
	outbox_send(engine, applicant->from,
		    refusal_write(outbox_buffer(engine), &applicant->handshake, reason));
}

void applicant_redirect(const struct applicant *applicant, uint32_t epoch,
			const struct node_addresses *node)
{
	struct engine *engine = applicant->engine;
	outbox_send(engine, applicant->from,
		    redirect_write(outbox_buffer(engine), &applicant->handshake, epoch, node));
}

uint32_t applicant_summon(const struct applicant *applicant, uint32_t record,
			  const uint64_t *arrived, uint32_t count)
{
	struct engine *engine = applicant->engine;
	uint32_t first = bit_find(arrived, 0, count, false), last = first;
	struct summons summons = {record, (uint16_t)first, 0};
	for (uint32_t index = first; index < min(first + SUMMONS_PIECES, count); index++) {
		if (!bit_test(arrived, index)) {
			summons.wanted |= UINT32_C(1) << (index - first);
			last = index;
		}
	}
	outbox_send(engine, applicant->from,
		    summons_write(outbox_buffer(engine), &applicant->handshake, &summons));
	return last;
}
