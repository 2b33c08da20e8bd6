/* The key hierarchy: fleet key, then seat key, then connection keys; and a room's record keys. */
#pragma once

#include "protocol/cursor.h"
#include "protocol/limits.h"

struct fleet_key {
	uint32_t id;
	uint8_t secret[KEY_BYTES];
};

/* The first signs; all verify. */
struct fleet_keys {
	unsigned count;
	struct fleet_key keys[FLEET_KEYS_MAX];
};

/* The public half of a ticket, from which any holder of the fleet key derives the seat key. */
struct pass {
	uint32_t key_id;
	uint8_t instance[INSTANCE_BYTES];
	uint16_t seat;
	uint32_t generation;
};

enum { PASS_BYTES = 4 + INSTANCE_BYTES + 2 + 4 };

struct connection_keys {
	uint8_t up_tag[TAG_KEY_BYTES], down_tag[TAG_KEY_BYTES];
	uint8_t up_cipher[KEY_BYTES], down_cipher[KEY_BYTES];
};

void pass_write(struct writer *writer, const struct pass *pass);
struct pass pass_read(struct reader *reader);

/* Keyed BLAKE2b over `purpose`, a zero byte and `context`. `size` is 16 to 64. */
void key_derive(void *out, size_t size, const uint8_t key[KEY_BYTES], const char *purpose,
		struct bytes context);

struct fleet_key fleet_key_from_secret(const uint8_t secret[KEY_BYTES]);
const struct fleet_key *fleet_keys_find(const struct fleet_keys *keys, uint32_t id);

void seat_key_derive(uint8_t seat_key[KEY_BYTES], const struct fleet_key *key,
		     const struct pass *pass);
void connection_keys_derive(struct connection_keys *keys, const uint8_t seat_key[KEY_BYTES],
			    const uint8_t client_nonce[NONCE_BYTES],
			    const uint8_t relay_nonce[NONCE_BYTES]);
void record_key_derive(uint8_t record_key[KEY_BYTES], const uint8_t room_secret[KEY_BYTES],
		       uint32_t label);

/* Encrypts or decrypts in place with ChaCha20. A key must never see one `number` twice. */
void cipher_apply(uint8_t *data, size_t size, const uint8_t key[KEY_BYTES], uint32_t number);
