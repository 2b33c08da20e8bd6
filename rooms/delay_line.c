#include "rooms/delay_line.h"

#include "rooms/core.h"

/* Where the log ended in each period of the delay. */
struct delay_line {
	uint64_t next_period;
	uint32_t length;
	struct horizon heads[];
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
	return sizeof(struct delay_line) + length_of(settings) * sizeof(struct horizon);
}

void delay_line_init(struct room *room, void *memory)
{
	room->delays = room->settings.spectator_delay_ms > 0;
	if (!room->delays)
		return;
	room->delay_line = memset(memory, 0, delay_line_bytes(&room->settings));
	room->delay_line->length = length_of(&room->settings);
	room->delay_line->next_period = room->engine->now_us / room->period_us;
}

void delay_line_step(struct room *room)
{
	struct delay_line *line = room->delay_line;
	uint64_t period = room->engine->now_us / room->period_us;
	struct horizon before = line->heads[(line->next_period + line->length - 1) % line->length];
	for (; line->next_period <= period; line->next_period++) {
		struct horizon *head = &line->heads[line->next_period % line->length];
		room->delayed = *head;
		*head = before;
	}
	line->heads[period % line->length] = room->head;
}
