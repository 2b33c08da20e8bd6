#include "cli/bots/checks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bots/game.h"

static bool make_space(struct agreement *agreement, uint32_t frame)
{
	size_t capacity = 2 * ((size_t)frame + 1);
	uint64_t *hashes = reallocarray(agreement->hashes, capacity, sizeof *hashes);
	if (!hashes)
		return false;
	memset(hashes + agreement->capacity, 0, (capacity - agreement->capacity) * sizeof *hashes);
	agreement->hashes = hashes;
	agreement->capacity = capacity;
	return true;
}

enum agreement_result agreement_check(struct agreement *agreement, uint32_t frame, uint64_t hash)
{
	if (frame >= agreement->capacity && !make_space(agreement, frame))
		return AGREEMENT_NO_MEMORY;
	if (!agreement->hashes[frame])
		agreement->hashes[frame] = hash;
	if (agreement->hashes[frame] == hash)
		return AGREED;
	agreement->broken = true;
	return DISAGREED;
}

static bool was_sent_as(const struct input_tracker *inputs, uint32_t index, tickrelay_bytes input)
{
	uint8_t expected[TICKRELAY_INPUT_MAX];
	game_make_input(expected, inputs->input_bytes, inputs->seat, index);
	return index < inputs->sent && memcmp(input.data, expected, input.size) == 0;
}

static void note_input(struct input_tracker *inputs, tickrelay_bytes input)
{
	if (input.size != inputs->input_bytes) {
		inputs->misplaced++;
		return;
	}
	uint8_t gap = (uint8_t)(input.data[0] - inputs->next);
	if (was_sent_as(inputs, inputs->next + gap, input)) {
		inputs->skipped += gap;
		inputs->next += gap + 1u;
	} else {
		inputs->misplaced++;
	}
}

void input_tracker_note(struct input_tracker *inputs, const tickrelay_entry *entry)
{
	if (entry->seat != inputs->seat)
		return;
	if (entry->type == TICKRELAY_ENTRY_INPUT) {
		note_input(inputs, entry->data);
	} else if (entry->type == TICKRELAY_ENTRY_INPUT_DROPPED) {
		bool outstanding = inputs->next < inputs->sent;
		inputs->next += outstanding;
		inputs->dropped += outstanding;
		inputs->misplaced += !outstanding;
	}
}

void input_tracker_close(const struct input_tracker *inputs, struct bots_results *results)
{
	results->inputs_sent += inputs->sent;
	results->inputs_lost += inputs->skipped + inputs->sent - inputs->next;
	results->inputs_dropped += inputs->dropped;
	results->inputs_misplaced += inputs->misplaced;
}

bool results_fail(struct bots_results *results, const char *format, ...)
{
	if (results->problem[0])
		return false;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(results->problem, sizeof results->problem, format, arguments);
	va_end(arguments);
	return false;
}
