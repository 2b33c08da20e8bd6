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

void agreement_free(struct agreement *agreement)
{
	free(agreement->hashes);
}

static bool was_sent_as(const struct ledger *ledger, uint32_t index, tickrelay_bytes input)
{
	uint8_t expected[TICKRELAY_INPUT_MAX];
	game_make_input(expected, ledger->input_bytes, ledger->seat, index);
	return index < ledger->sent && memcmp(input.data, expected, input.size) == 0;
}

static void note_input(struct ledger *ledger, tickrelay_bytes input)
{
	if (input.size != ledger->input_bytes) {
		ledger->misplaced++;
		return;
	}
	uint8_t gap = (uint8_t)(input.data[0] - ledger->next);
	if (was_sent_as(ledger, ledger->next + gap, input)) {
		ledger->skipped += gap;
		ledger->next += gap + 1u;
	} else {
		ledger->misplaced++;
	}
}

void ledger_note(struct ledger *ledger, const tickrelay_entry *entry)
{
	if (entry->seat != ledger->seat)
		return;
	if (entry->type == TICKRELAY_ENTRY_INPUT) {
		note_input(ledger, entry->data);
	} else if (entry->type == TICKRELAY_ENTRY_INPUT_DROPPED) {
		bool outstanding = ledger->next < ledger->sent;
		ledger->next += outstanding;
		ledger->dropped += outstanding;
		ledger->misplaced += !outstanding;
	}
}

void ledger_close(const struct ledger *ledger, struct bots_verdict *verdict)
{
	verdict->inputs_sent += ledger->sent;
	verdict->inputs_lost += ledger->skipped + ledger->sent - ledger->next;
	verdict->inputs_dropped += ledger->dropped;
	verdict->inputs_misplaced += ledger->misplaced;
}

bool verdict_fail(struct bots_verdict *verdict, const char *format, ...)
{
	if (verdict->problem[0])
		return false;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(verdict->problem, sizeof verdict->problem, format, arguments);
	va_end(arguments);
	return false;
}
