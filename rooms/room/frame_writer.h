/* Writing one frame to a room's log, as records that each hold whole entries. */
#pragma once

#include "protocol/entry.h"
#include "rooms/room/room.h"

struct frame_writer {
	struct room *room;
	struct writer record;
};

void frame_begin(struct frame_writer *frame, struct room *room);

/* Makes the record able to take `size` more bytes, by moving it or starting the next. */
void frame_make_room(struct frame_writer *frame, size_t size);

void frame_add(struct frame_writer *frame, const struct entry *entry);
void frame_add_encoded(struct frame_writer *frame, struct bytes entries);

/* What is left to do to a record before it is sent, in this order. `cipher` may be empty. */
struct record_jobs {
	struct cipher_job cipher;
	struct digest_job digest;
};

struct record_jobs frame_finish(struct frame_writer *frame);

/* For a room that comes from another node: the frame and record that are sealed next. */
void frame_resume_from(struct room *room, uint32_t frame, uint32_t record);
