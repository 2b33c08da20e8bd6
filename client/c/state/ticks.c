#include "client/c/state/ticks.h"

#include <stdlib.h>

#include "client/c/state/interpolation.h"
#include "protocol/numbers.h"

enum {
	/* Values are drawn late enough for one datagram to be lost, and within the buffer's reach.
	 */
	DRAW_TICKS_MIN = 2,
	DRAW_TICKS_MAX = INTERPOLATION_POINTS - 3,
	SMOOTHING = 16,
	/* The game's ticks go on for so long in a silence, and make up for so much of a gap. */
	SLACK_US = US_PER_S,
};

static int32_t slack(const struct ticks *ticks)
{
	return (int32_t)divide_up(SLACK_US, ticks->period_us);
}

/* Moves a time on to a later tick, and a little towards where that was seen. */
static uint64_t follow(uint64_t expected_us, uint64_t seen_us, uint64_t tolerance_us)
{
	int64_t error_us = (int64_t)(seen_us - expected_us);
	return (uint64_t)llabs(error_us) < tolerance_us
		       ? expected_us + (uint64_t)(error_us / SMOOTHING)
		       : seen_us;
}

void ticks_hear(struct ticks *ticks, uint32_t tick, bool afresh, uint32_t period_us,
		uint32_t jitter_us, uint64_t now_us)
{
	uint64_t delay_us = min((uint64_t)DRAW_TICKS_MIN * period_us + 2 * (uint64_t)jitter_us,
				(uint64_t)DRAW_TICKS_MAX * period_us);
	uint64_t passed_us = (uint64_t)(tick - ticks->heard) * period_us;
	uint64_t tolerance_us = afresh ? 0 : 2 * delay_us;
	ticks->heard_us = follow(ticks->heard_us + passed_us, now_us, tolerance_us);
	ticks->draw_at_us = follow(ticks->draw_at_us + passed_us, now_us + delay_us, tolerance_us);
	ticks->period_us = period_us;
	ticks->heard = tick;
	if (!ticks->any_heard || llabs((int32_t)(tick - ticks->given)) > slack(ticks))
		ticks->given = tick - 1;
	ticks->any_heard = true;
}

void ticks_note_pause(struct ticks *ticks, bool paused)
{
	ticks->paused = paused;
	if (paused)
		ticks->given = ticks->heard;
}

uint64_t ticks_due_us(const struct ticks *ticks)
{
	int32_t ahead = (int32_t)(ticks->given + 1 - ticks->heard);
	if (!ticks->any_heard || ticks->paused || ahead > slack(ticks))
		return NEVER;
	return ahead > 0 ? ticks->heard_us + (uint64_t)ahead * ticks->period_us : 0;
}
