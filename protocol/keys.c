#include "protocol/keys.h"

#include <sodium.h>

void pass_write(struct writer *writer, const struct pass *pass)
{
	write_u32(writer, pass->key_id);
	write_bytes(writer, pass->instance, sizeof pass->instance);
	write_u16(writer, pass->seat);
	write_u32(writer, pass->generation);
}

struct pass pass_read(struct reader *reader)
{
	struct pass pass = {.key_id = read_u32(reader)};
	read_into(reader, pass.instance, sizeof pass.instance);
	pass.seat = read_u16(reader);
	pass.generation = read_u32(reader);
	return pass;
}

void key_derive(void *out, size_t size, const uint8_t key[KEY_BYTES], const char *purpose,
		struct bytes context)
{
	crypto_generichash_state state;
	crypto_generichash_init(&state, key, KEY_BYTES, size);
	crypto_generichash_update(&state, (const uint8_t *)purpose, strlen(purpose) + 1);
	crypto_generichash_update(&state, context.data, context.size);
	crypto_generichash_final(&state, out, size);
}

struct fleet_key fleet_key_from_secret(const uint8_t secret[KEY_BYTES])
{
	struct fleet_key key;
	uint8_t name[DIGEST_BYTES];
	key_derive(name, sizeof name, secret, "key id", (struct bytes){0});
	memcpy(&key.id, name, sizeof key.id);
	memcpy(key.secret, secret, KEY_BYTES);
	return key;
}

const struct fleet_key *fleet_keys_find(const struct fleet_keys *keys, uint32_t id)
{
	for (unsigned i = 0; i < keys->count; i++)
		if (keys->keys[i].id == id)
			return &keys->keys[i];
	return NULL;
}

void seat_key_derive(uint8_t seat_key[KEY_BYTES], const struct fleet_key *key,
		     const struct pass *pass)
{
	uint8_t encoded[PASS_BYTES];
	struct writer writer = writer_of(encoded, sizeof encoded);
	pass_write(&writer, pass);
	key_derive(seat_key, KEY_BYTES, key->secret, "seat", writer_bytes(&writer));
}

void connection_keys_derive(struct connection_keys *keys, const uint8_t seat_key[KEY_BYTES],
			    const uint8_t client_nonce[NONCE_BYTES],
			    const uint8_t relay_nonce[NONCE_BYTES])
{
	uint8_t nonces[2 * NONCE_BYTES], tags[2][TAG_KEY_BYTES];
	memcpy(nonces, client_nonce, NONCE_BYTES);
	memcpy(nonces + NONCE_BYTES, relay_nonce, NONCE_BYTES);
	struct bytes context = {nonces, sizeof nonces};

	key_derive(tags, sizeof tags, seat_key, "tags", context);
	memcpy(keys->up_tag, tags[0], TAG_KEY_BYTES);
	memcpy(keys->down_tag, tags[1], TAG_KEY_BYTES);
	key_derive(keys->up_cipher, KEY_BYTES, seat_key, "up", context);
	key_derive(keys->down_cipher, KEY_BYTES, seat_key, "down", context);
}

void record_key_derive(uint8_t record_key[KEY_BYTES], const uint8_t room_secret[KEY_BYTES],
		       uint32_t label)
{
	key_derive(record_key, KEY_BYTES, room_secret, "records",
		   (struct bytes){(const uint8_t *)&label, sizeof label});
}

void cipher_apply(uint8_t *data, size_t size, const uint8_t key[KEY_BYTES], uint32_t number)
{
	uint8_t nonce[crypto_stream_chacha20_ietf_NONCEBYTES] = {0};
	memcpy(nonce, &number, sizeof number);
	crypto_stream_chacha20_ietf_xor(data, data, size, nonce, key);
}
