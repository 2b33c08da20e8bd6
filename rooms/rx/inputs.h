/* A seat's inputs, from its datagram to a frame: each taken once, in order, within a budget. */
#pragma once

#include "rooms/room/frame_writer.h"

void inputs_set_budgets(struct room *room);

/* The body of a PART_INPUTS. What cannot be taken now is not acknowledged, and so comes again. */
void inputs_receive(struct engine *engine, struct seat *seat, struct bytes part);

/* Moves every input that is due into the frame. */
void inputs_log(struct room *room, struct frame_writer *frame);

/* The sequence number after the last input that is in the log. */
uint16_t inputs_next_to_log(const struct room *room, const struct seat *seat);

void inputs_discard(struct room *room, struct seat *seat);

/* In a room that waits: whether this tick's frame is held for someone's input. */
bool inputs_hold_frame(struct room *room);

/* Brings the tick forward if the frame was held for this seat alone. */
void inputs_stop_awaiting(struct room *room, struct seat *seat);
