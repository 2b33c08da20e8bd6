#include "protocol/checkpoint.h"

#include <sodium.h>

#include "protocol/datagram.h"
#include "protocol/entry.h"

enum {
	CHECKPOINT_VERSION = 1,
	SEAL_NONCE_BYTES = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES,
	SEAL_TAG_BYTES = crypto_aead_xchacha20poly1305_ietf_ABYTES,
};

void proof_key_derive(uint8_t proof_key[TAG_KEY_BYTES], const struct fleet_key *key,
		      const uint8_t instance[INSTANCE_BYTES], const struct run *run)
{
	uint8_t context[INSTANCE_BYTES + sizeof run->epoch + sizeof run->id];
	struct writer writer = writer_of(context, sizeof context);
	write_bytes(&writer, instance, INSTANCE_BYTES);
	write_u32(&writer, run->epoch);
	write_u64(&writer, run->id);
	key_derive(proof_key, TAG_KEY_BYTES, key->secret, "proof", writer_bytes(&writer));
}

uint64_t proof_compute(const uint8_t proof_key[TAG_KEY_BYTES], uint32_t record,
		       const uint8_t digest[DIGEST_BYTES])
{
	uint8_t buffer[PROOF_COVERED_BYTES];
	struct bytes covered = proof_cover(buffer, record, digest);
	return proof_of_tag(tag_compute(proof_key, covered.data, covered.size));
}

bool claim_is_proven(const struct claim *claim, const struct fleet_keys *keys,
		     const uint8_t instance[INSTANCE_BYTES])
{
	const struct fleet_key *key = fleet_keys_find(keys, claim->run.key_id);
	uint8_t proof_key[TAG_KEY_BYTES];
	if (!claim->proof || !key)
		return false;
	proof_key_derive(proof_key, key, instance, &claim->run);
	return claim->proof == proof_compute(proof_key, claim->record, claim->digest);
}

bool claim_outranks(const struct claim *a, const struct claim *b)
{
	if (a->run.epoch != b->run.epoch)
		return a->run.epoch > b->run.epoch;
	return a->record != b->record ? a->record > b->record
				      : claim_revision(a) > claim_revision(b);
}

void claim_write(struct writer *writer, const struct claim *claim)
{
	write_u32(writer, claim->run.key_id);
	write_u32(writer, claim->run.epoch);
	write_u64(writer, claim->run.id);
	write_u32(writer, claim->record);
	write_bytes(writer, claim->digest, DIGEST_BYTES);
	write_u64(writer, claim->proof);
}

struct claim claim_read(struct reader *reader)
{
	struct claim claim = {.run.key_id = read_u32(reader)};
	claim.run.epoch = read_u32(reader);
	claim.run.id = read_u64(reader);
	claim.record = read_u32(reader);
	read_into(reader, claim.digest, DIGEST_BYTES);
	claim.proof = read_u64(reader);
	return claim;
}

void node_addresses_write(struct writer *writer, const struct node_addresses *node)
{
	write_u8(writer, (uint8_t)node->count);
	for (uint32_t i = 0; i < node->count; i++) {
		write_bytes(writer, node->addresses[i].ip, sizeof node->addresses[i].ip);
		write_u16(writer, node->addresses[i].port);
	}
}

struct node_addresses node_addresses_read(struct reader *reader)
{
	struct node_addresses node = {0};
	for (unsigned left = read_u8(reader); left; left--) {
		struct address address;
		read_into(reader, address.ip, sizeof address.ip);
		address.port = read_u16(reader);
		if (node.count < TICKET_ADDRESSES_MAX)
			node.addresses[node.count++] = address;
	}
	return node;
}

void history_block_write_head(struct writer *writer, uint32_t first_record,
			      const uint8_t anchor[DIGEST_BYTES])
{
	write_u32(writer, first_record);
	write_bytes(writer, anchor, DIGEST_BYTES);
}

bool history_block_read(struct history_block *block, struct reader *reader)
{
	block->first_record = read_u32(reader);
	block->anchor = read_bytes(reader, DIGEST_BYTES).data;
	block->records = read_rest(reader);
	return !reader->failed;
}

static void derive_seal_key(uint8_t seal_key[KEY_BYTES], const struct fleet_key *key)
{
	key_derive(seal_key, KEY_BYTES, key->secret, "checkpoint", (struct bytes){0});
}

