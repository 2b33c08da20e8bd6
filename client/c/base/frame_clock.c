#include "client/c/base/frame_clock.h"

enum {
	SAMPLES_AVERAGED = 16,
	MARGIN_US = 2 * US_PER_MS,
	SILENCE_US = 250 * US_PER_MS,
	/* A longer gap between readings is a hiccup, for which no margin is kept. */
	READ_GAP_US_MAX = 50 * US_PER_MS,
	NEED_LIFE_US = US_PER_S,
	SHARED_LEAD_US_DEFAULT = 100 * US_PER_MS,
	SETTLE_US = 200 * US_PER_MS,
	JUMP_US = 100 * US_PER_MS,
};

#define SLEW_MAX 0.05

static double larger(double a, double b)
{
	return a > b ? a : b;
}

void frame_clock_connect(struct frame_clock *clock, uint32_t tick_hz, uint32_t next_frame)
{
	clock->period_us = (double)US_PER_S / tick_hz;
	clock->next_frame = next_frame;
	clock->samples = 0;
}

void frame_clock_observe(struct frame_clock *clock, const struct link *link,
			 const struct downlink_head *head, uint64_t now_us)
{
	clock->next_frame += (uint32_t)distance16(head->next_frame, clock->next_frame);
	clock->heard_us = now_us;
	if (head->until_seal == NOT_SEALING || link->acked == LINK_ORIGIN) {
		clock->samples = 0;
		return;
	}
	double ahead_stamps = head->until_seal - distance16(stamp_of(now_us), head->link.echo);
	double origin_us = (double)(now_us - now_us % STAMP_US) + ahead_stamps * STAMP_US -
			   clock->next_frame * clock->period_us;
	double error_us = origin_us - clock->origin_us;
	if (clock->samples) {
		double size_us = clamp_double(larger(error_us, -error_us), 0, JUMP_US);
		clock->spread_us += (size_us - clock->spread_us) / SAMPLES_AVERAGED;
	}
	clock->samples += clock->samples < SAMPLES_AVERAGED;
	clock->origin_us += error_us / clock->samples;
}

void frame_clock_note_need(struct frame_clock *clock, uint16_t seat, uint32_t need_us,
			   uint64_t now_us)
{
	if (seat != clock->slowest.seat && need_us < clock->slowest.need_us &&
	    now_us < clock->slowest.heard_us + NEED_LIFE_US)
		return;
	clock->slowest.seat = seat;
	clock->slowest.need_us = need_us;
	clock->slowest.heard_us = now_us;
}

/* An input waits for the next reading, and on a lossy link its repeat must make the seal too. */
static double need_us(const struct frame_clock *clock, const struct link *link)
{
	double repeat_us = larger(clock->period_us / EARLY_REPEAT_DIVISOR, clock->read_gap_us);
	return link->rtt_us / 2.0 + 3 * clock->spread_us + MARGIN_US + clock->read_gap_us +
	       (link_is_lossy(link) ? repeat_us : 0);
}

/* One slow player must not push this game beyond what it can predict. */
static double shared_lead_us(const struct frame_clock *clock, const struct link *link,
			     uint64_t now_us)
{
	double limit_us = clock->window_frames ? (clock->window_frames - 1) * clock->period_us -
							 link->rtt_us / 2.0 - clock->read_gap_us
					       : SHARED_LEAD_US_DEFAULT;
	bool is_current = now_us < clock->slowest.heard_us + NEED_LIFE_US;
	return is_current ? clamp_double(clock->slowest.need_us, 0, larger(limit_us, 0)) : 0;
}

static double follow(const struct frame_clock *clock, double frame, double target, double gap_us)
{
	double frames = gap_us / clock->period_us, error = target - (frame + frames);
	if (!clock->running || larger(error, -error) * clock->period_us > JUMP_US)
		return target;
	return frame + frames +
	       clamp_double(error * gap_us / (gap_us + SETTLE_US), -SLEW_MAX * frames,
			    SLEW_MAX * frames);
}

void frame_clock_read(struct frame_clock *clock, const struct link *link, uint64_t now_us)
{
	now_us = max(now_us, clock->read_us);
	double gap_us = (double)(now_us - clock->read_us);
	clock->read_us = now_us;
	if (gap_us <= READ_GAP_US_MAX)
		clock->read_gap_us = larger(gap_us, clock->read_gap_us * (1 - gap_us / US_PER_S));
	if (!clock->samples ||
	    (double)now_us > (double)clock->heard_us + clock->period_us + SILENCE_US) {
		clock->running = false;
		clock->frame = clock->input_frame = clock->next_frame - 1.0;
		return;
	}
	clock->need_us = (uint32_t)need_us(clock, link);
	double lead_us = larger(clock->need_us, shared_lead_us(clock, link, now_us));
	double frame = ((double)now_us - clock->origin_us - link->rtt_us / 2.0) / clock->period_us;
	clock->frame = follow(clock, clock->frame, frame, gap_us);
	clock->input_frame =
		follow(clock, clock->input_frame, frame + lead_us / clock->period_us, gap_us);
	clock->running = true;
}
