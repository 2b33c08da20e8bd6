#include "rooms/base/timer_wheel.h"

#define NO_TIMER UINT32_MAX

void wheel_init(struct wheel *wheel, struct timer *timers, uint64_t now_us)
{
	wheel->timers = timers;
	wheel->position = now_us / WHEEL_SLOT_US;
}

void wheel_cancel(struct wheel *wheel, uint32_t timer)
{
	struct timer *entry = &wheel->timers[timer];
	if (!entry->slot)
		return;
	uint32_t slot = entry->slot - 1;
	entry->slot = 0;
	if (entry->next != NO_TIMER)
		wheel->timers[entry->next].previous = entry->previous;
	if (entry->previous != NO_TIMER)
		wheel->timers[entry->previous].next = entry->next;
	else if (entry->next != NO_TIMER)
		wheel->first[slot] = entry->next;
	else
		bit_clear(wheel->occupied, slot);
}

void wheel_set(struct wheel *wheel, uint32_t timer, uint64_t due_us)
{
	wheel_cancel(wheel, timer);
	uint64_t position = max(divide_up(due_us, WHEEL_SLOT_US), wheel->position);
	uint32_t slot = min(position, wheel->position + WHEEL_SLOTS - 1) % WHEEL_SLOTS;
	uint32_t next = bit_test(wheel->occupied, slot) ? wheel->first[slot] : NO_TIMER;

	wheel->timers[timer] = (struct timer){next, NO_TIMER, slot + 1};
	if (next != NO_TIMER)
		wheel->timers[next].previous = timer;
	wheel->first[slot] = timer;
	bit_set(wheel->occupied, slot);
}

/* Slots from the wheel's position to its first timer, looking no further than `limit`. */
static uint32_t empty_slots(const struct wheel *wheel, uint32_t limit)
{
	uint32_t from = wheel->position % WHEEL_SLOTS;
	uint32_t end = (uint32_t)min(from + limit, WHEEL_SLOTS);
	uint32_t found = bit_find(wheel->occupied, from, end, true);
	if (found < end)
		return found - from;
	return end - from + bit_find(wheel->occupied, 0, limit - (end - from), true);
}

bool wheel_take(struct wheel *wheel, uint64_t now_us, uint32_t *timer)
{
	uint64_t now = now_us / WHEEL_SLOT_US;
	while (!bit_test(wheel->occupied, wheel->position % WHEEL_SLOTS)) {
		if (wheel->position >= now)
			return false;
		uint32_t limit = (uint32_t)min(now - wheel->position, WHEEL_SLOTS);
		uint32_t empty = empty_slots(wheel, limit);
		wheel->position = empty == limit ? now : wheel->position + empty;
	}
	*timer = wheel->first[wheel->position % WHEEL_SLOTS];
	wheel_cancel(wheel, *timer);
	return true;
}

uint64_t wheel_deadline(const struct wheel *wheel)
{
	uint32_t empty = empty_slots(wheel, WHEEL_SLOTS);
	return empty == WHEEL_SLOTS ? NEVER : (wheel->position + empty) * WHEEL_SLOT_US;
}
