#include "protocol/handshake.h"

#include <sodium.h>

#include "protocol/datagram.h"

static void sign(uint8_t signature[SIGNATURE_BYTES], const struct handshake *handshake,
		 struct bytes covered)
{
	uint8_t context[NONCE_BYTES + DATAGRAM_BYTES_MAX];
	struct writer writer = writer_of(context, sizeof context);
	write_bytes(&writer, handshake->join.nonce, NONCE_BYTES);
	write_bytes(&writer, covered.data, covered.size);
	key_derive(signature, SIGNATURE_BYTES, handshake->seat_key, "handshake",
		   writer_bytes(&writer));
}

static struct writer begin(uint8_t *datagram, enum datagram_type type)
{
	struct writer writer = writer_of(datagram, type == DATAGRAM_EVIDENCE ? DATAGRAM_BYTES_MAX
									     : HANDSHAKE_BYTES_MAX);
	write_u8(&writer, type);
	return writer;
}

static size_t finish(struct writer *writer, const struct handshake *handshake)
{
	uint8_t signature[SIGNATURE_BYTES];
	sign(signature, handshake, writer_bytes(writer));
	write_bytes(writer, signature, sizeof signature);
	return writer_size(writer);
}

bool handshake_open(const struct handshake *handshake, struct bytes datagram, struct reader *fields)
{
	if (datagram.size <= SIGNATURE_BYTES || datagram.size > DATAGRAM_BYTES_MAX)
		return false;
	struct bytes covered = {datagram.data, datagram.size - SIGNATURE_BYTES};
	uint8_t signature[SIGNATURE_BYTES];
	sign(signature, handshake, covered);
	*fields = reader_of(covered.data + 1, covered.size - 1);
	return crypto_verify_16(signature, covered.data + covered.size) == 0;
}

size_t join_write(uint8_t *datagram, const struct handshake *handshake)
{
	const struct join *join = &handshake->join;
	struct writer writer = begin(datagram, DATAGRAM_JOIN);
	write_u8(&writer, PROTOCOL_VERSION);
	write_u8(&writer, CRYPTO_SUITE);
	write_u8(&writer, join->flags);
	pass_write(&writer, &join->pass);
	write_bytes(&writer, join->nonce, NONCE_BYTES);
	write_u64(&writer, join->session);
	write_u32(&writer, join->from_frame);
	write_bytes(&writer, join->cookie, COOKIE_BYTES);
	write_u64(&writer, join->fingerprint);
	claim_write(&writer, &join->claim);
	return finish(&writer, handshake);
}

static bool is_ours(uint8_t version, uint8_t suite)
{
	return version == PROTOCOL_VERSION && suite == CRYPTO_SUITE;
}

enum join_status join_read(struct join *join, struct bytes datagram)
{
	struct reader reader = reader_of(datagram.data, datagram.size);
	read_u8(&reader);
	uint8_t version = read_u8(&reader), suite = read_u8(&reader);
	join->flags = read_u8(&reader);
	join->pass = pass_read(&reader);
	read_into(&reader, join->nonce, NONCE_BYTES);
	if (!reader.failed && !is_ours(version, suite))
		return JOIN_OTHER_VERSION;
	join->session = read_u64(&reader);
	join->from_frame = read_u32(&reader);
	read_into(&reader, join->cookie, COOKIE_BYTES);
	join->fingerprint = read_u64(&reader);
	join->claim = claim_read(&reader);
	return reader_left(&reader) < SIGNATURE_BYTES ? JOIN_MALFORMED : JOIN_OK;
}

size_t versions_write(uint8_t *datagram, const uint8_t nonce[NONCE_BYTES])
{
	struct writer writer = begin(datagram, DATAGRAM_VERSIONS);
	write_bytes(&writer, nonce, NONCE_BYTES);
	write_u8(&writer, PROTOCOL_VERSION);
	write_u8(&writer, CRYPTO_SUITE);
	return writer_size(&writer);
}

bool versions_exclude_ours(uint8_t nonce[NONCE_BYTES], struct bytes datagram)
{
	struct reader reader = reader_of(datagram.data, datagram.size);
	if (read_u8(&reader) != DATAGRAM_VERSIONS)
		return false;
	read_into(&reader, nonce, NONCE_BYTES);
	do {
		uint8_t version = read_u8(&reader), suite = read_u8(&reader);
		if (reader.failed || is_ours(version, suite))
			return false;
	} while (reader_left(&reader));
	return true;
}

