#include "protocol/datagram.h"

#include <sodium.h>

#include "protocol/keys.h"

uint64_t tag_compute(const uint8_t key[TAG_KEY_BYTES], const void *data, size_t size)
{
	uint64_t tag;
	crypto_shorthash_siphash24((uint8_t *)&tag, data, size, key);
	return tag;
}

bool tag_matches(const uint8_t key[TAG_KEY_BYTES], struct bytes datagram)
{
	struct reader reader = reader_of(datagram.data, datagram.size);
	struct bytes covered = read_bytes(&reader, datagram.size - TAG_BYTES);
	return !reader.failed && read_u64(&reader) == tag_compute(key, covered.data, covered.size);
}

size_t parts_seal(uint8_t *datagram, size_t parts_size, const uint8_t tag_key[TAG_KEY_BYTES],
		  const uint8_t *cipher_key)
{
	if (cipher_key) {
		uint32_t packet;
		memcpy(&packet, datagram + offsetof(struct uplink_head, link.packet),
		       sizeof packet);
		cipher_apply(datagram + PARTS_OFFSET, parts_size, cipher_key, packet);
	}
	size_t covered = PARTS_OFFSET + parts_size;
	uint64_t tag = tag_compute(tag_key, datagram, covered);
	memcpy(datagram + covered, &tag, sizeof tag);
	return covered + sizeof tag;
}

void snapshot_digest(uint8_t digest[DIGEST_BYTES], struct bytes state)
{
	crypto_generichash(digest, DIGEST_BYTES, state.data, state.size, NULL, 0);
}
