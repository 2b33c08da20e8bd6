/*
 * Writes one replay, on the disk's thread. Between calls it holds no descriptor and no buffer, so
 * ten thousand open rooms cost neither. Calls return 0 or an errno.
 */
#pragma once

#include "control/replay/store.h"

struct replay_file {
	struct file_prefix prefix;
	struct replay_header header;
	uint8_t secret[KEY_BYTES];
	uint64_t size; /* of its whole blocks; 0 until there is a file */
	struct replay_progress progress;
	int error; /* of a write; it fails all writes until a resume */
};

void replay_file_init(struct replay_file *file, const struct room_identity *identity,
		      uint32_t tick_hz);

/* Finds where the file ends, cuts off a torn block, and checks that the disk has space. */
int replay_file_resume(struct replay_file *file, struct store *store);

/* Skips the records that the file has, and decrypts the rest. A jump forward leaves a gap. */
int replay_file_append(struct replay_file *file, struct store *store, uint32_t first_record,
		       struct bytes records);

int replay_file_end(struct replay_file *file, struct store *store, const struct replay_end *end);
