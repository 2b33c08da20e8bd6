/* The other players' inputs that have come before their frames, until the game takes them. */
#pragma once

#include "protocol/entry.h"

struct preview {
	uint32_t frame;
	struct entry input;
};

/* Zeroed, it is empty. */
struct preview_queue {
	struct {
		uint32_t next_frame; /* after that of the newest */
		uint16_t sequence;
	} newest[PREVIEW_ACTORS_MAX];
	bool come_twice; /* also from their players, who only guess their frames */
	size_t read, written;
	uint8_t pairs[16 * 1024];
};

/* Takes a PREVIEW's pairs, but not repeats, nor those for which there is no space. */
void preview_queue_add(struct preview_queue *queue, struct reader *pairs);

/* Skips those before `first_frame`. The input lasts until the next call. */
bool preview_queue_take(struct preview_queue *queue, uint32_t first_frame, struct preview *preview);
