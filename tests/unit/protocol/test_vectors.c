/* protocol/ makes the bytes of docs/reference/protocol-vectors.json from the values given there. */
#include "protocol/datagram.h"
#include "protocol/entry.h"
#include "protocol/handshake.h"
#include "protocol/record.h"
#include "protocol/ticket.h"
#include "protocol/transfer.h"
#include "tests/unit/protocol/vectors.h"

#define SECTION(name) json_object_get(vectors, name)
#define WHOLE(array) ((struct bytes){array, sizeof(array)})
#define assert_datagram(name, size) \
	assert_bytes_equal(((struct bytes){datagram, size}), hex(SECTION("datagrams"), name))

static json_t *vectors, *given;
static struct handshake handshake;
static struct fleet_keys fleet;
static struct run run;
static struct connection_keys keys;
static uint8_t record_key[KEY_BYTES], proof_key[TAG_KEY_BYTES], datagram[DATAGRAM_BYTES_MAX];

static int load(void **state __attribute__((unused)))
{
	vectors = json_load_file(VECTORS_PATH, JSON_REJECT_DUPLICATES, NULL);
	if (!vectors || sodium_init() < 0)
		return -1;
	given = SECTION("given");
	struct fleet_key key = fleet_key_from_secret(hex(given, "fleet_key").data);
	struct join *join = &handshake.join;
	*join = (struct join){
		.flags = number(given, "join_flags"),
		.pass = {key.id, {0}, number(given, "seat"), number(given, "generation")},
		.session = number(given, "session"),
		.from_frame = number(given, "from_frame"),
	};
	memcpy(join->pass.instance, hex(given, "instance").data, INSTANCE_BYTES);
	memcpy(join->nonce, hex(given, "client_nonce").data, NONCE_BYTES);
	join->fingerprint = fingerprint_of(hex(SECTION("log"), "anchor").data);
	fleet = (struct fleet_keys){.count = 1, .keys = {key}};
	run = (struct run){key.id, number(SECTION("welcome"), "epoch"),
			   number(SECTION("welcome"), "run")};
	proof_key_derive(proof_key, &key, join->pass.instance, &run);
	seat_key_derive(handshake.seat_key, &key, &join->pass);
	connection_keys_derive(&keys, handshake.seat_key, join->nonce,
			       hex(given, "relay_nonce").data);
	record_key_derive(record_key, hex(given, "room_secret").data, number(given, "label"));
	return 0;
}

static int unload(void **state __attribute__((unused)))
{
	json_decref(vectors);
	return 0;
}

TEST(derived_keys)
{
	const json_t *derived = SECTION("derived");
	struct writer pass = writer_of(datagram, sizeof datagram);
	pass_write(&pass, &handshake.join.pass);
	assert_bytes_equal(writer_bytes(&pass), hex(derived, "pass"));
	assert_bytes_equal(WHOLE(handshake.seat_key), hex(derived, "seat_key"));
	assert_bytes_equal(WHOLE(keys.up_tag), hex(derived, "up_tag"));
	assert_bytes_equal(WHOLE(keys.down_tag), hex(derived, "down_tag"));
	assert_bytes_equal(WHOLE(keys.up_cipher), hex(derived, "up_cipher"));
	assert_bytes_equal(WHOLE(keys.down_cipher), hex(derived, "down_cipher"));
	assert_bytes_equal(WHOLE(record_key), hex(derived, "record_key"));
	assert_bytes_equal(WHOLE(proof_key), hex(derived, "proof_key"));
}

TEST(ticket_text)
{
	const json_t *fields = SECTION("ticket");
	struct ticket ticket;
	char encoded[TICKET_TEXT_BYTES_MAX], address[ADDRESS_TEXT_BYTES];
	assert_int_equal(ticket_decode(&ticket, text(fields, "text")), TICKET_OK);
	assert_memory_equal(ticket.seat_key, handshake.seat_key, KEY_BYTES);
	assert_int_equal(ticket.expires_unix_s, number(fields, "expiry"));
	assert_string_equal(address_format(ticket.nodes, address), text(fields, "node"));
	assert_string_equal(ticket.gateways[0], text(fields, "gateway"));
	assert_string_equal(ticket.room, text(fields, "room"));
	assert_string_equal(ticket.player, text(fields, "player"));
	ticket.pass = handshake.join.pass;
	ticket_encode(&ticket, encoded);
	assert_string_equal(encoded, text(fields, "text"));
}

#define FIELD(name) .name = number(fields, #name)

