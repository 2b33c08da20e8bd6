#include "cli/bots/game.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "cli/bots/bots.h"

_Static_assert(sizeof(struct game) / 1024 < BOTS_SNAPSHOT_KB, "a snapshot must fit its room");

/* Reversible in each argument, so one changed word always changes the result. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15 + 1;
	return hash ^ hash >> 32;
}

static uint64_t mix_bytes(uint64_t hash, tickrelay_bytes bytes)
{
	for (size_t at = 0; at < bytes.size; at += sizeof hash) {
		uint64_t word = 0;
		memcpy(&word, bytes.data + at, MIN(sizeof word, bytes.size - at));
		hash = mix(hash, word);
	}
	return mix(hash, bytes.size);
}

void game_begin_frame(struct game *game, uint32_t number)
{
	game->hash = mix(game->hash, number);
}

void game_apply(struct game *game, const tickrelay_entry *entry)
{
	const uint64_t fields[] = {entry->type,   entry->seat,  entry->sequence, entry->role,
				   entry->reason, entry->frame, entry->tie};
	for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
		game->hash = mix(game->hash, fields[i]);
	game->hash = mix_bytes(game->hash, entry->seed);
	game->hash = mix_bytes(game->hash, entry->name);
	game->hash = mix_bytes(game->hash, entry->data);

	bool is_input = entry->type == TICKRELAY_ENTRY_INPUT ||
			entry->type == TICKRELAY_ENTRY_INPUT_DROPPED;
	if (is_input && entry->seat < ACTORS_MAX)
		game->inputs[entry->seat]++;
}

void game_make_input(uint8_t *input, size_t size, uint16_t seat, uint32_t index)
{
	assert(size > 0);
	uint64_t word = (uint64_t)seat << 32 | index;
	for (size_t at = 0; at < size; at += sizeof word) {
		word = mix(word, at);
		memcpy(input + at, &word, MIN(sizeof word, size - at));
	}
	input[0] = (uint8_t)index;
}
