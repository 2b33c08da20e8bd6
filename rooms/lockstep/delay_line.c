#include "rooms/lockstep/delay_line.h"

#include "rooms/room/engine_state.h"

/* The next frame to be sealed, at the end of each period of the delay. */
struct delay_line {
	uint64_t next_period;
	uint32_t length;
	uint32_t frames[];
};

static uint32_t length_of(const struct room_settings *settings)
{
	/* The one more covers a frame that was sealed at the very end of its period. */
	return (uint32_t)divide_up((uint64_t)settings->spectator_delay_ms * US_PER_MS,
				   US_PER_S / settings->tick_hz) +
	       1;
}

size_t delay_line_bytes(const struct room_settings *settings)
{
	if (!settings->spectator_delay_ms)
		return 0;
	return sizeof(struct delay_line) + length_of(settings) * sizeof(uint32_t);
}

void delay_line_init(struct room *room, void *memory)
{
	room->spectator_delay.line = memory;
	delay_line_resume(room);
}

/* When frames were sealed is not known, but never faster than the clock, so this errs late. */
void delay_line_resume(struct room *room)
{
	struct delay_line *line = room->spectator_delay.line;
	if (!room->delays)
		return;
	line->length = length_of(&room->settings);
	line->next_period = room->engine->now_us / room->period_us;
	for (uint32_t i = 0; i < line->length; i++)
		line->frames[(line->next_period + i) % line->length] =
			room->head.frame - (uint32_t)min(room->head.frame, line->length - i);
}

void delay_line_step(struct room *room)
{
	struct delay_line *line = room->spectator_delay.line;
	uint64_t period = room->engine->now_us / room->period_us;
	uint32_t before = line->frames[(line->next_period + line->length - 1) % line->length];
	uint32_t frame = room->spectator_delay.horizon.frame;
	for (; line->next_period <= period; line->next_period++) {
		frame = line->frames[line->next_period % line->length];
		line->frames[line->next_period % line->length] = before;
	}
	line->frames[period % line->length] = room->head.frame;

	if (room->first_spectator < room->seat_count)
		room->spectator_delay.horizon =
			(struct horizon){frame, log_find_frame(&room->log, frame),
					 room->spectator_delay.horizon.record};
}