TEST(join_exchange)
{
	const json_t *fields = SECTION("welcome");
	struct welcome welcome = {FIELD(connection),    FIELD(role),          FIELD(flags),
				  FIELD(tick_hz),       FIELD(hash_interval), FIELD(next_input),
				  .run = run,           FIELD(first_frame),   FIELD(first_record),
				  FIELD(snapshot_size), FIELD(next_frame),    FIELD(snapshot_limit),
				  FIELD(patience_ms),   FIELD(history_kb)};
	memcpy(welcome.anchor, hex(fields, "anchor").data, DIGEST_BYTES);
	memcpy(welcome.nonce, hex(given, "relay_nonce").data, NONCE_BYTES);
	struct handshake challenged = handshake;
	memcpy(challenged.join.cookie, hex(given, "cookie").data, COOKIE_BYTES);

	assert_datagram("join", join_write(datagram, &handshake));
	assert_datagram("challenge", challenge_write(datagram, &handshake, challenged.join.cookie));
	assert_datagram("join_with_cookie", join_write(datagram, &challenged));
	assert_datagram("welcome", welcome_write(datagram, &handshake, &welcome));
	assert_datagram("refusal", refusal_write(datagram, &handshake, number(given, "reason")));
	assert_datagram("versions", versions_write(datagram, handshake.join.nonce));
}

static struct link_head link_head(void)
{
	const json_t *fields = SECTION("link");
	return (struct link_head){FIELD(packet), FIELD(highest), FIELD(received), FIELD(stamp),
				  FIELD(echo)};
}

static struct downlink_head downlink_head(enum datagram_type type)
{
	const json_t *fields = SECTION("downlink");
	return (struct downlink_head){.type = type,
				      FIELD(next_report),
				      FIELD(next_input),
				      .link = link_head(),
				      FIELD(next_frame),
				      FIELD(until_seal)};
}

static size_t write_uplink(const uint8_t *cipher_key)
{
	const json_t *fields = SECTION("uplink");
	struct uplink_head head = {DATAGRAM_UPLINK | number(SECTION("welcome"), "connection") << 8,
				   link_head(), FIELD(next_record)};
	memcpy(datagram, &head, sizeof head);
	struct writer parts = parts_writer(datagram);
	struct bytes input = hex(fields, "input");
	write_part_head(&parts, PART_INPUTS, sizeof(uint16_t) + part_bytes(input.size));
	write_u16(&parts, number(fields, "sequence"));
	write_part(&parts, INPUT_NEXT, input.data, input.size);

	const char *marks = text(fields, "records_arrived");
	uint64_t arrived = 0;
	for (unsigned record = 0; marks[record]; record++)
		if (marks[record] == 'x')
			bit_set(&arrived, record);
	struct receipt receipt = {.stream = STREAM_LOG};
	receipt_describe(&receipt, &arrived, strlen(marks));
	receipt_write(&parts, &receipt);
	return parts_seal(datagram, writer_size(&parts), keys.up_tag, cipher_key);
}

static size_t write_notice(const uint8_t *cipher_key)
{
	struct downlink_head head = downlink_head(DATAGRAM_NOTICE);
	memcpy(datagram, &head, sizeof head);
	struct writer parts = parts_writer(datagram);
	write_part_head(&parts, PART_KEY, sizeof(uint32_t) + KEY_BYTES);
	write_u32(&parts, number(given, "label"));
	write_bytes(&parts, record_key, KEY_BYTES);
	return parts_seal(datagram, writer_size(&parts), keys.down_tag, cipher_key);
}

TEST(uplinks_notices_and_probe)
{
	assert_datagram("uplink", write_uplink(NULL));
	assert_datagram("uplink_encrypted", write_uplink(keys.up_cipher));
	assert_datagram("notice", write_notice(NULL));
	assert_datagram("notice_encrypted", write_notice(keys.down_cipher));
	struct bytes probe = hex(SECTION("datagrams"), "probe");
	assert_int_equal(probe.size, PROBE_BYTES);
	assert_int_equal(probe.data[0], DATAGRAM_PROBE);
	assert_true(tag_matches(keys.down_tag, probe));
}

static void write_entry(struct writer *record, const json_t *fields)
{
	struct entry entry = {FIELD(seat),
			      FIELD(sequence),
			      FIELD(role),
			      FIELD(reason),
			      FIELD(tie),
			      FIELD(frame),
			      FIELD(generation),
			      .seed = hex(fields, "seed"),
			      .name = hex(fields, "name"),
			      .data = hex(fields, "data")};
	for (unsigned kind = ENTRY_START; kind < ENTRY_KIND_END; kind++)
		if (strcmp(entry_kind_name(kind), text(fields, "kind")) == 0)
			entry.kind = kind;
	entry_write(record, &entry);
}

