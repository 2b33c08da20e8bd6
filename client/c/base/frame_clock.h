/*
 * The room's frame as a smooth number, and how far ahead of it inputs are due. It rests on the
 * relay's echo of the client's clock, which no wait for a pump can distort.
 */
#pragma once

#include "protocol/datagram.h"

struct frame_clock {
	double period_us;
	uint32_t next_frame; /* to be sealed, as last heard */
	uint64_t heard_us;
	unsigned samples; /* since the relay last began to seal; 0 while it does not */
	/* When a datagram would have left to reach the seal of frame 0, and how much that varies.
	 */
	double origin_us, spread_us;

	/* Of the last reading. */
	uint64_t read_us;
	bool running;
	double frame, input_frame;
	double read_gap_us; /* between readings, at worst of late */
	uint32_t need_us;   /* how long before a seal this client must take its input */

	/* With previews all take their inputs as early as the slowest, so that they play in step.
	 */
	struct {
		uint16_t seat;
		uint32_t need_us;
		uint64_t heard_us;
	} slowest;
	uint32_t window_frames; /* that the game can be ahead of the confirmed ones; 0 if not known
				 */
};

void frame_clock_connect(struct frame_clock *clock, uint32_t tick_hz, uint32_t next_frame);

/* From each datagram that is the newest so far. */
void frame_clock_observe(struct frame_clock *clock, const struct link *link,
			 const struct downlink_head *head, uint64_t now_us);

void frame_clock_note_need(struct frame_clock *clock, uint16_t seat, uint32_t need_us,
			   uint64_t now_us);
void frame_clock_read(struct frame_clock *clock, const struct link *link, uint64_t now_us);

static inline double clamp_double(double value, double low, double high)
{
	return value < low ? low : value > high ? high : value;
}
