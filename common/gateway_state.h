/* The files in the gateway's `state_dir`: its own key, and for control its certificates' hashes. */
#pragma once

#include "common/config.h"
#include "protocol/cursor.h"

struct gateway_state_path {
	char text[CONFIG_PATH_BYTES + 32];
};

struct gateway_state_path gateway_state_key_path(const struct config *config);

/* Both make the folder if need be, and replace the file whole. */
bool gateway_state_write_key(const struct config *config, struct bytes key, struct error *error);
bool gateway_state_write_hashes(const struct config *config,
				uint8_t hashes[CERTIFICATE_HASHES][CERTIFICATE_HASH_BYTES],
				struct error *error);

/* False if there are none. */
bool gateway_state_read_hashes(const struct config *config,
			       uint8_t hashes[CERTIFICATE_HASHES][CERTIFICATE_HASH_BYTES]);
