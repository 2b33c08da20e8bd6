#include "client/c/base/tick_clock.h"

enum { MARGIN_US = 2 * US_PER_MS };

void tick_clock_start(struct tick_clock *clock, uint32_t tick_hz, uint32_t frame, uint64_t now_us)
{
	*clock = (struct tick_clock){
		.period_us = US_PER_S / tick_hz, .frame = frame, .send_at_us = now_us};
}

/*
 * How long before a frame's arrival its inputs must leave. The round trip is measured, so neither
 * clock's offset nor an uneven path matters. On a lossy link the early repeat must make it too.
 */
static int64_t lead_us(const struct tick_clock *clock, const struct link *link)
{
	return (int64_t)link->rtt_us + 3 * (int64_t)link->jitter_us + MARGIN_US +
	       clock->lateness_us +
	       (link_is_lossy(link) ? clock->period_us / EARLY_REPEAT_DIVISOR : 0);
}

/* Whole periods that take `from_us` past `limit_us`; none or fewer if it is past already. */
static int64_t periods_past(const struct tick_clock *clock, int64_t from_us, int64_t limit_us)
{
	int64_t gap_us = limit_us - from_us, period_us = clock->period_us;
	return (gap_us >= 0 ? gap_us / period_us : (gap_us + 1) / period_us - 1) + 1;
}

static uint64_t first_slot_after(const struct tick_clock *clock, const struct link *link,
				 uint64_t time_us)
{
	int64_t slot_us = clock->arrival_us - lead_us(clock, link);
	return (uint64_t)(slot_us +
			  periods_past(clock, slot_us, (int64_t)time_us) * clock->period_us);
}

void tick_clock_observe(struct tick_clock *clock, const struct link *link,
			const struct downlink_head *head, uint64_t now_us)
{
	int frames = distance16(head->next_frame, clock->frame);
	bool was_sealing = clock->sealing;
	clock->frame += (uint32_t)frames;
	clock->sealing = head->until_seal != NOT_SEALING;
	if (!clock->sealing)
		return;

	int64_t observed_us = (int64_t)now_us + (int64_t)head->until_seal * STAMP_US;
	int64_t ticks = clock->skips_frames ? periods_past(clock, clock->arrival_us,
							   observed_us - clock->period_us / 2)
					    : frames;
	int64_t expected_us = clock->arrival_us + ticks * clock->period_us;
	int64_t error_us = observed_us - expected_us;
	bool plausible = (uint64_t)(error_us < 0 ? -error_us : error_us) <
			 clock->period_us / 2 + 4 * (uint64_t)link->jitter_us;
	clock->arrival_us = was_sealing && plausible ? expected_us + error_us / 8 : observed_us;
	if (!was_sealing && clock->send_at_us > now_us)
		clock->send_at_us = first_slot_after(clock, link, now_us);
}

void tick_clock_step(struct tick_clock *clock, const struct link *link, uint64_t now_us)
{
	uint64_t late_us = min(now_us - clock->send_at_us, clock->period_us);
	clock->lateness_us = (uint32_t)max(late_us, clock->lateness_us - clock->lateness_us / 32);
	if (clock->sealing)
		clock->send_at_us = first_slot_after(
			clock, link, max(now_us, clock->send_at_us + clock->period_us / 2));
	else
		clock->send_at_us = now_us + HEARTBEAT_US;
}

uint32_t tick_clock_input_frame(const struct tick_clock *clock, const struct link *link)
{
	if (!clock->sealing)
		return clock->frame;
	int64_t frames = periods_past(clock, clock->arrival_us - lead_us(clock, link),
				      (int64_t)clock->send_at_us - clock->period_us / 2);
	return clock->frame +
	       (uint32_t)(frames < 0 ? 0 : min((uint64_t)frames, INPUT_LEAD_FRAMES_MAX));
}

/* A frame stays the newest for a whole period, so an input may be queued that much later. */
uint32_t tick_clock_input_delay(const struct tick_clock *clock, const struct link *link,
				uint64_t playout_us)
{
	if (!clock->period_us)
		return 0;
	return (uint32_t)(((uint64_t)lead_us(clock, link) + playout_us) / clock->period_us + 2);
}

uint64_t tick_clock_next_seal(const struct tick_clock *clock, const struct link *link,
			      uint64_t now_us)
{
	if (!clock->sealing)
		return NEVER;
	int64_t seal_us = clock->arrival_us - link->rtt_us / 2;
	return (uint64_t)(seal_us +
			  periods_past(clock, seal_us, (int64_t)now_us) * clock->period_us);
}