static struct bytes write_record(struct writer *out, const json_t *fields, uint32_t record_number,
				 bool encrypted)
{
	uint8_t *start = out->at;
	out->at += RECORD_HEAD_BYTES;
	if (encrypted)
		write_u32(out, number(given, "label"));
	uint8_t *body = out->at;
	const json_t *entries = json_object_get(fields, "entries");
	for (size_t i = 0; i < json_array_size(entries); i++)
		write_entry(out, json_array_get(entries, i));
	if (encrypted)
		cipher_apply(body, out->at - body, record_key, record_number);
	bool ends_frame = json_is_true(json_object_get(fields, "ends_frame"));
	record_write_head(start, out->at - start,
			  (encrypted ? RECORD_ENCRYPTED : 0) | (ends_frame ? RECORD_ENDS_FRAME : 0),
			  number(SECTION("log"), "frame"));
	return (struct bytes){start, out->at - start};
}

static size_t write_frames(bool encrypted)
{
	const json_t *fields = SECTION("log"), *records = json_object_get(fields, "records");
	struct frames_head head = {downlink_head(DATAGRAM_FRAMES), FIELD(first_record)};
	struct frames_claim claim = {head.downlink, FIELD(first_record)};
	memcpy(head.anchor, hex(fields, "anchor").data, DIGEST_BYTES);
	memcpy(claim.digest, head.anchor, DIGEST_BYTES);

	struct writer out = writer_of(datagram + sizeof head, RECORD_BYTES_MAX);
	for (size_t i = 0; i < json_array_size(records); i++) {
		const json_t *record = json_array_get(records, i);
		struct bytes whole = write_record(&out, record, head.first_record + i, encrypted);
		assert_bytes_equal(whole, hex(record, encrypted ? "record_encrypted" : "record"));
		record_chain(claim.digest, claim.digest, whole);
		assert_bytes_equal(WHOLE(claim.digest),
				   hex(record, encrypted ? "chain_encrypted" : "chain"));
	}
	head.proof = claim.proof = proof_compute(
		proof_key, head.first_record + json_array_size(records), claim.digest);
	head.tag = tag_compute(keys.down_tag, &claim, sizeof claim);
	memcpy(datagram, &head, sizeof head);
	return sizeof head + writer_size(&out);
}

TEST(frames_with_every_kind_of_entry)
{
	assert_datagram("frames", write_frames(false));
	assert_datagram("frames_encrypted", write_frames(true));
}

static struct claim claim_at(uint32_t record, struct bytes digest)
{
	struct claim claim = {run, record, .proof = proof_compute(proof_key, record, digest.data)};
	memcpy(claim.digest, digest.data, DIGEST_BYTES);
	return claim;
}

TEST(moving)
{
	const json_t *fields = SECTION("moving"), *log = SECTION("log");
	const json_t *last = json_array_get(json_object_get(log, "records"), 1);
	struct checkpoint_head head = {
		.position = claim_at(number(log, "first_record"), hex(log, "anchor")),
		.standby = {.count = 1,
			    .addresses = {address_from_ipv4((const uint8_t[]){203, 0, 113, 11},
							    7701)}},
	};
	uint8_t entropy[KEY_BYTES] = {0};
	struct bytes nonce = hex(fields, "checkpoint_nonce");
	memcpy(entropy, nonce.data, nonce.size);
	struct writer sealed = writer_of(datagram, sizeof datagram);
	checkpoint_seal(&sealed, &head, fleet.keys, entropy, hex(fields, "checkpoint_body"));
	assert_bytes_equal(writer_bytes(&sealed), hex(fields, "checkpoint"));

	struct handshake candidate = handshake;
	memcpy(candidate.join.cookie, hex(given, "cookie").data, COOKIE_BYTES);
	candidate.join.claim = claim_at(head.position.record + 2, hex(last, "chain"));
	struct summons summons = {candidate.join.claim.record, FIELD(first_piece), FIELD(wanted)};
	assert_datagram("join_with_claim", join_write(datagram, &candidate));
	assert_datagram("redirect", redirect_write(datagram, &handshake, number(fields, "epoch"),
						   &head.standby));
	assert_datagram("summons", summons_write(datagram, &handshake, &summons));
	assert_datagram("evidence", evidence_write(datagram, &handshake, summons.record,
						   hex(fields, "evidence"), 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(derived_keys),
		cmocka_unit_test(ticket_text),
		cmocka_unit_test(join_exchange),
		cmocka_unit_test(uplinks_notices_and_probe),
		cmocka_unit_test(frames_with_every_kind_of_entry),
		cmocka_unit_test(moving),
	};
	return cmocka_run_group_tests(tests, load, unload);
}
