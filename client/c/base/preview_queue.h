/* The other players' inputs that have come before their frames, until the game takes them. */
#pragma once

#include "protocol/entry.h"

enum { PREVIEWS_REMEMBERED = 64 };

struct preview {
	uint32_t frame;
	struct entry input;
};

/* Zeroed, it is none. */
struct preview_id {
	uint32_t next_frame;
	uint16_t sequence;
};

/* Zeroed, it is empty. */
struct preview_queue {
	struct preview_id newest[PREVIEW_ACTORS_MAX];                      /* from the relay */
	struct preview_id direct[PREVIEW_ACTORS_MAX][PREVIEWS_REMEMBERED]; /* by sequence */
	size_t read, written;
	uint8_t pairs[16 * 1024];
};

/* Takes a PREVIEW's pairs, but not repeats, nor those for which there is no space. */
void preview_queue_add(struct preview_queue *queue, struct reader *pairs, bool is_direct);

/* Skips those before `first_frame`. The input lasts until the next call. */
bool preview_queue_take(struct preview_queue *queue, uint32_t first_frame, struct preview *preview);
