/*
 * Inputs that have been accepted and are in no frame yet. Most wait in their seat's stage. Those
 * that are too large, too many or too early for it wait in the seat's queue.
 */
#pragma once

#include "rooms/room/frame_writer.h"

enum {
	INPUT_QUEUE_BYTES_MAX = 8192,
	/* The rest of a frame is left for the roster, which can be large in frame 0. */
	FRAME_INPUT_BYTES_MAX = 320 * 1024,
};

/* For `frame` and no earlier one. False if there is no space. */
bool input_queue_push(struct engine *engine, struct seat *seat, uint32_t frame,
		      const struct entry *entry);

/* Moves every input that is due into the frame. */
void input_queue_log(struct room *room, struct frame_writer *frame);

/* The sequence number after the last input that is in the log. */
uint16_t input_queue_next_to_log(const struct room *room, const struct seat *seat);

/* A stage's smallest entries are as large as a frame number. */
enum { WAITING_INPUTS_BYTES_MAX = 2 * STAGE_BYTES + INPUT_QUEUE_BYTES_MAX };

/* For each entry that waits: the u32 frame that it will be in, and the entry. */
void input_queue_describe(const struct room *room, const struct seat *seat, struct writer *waiting);

void input_queue_discard(struct room *room, struct seat *seat);

static inline void input_queue_add_credit(const struct room *room, struct seat *seat)
{
	seat->credit = (uint32_t)min(seat->credit + room->credit_per_tick, room->credit_limit);
}
