#include "cli/bots/message_tracker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/bots/game.h"

enum { LONG_LETTER_EVERY = 16, SHORT_LETTER_BYTES = 8, SHORT_LETTER_SIZES = 40 };

/* Some reliable ones need several datagrams. */
static size_t compose(const struct letters *letters, uint32_t index, uint8_t *letter)
{
	uint32_t turn = index + letters->sender;
	bool is_long = letters->channel != TICKRELAY_LATEST && turn % LONG_LETTER_EVERY == 0;
	size_t size = is_long ? LETTER_BYTES_MAX : SHORT_LETTER_BYTES + turn % SHORT_LETTER_SIZES;
	game_make_input(letter, size, letters->sender * CHANNEL_COUNT + letters->channel, index);
	memcpy(letter, &index, sizeof index);
	return size;
}

size_t letters_write(struct letters *letters, uint8_t letter[LETTER_BYTES_MAX])
{
	if (letters->sent / 8 >= letters->capacity) {
		size_t capacity = 2 * (letters->sent / 8 + 1);
		uint8_t *arrived = realloc(letters->arrived, capacity);
		if (!arrived)
			return 0;
		memset(arrived + letters->capacity, 0, capacity - letters->capacity);
		letters->arrived = arrived;
		letters->capacity = capacity;
	}
	return compose(letters, letters->sent, letter);
}

static bool was_sent(const struct letters *letters, tickrelay_bytes letter, uint32_t *index)
{
	uint8_t expected[LETTER_BYTES_MAX];
	if (letter.size < sizeof *index)
		return false;
	memcpy(index, letter.data, sizeof *index);
	return *index < letters->sent && compose(letters, *index, expected) == letter.size &&
	       memcmp(letter.data, expected, letter.size) == 0;
}

void letters_note(struct letters *letters, tickrelay_bytes letter)
{
	uint32_t index;
	letters->received++;
	if (!was_sent(letters, letter, &index) || isset(letters->arrived, index)) {
		letters->misplaced++;
		return;
	}
	setbit(letters->arrived, index);
	if (letters->channel != TICKRELAY_UNORDERED && index < letters->after_newest)
		letters->misplaced++;
	letters->after_newest = MAX(letters->after_newest, index + 1);
}

bool letters_are_in(struct letters *letters)
{
	letters->first_awaited = MAX(letters->first_awaited, letters->excused);
	while (letters->first_awaited < letters->sent &&
	       isset(letters->arrived, letters->first_awaited))
		letters->first_awaited++;
	return letters->channel == TICKRELAY_LATEST || letters->first_awaited == letters->sent;
}

void letters_close(struct letters *letters, struct bots_verdict *verdict)
{
	verdict->messages_sent += letters->sent;
	verdict->messages_received += letters->received;
	verdict->messages_misplaced += letters->misplaced;
	for (uint32_t i = 0; letters->channel != TICKRELAY_LATEST && i < letters->sent; i++)
		if (isclr(letters->arrived, i)) {
			verdict->messages_excused += i < letters->excused;
			verdict->messages_lost += i >= letters->excused;
		}
	free(letters->arrived);
}
