/* Comparing the actors' state hashes, and what follows when they differ. */
#pragma once

#include "rooms/room/frame_writer.h"

size_t desyncs_bytes(const struct room_settings *settings, unsigned actors);
void desyncs_init(struct room *room, void *memory);

void desyncs_free(struct room *room);

static inline void desyncs_stage(struct seat *seat, struct reader *report)
{
	seat->staged_hash_frame = read_u32(report);
	seat->staged_hash = read_u64(report);
	if (!report->failed)
		seat->flags |= SEAT_HASH_STAGED;
}

void desyncs_compare_staged(struct room *room, struct seat *seat);

/* Compares the seat's staged hash, if it has one, with the others'. Mostly it just agrees. */
static inline void desyncs_take_staged(struct room *room, struct seat *seat)
{
	const struct hash_window *window = &room->hash_window;
	uint32_t frame = seat->staged_hash_frame;
	if (window->interval == 1 && frame &&
	    (seat->flags & (SEAT_HASH_STAGED | SEAT_DESYNCED)) == SEAT_HASH_STAGED) {
		struct hash_row *row = &window->rows[frame & window->row_mask];
		if (row->frame == frame && row->hash == seat->staged_hash && !row->disputed) {
			bit_set(row->reporters.bits, seat->number);
			seat->flags &= ~SEAT_HASH_STAGED;
			return;
		}
	}
	desyncs_compare_staged(room, seat);
}

/* Asks for the rows of the frames that players have lately simulated. */
static inline void desyncs_prefetch(const struct room *room)
{
	const struct hash_window *window = &room->hash_window;
	for (uint32_t age = 1; window->interval == 1 && age <= 4; age++)
		prefetch_line(&window->rows[(room->head.frame - age) & window->row_mask].hash);
}

/* The seat starts its simulation afresh, so its earlier hashes no longer count. */
void desyncs_forget(struct room *room, struct seat *seat);

/* Judges the earliest dispute when it is ready. Returns when to call again. */
uint64_t desyncs_poll(struct room *room);

void desyncs_log(struct room *room, struct frame_writer *frame);

/* Passes a piece of a client's log on to control, and fills in the receipt if it is wanted. */
void desyncs_take_piece(struct room *room, const struct seat *seat, const struct piece *piece,
			struct receipt *receipt);

uint32_t desyncs_count(const struct room *room);

/* Adds those of earlier runs. Their logs are no longer collected. */
void desyncs_inherit(struct room *room, uint32_t count);
