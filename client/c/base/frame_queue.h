/* Whole frames that wait for the game, and behind them the frame that is being put together. */
#pragma once

#include "protocol/cursor.h"
#include "protocol/limits.h"

struct queued_frame {
	uint32_t number, size;
	uint64_t release_us, fingerprint;
};

struct frame_queue {
	size_t read, written; /* whole frames lie between */
	size_t partial;       /* bytes of entries that the unfinished frame has */
	uint8_t data[2 * FRAME_BYTES_MAX + 4096];
};

/* Appends to the unfinished frame and returns the copy, or NULL until the game has made space. */
uint8_t *frame_queue_append(struct frame_queue *queue, struct bytes entries);
void frame_queue_finish(struct frame_queue *queue, struct queued_frame frame);

/* Neither moves nor overwrites the frame that was taken last. */
void frame_queue_clear(struct frame_queue *queue);

bool frame_queue_peek(const struct frame_queue *queue, struct queued_frame *frame);
struct bytes frame_queue_take(struct frame_queue *queue);

/* Reuses the space of the frames that were taken. */
void frame_queue_compact(struct frame_queue *queue);