void checkpoint_seal(struct writer *writer, const struct checkpoint_head *head,
		     const struct fleet_key *key, const uint8_t entropy[KEY_BYTES],
		     struct bytes body)
{
	uint8_t fields[CHECKPOINT_OVERHEAD_BYTES_MAX], seal_key[KEY_BYTES];
	struct writer clear = writer_of(fields, sizeof fields);
	write_u32(&clear, key->id);
	claim_write(&clear, &head->position);
	node_addresses_write(&clear, &head->standby);

	uint8_t *start = writer->at;
	write_part(writer, CHECKPOINT_VERSION, fields, writer_size(&clear));
	size_t clear_size = (size_t)(writer->at - start);
	write_bytes(writer, entropy, SEAL_NONCE_BYTES);
	if (writer_left(writer) < body.size + SEAL_TAG_BYTES) {
		writer->failed = true;
		return;
	}
	derive_seal_key(seal_key, key);
	crypto_aead_xchacha20poly1305_ietf_encrypt(writer->at, NULL, body.data, body.size, start,
						   clear_size, NULL, entropy, seal_key);
	writer->at += body.size + SEAL_TAG_BYTES;
}

static bool read_head(struct checkpoint_head *head, struct reader *reader, uint8_t *version)
{
	struct part clear;
	if (!read_part(reader, &clear))
		return false;
	*version = clear.kind;
	head->key_id = read_u32(&clear.body);
	head->position = claim_read(&clear.body);
	head->standby = node_addresses_read(&clear.body);
	return !clear.body.failed;
}

/* Of any version, since players only carry the rest. */
bool checkpoint_read_head(struct checkpoint_head *head, struct bytes checkpoint)
{
	struct reader reader = reader_of(checkpoint.data, checkpoint.size);
	uint8_t version;
	return read_head(head, &reader, &version);
}

bool evidence_is_too_new(struct bytes evidence)
{
	struct reader reader = reader_of(evidence.data, evidence.size);
	struct bytes checkpoint = read_bytes(&reader, read_u32(&reader));
	return checkpoint.size && checkpoint.data[0] > CHECKPOINT_VERSION;
}

struct bytes checkpoint_head_alone(struct bytes checkpoint)
{
	struct reader reader = reader_of(checkpoint.data, checkpoint.size);
	read_part(&reader, &(struct part){0});
	return (struct bytes){checkpoint.data, checkpoint.size - reader_left(&reader)};
}

bool checkpoint_open(struct checkpoint_head *head, struct reader *body, uint8_t *plain,
		     struct bytes checkpoint, const struct fleet_keys *keys)
{
	struct reader reader = reader_of(checkpoint.data, checkpoint.size);
	uint8_t version, seal_key[KEY_BYTES];
	if (!read_head(head, &reader, &version) || version != CHECKPOINT_VERSION)
		return false;
	const struct fleet_key *key = fleet_keys_find(keys, head->key_id);
	struct bytes nonce = read_bytes(&reader, SEAL_NONCE_BYTES), sealed = read_rest(&reader);
	if (!key || sealed.size < SEAL_TAG_BYTES)
		return false;
	derive_seal_key(seal_key, key);
	*body = reader_of(plain, sealed.size - SEAL_TAG_BYTES);
	return crypto_aead_xchacha20poly1305_ietf_decrypt(
		       plain, NULL, NULL, sealed.data, sealed.size, checkpoint.data,
		       (size_t)(nonce.data - checkpoint.data), nonce.data, seal_key) == 0;
}

/* In wire order. A release that changes these but adds no setting raises CHECKPOINT_VERSION. */
/* clang-format off */
#define ROOM_FIELDS(X) \
	X(identity.instance) X(identity.secret) X(identity.roster_digest) X(identity.name) \
	X(identity.created_unix_ms) X(frame) X(desyncs) X(roster_bytes) X(ms_left) X(seat_count) \
	X(state) X(log_is_paused)
#define SEAT_FIELDS(X) \
	X(expires_unix_s) X(quality.packets_up) X(quality.lost_up) X(quality.packets_down) \
	X(quality.lost_down) X(quality.rtt_us) X(quality.jitter_us) X(quality.stalls) \
	X(quality.reconnects) X(quality.roams) X(next_input) X(state) X(reason) X(ever_joined) \
	X(logged_state) X(unlogged_departure) X(has_result) X(held_ms) X(game_is_loading)