size_t challenge_write(uint8_t *datagram, const struct handshake *handshake,
		       const uint8_t cookie[COOKIE_BYTES])
{
	struct writer writer = begin(datagram, DATAGRAM_CHALLENGE);
	write_bytes(&writer, cookie, COOKIE_BYTES);
	return finish(&writer, handshake);
}

size_t refusal_write(uint8_t *datagram, const struct handshake *handshake, uint8_t reason)
{
	struct writer writer = begin(datagram, DATAGRAM_REFUSAL);
	write_u8(&writer, reason);
	return finish(&writer, handshake);
}

/* Between the nonce and the anchor, in wire order. */
/* clang-format off */
#define WELCOME_FIELDS(X) \
	X(32, connection) X(8, role) X(8, flags) X(16, tick_hz) X(16, hash_interval) \
	X(16, next_input) X(32, run.epoch) X(64, run.id) X(32, first_frame) X(32, first_record) \
	X(32, snapshot_size) X(32, next_frame) X(32, snapshot_limit) X(32, patience_ms) \
	X(32, run.key_id) X(32, history_kb)
/* clang-format on */
#define WRITE_FIELD(bits, name) write_u##bits(&writer, welcome->name);
#define READ_FIELD(bits, name) welcome->name = read_u##bits(fields);

size_t welcome_write(uint8_t *datagram, const struct handshake *handshake,
		     const struct welcome *welcome)
{
	struct writer writer = begin(datagram, DATAGRAM_WELCOME);
	write_bytes(&writer, welcome->nonce, NONCE_BYTES);
	WELCOME_FIELDS(WRITE_FIELD)
	write_bytes(&writer, welcome->anchor, DIGEST_BYTES);
	if (welcome->flags & WELCOME_STATE)
		write_u32(&writer, welcome->era);
	return finish(&writer, handshake);
}

bool welcome_read(struct welcome *welcome, struct reader *fields)
{
	read_into(fields, welcome->nonce, NONCE_BYTES);
	WELCOME_FIELDS(READ_FIELD)
	read_into(fields, welcome->anchor, DIGEST_BYTES);
	welcome->era = welcome->flags & WELCOME_STATE ? read_u32(fields) : 0;
	return !fields->failed && welcome->tick_hz > 0 && welcome->connection < CONNECTIONS_MAX &&
	       welcome->snapshot_size <= PIECES_MAX * PIECE_BYTES;
}

size_t redirect_write(uint8_t *datagram, const struct handshake *handshake, uint32_t epoch,
		      const struct node_addresses *node)
{
	struct writer writer = begin(datagram, DATAGRAM_REDIRECT);
	write_u32(&writer, epoch);
	node_addresses_write(&writer, node);
	return finish(&writer, handshake);
}

size_t summons_write(uint8_t *datagram, const struct handshake *handshake,
		     const struct summons *summons)
{
	struct writer writer = begin(datagram, DATAGRAM_SUMMONS);
	write_u32(&writer, summons->record);
	write_u16(&writer, summons->first_piece);
	write_u32(&writer, summons->wanted);
	return finish(&writer, handshake);
}

bool summons_read(struct summons *summons, struct reader *fields)
{
	summons->record = read_u32(fields);
	summons->first_piece = read_u16(fields);
	summons->wanted = read_u32(fields);
	return !fields->failed;
}

size_t evidence_write(uint8_t *datagram, const struct handshake *handshake, uint32_t record,
		      struct bytes whole, uint32_t index)
{
	struct writer writer = begin(datagram, DATAGRAM_EVIDENCE);
	pass_write(&writer, &handshake->join.pass);
	write_bytes(&writer, handshake->join.nonce, NONCE_BYTES);
	piece_write(&writer, STREAM_EVIDENCE, record, whole, index);
	return finish(&writer, handshake);
}

bool evidence_read(struct join *join, struct piece *piece, struct bytes datagram)
{
	struct reader reader = reader_of(datagram.data, datagram.size);
	struct part part;
	read_u8(&reader);
	join->pass = pass_read(&reader);
	read_into(&reader, join->nonce, NONCE_BYTES);
	return read_part(&reader, &part) && reader_left(&reader) >= SIGNATURE_BYTES &&
	       piece_read(piece, &part.body) && piece->stream == STREAM_EVIDENCE;
}
