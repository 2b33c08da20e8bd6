/* The relay's ticks as the client sees them, and when to send so as to just make each seal. */
#pragma once

#include "protocol/datagram.h"

struct tick_clock {
	uint32_t period_us;
	bool sealing;         /* the relay is sealing on its clock, not waiting or paused */
	bool skips_frames;    /* a tick with no entries seals none */
	uint32_t frame;       /* the next that it will seal */
	int64_t arrival_us;   /* when that frame should get here */
	uint64_t send_at_us;  /* this tick's datagram */
	uint32_t lateness_us; /* how long after `send_at_us` the game tends to pump, at worst */
};

void tick_clock_start(struct tick_clock *clock, uint32_t tick_hz, uint32_t frame, uint64_t now_us);

/* From each datagram that is the newest so far. */
void tick_clock_observe(struct tick_clock *clock, const struct link *link,
			const struct downlink_head *head, uint64_t now_us);

/* Sets `send_at_us` for the next tick, after this tick's datagram has gone. */
void tick_clock_step(struct tick_clock *clock, const struct link *link, uint64_t now_us);

/* The frame that the next datagram is timed for. */
uint32_t tick_clock_input_frame(const struct tick_clock *clock, const struct link *link);

/* Frames between the game's newest and one that an input can make, at any moment of a tick. */
uint32_t tick_clock_input_delay(const struct tick_clock *clock, const struct link *link,
				uint64_t playout_us);

uint64_t tick_clock_next_seal(const struct tick_clock *clock, const struct link *link,
			      uint64_t now_us);