/* clang-format on */
#define WRITE_ROOM_FIELD(name) write_bytes(&part, &room->name, sizeof room->name);
#define READ_ROOM_FIELD(name) read_into(part, &room->name, sizeof room->name);
#define WRITE_SEAT_FIELD(name) write_bytes(&part, &seat->name, sizeof seat->name);
#define READ_SEAT_FIELD(name) read_into(part, &seat->name, sizeof seat->name);

void checkpoint_write_room(struct writer *body, const struct checkpoint_room *room)
{
	uint8_t buffer[CHECKPOINT_ROOM_BYTES_MAX + ENTRY_BYTES_MAX];
	struct writer part = writer_of(buffer, sizeof buffer);
	ROOM_FIELDS(WRITE_ROOM_FIELD)
	write_sized(&part, (struct bytes){(const uint8_t *)&room->settings, sizeof room->settings});
	write_sized(&part, room->start_entry);
	write_part(body, CHECKPOINT_ROOM, buffer, writer_size(&part));
}

bool checkpoint_read_room(struct checkpoint_room *room, struct reader *part)
{
	*room = (struct checkpoint_room){0};
	ROOM_FIELDS(READ_ROOM_FIELD)
	struct bytes settings = read_sized(part);
	if (settings.size != sizeof room->settings)
		return false;
	memcpy(&room->settings, settings.data, settings.size);
	room->start_entry = read_sized(part);
	return !part->failed && !room_settings_check(&room->settings);
}

void checkpoint_write_seat(struct writer *body, const struct checkpoint_seat *seat)
{
	uint8_t buffer[CHECKPOINT_SEAT_BYTES_MAX + RESULT_BYTES_MAX + ENTRY_BYTES_MAX];
	struct writer part = writer_of(buffer, sizeof buffer);
	SEAT_FIELDS(WRITE_SEAT_FIELD)
	write_sized(&part, seat->result);
	write_sized(&part, seat->seat_entry);
	write_u8(&part, seat->sessions.count);
	write_bytes(&part, seat->sessions.ids, seat->sessions.count * sizeof *seat->sessions.ids);
	write_part(body, CHECKPOINT_SEAT, buffer, writer_size(&part));
}

bool checkpoint_read_seat(struct checkpoint_seat *seat, struct reader *part)
{
	SEAT_FIELDS(READ_SEAT_FIELD)
	seat->result = read_sized(part);
	seat->seat_entry = read_sized(part);
	seat->sessions.count = (uint8_t)min(read_u8(part), SESSIONS_KEPT);
	for (unsigned i = 0; i < seat->sessions.count; i++)
		seat->sessions.ids[i] = read_u32(part);
	return !part->failed && seat->result.size <= RESULT_BYTES_MAX;
}

void checkpoint_write_former_holder(struct writer *body, const struct result_holder *holder)
{
	uint8_t buffer[sizeof *holder + 2 * sizeof(uint16_t)];
	struct writer part = writer_of(buffer, sizeof buffer);
	write_u32(&part, holder->generation);
	write_u16(&part, holder->seat);
	write_u8(&part, holder->role);
	write_u8(&part, holder->revision);
	write_u8(&part, holder->published_in != 0);
	write_sized(&part, (struct bytes){(const uint8_t *)holder->name, strlen(holder->name)});
	write_bytes(&part, holder->result, holder->result_size);
	write_part(body, CHECKPOINT_FORMER_HOLDER, buffer, writer_size(&part));
}

bool checkpoint_read_former_holder(struct result_holder *holder, struct reader *part)
{
	*holder = (struct result_holder){.generation = read_u32(part)};
	holder->seat = read_u16(part);
	holder->role = read_u8(part);
	holder->revision = read_u8(part);
	holder->published_in = read_u8(part);
	struct bytes name = read_sized(part), result = read_rest(part);
	if (part->failed || name.size > NAME_BYTES_MAX || result.size > RESULT_BYTES_MAX)
		return false;
	memcpy(holder->name, name.data, name.size);
	memcpy(holder->result, result.data, result.size);
	holder->result_size = (uint16_t)result.size;
	return true;
}
