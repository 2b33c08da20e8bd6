#include "tests/fuzz/match/script.h"

#include <ctype.h>
#include <stdio.h>

#include "tests/sim/random.h"

static struct bytes read_until(struct reader *reader, char separator)
{
	const uint8_t *end = memchr(reader->at, separator, reader_left(reader));
	struct bytes field = read_bytes(reader, (size_t)((end ?: reader->end) - reader->at));
	read_u8(reader);
	return field;
}

static const struct verb *find_verb(struct bytes word)
{
	for (const struct verb *verb = VERBS; verb < VERBS + VERB_COUNT; verb++)
		if (strlen(verb->name) == word.size && !memcmp(verb->name, word.data, word.size))
			return verb;
	return NULL;
}

static uint32_t number_of(struct bytes word)
{
	uint32_t number = 0;
	for (size_t i = 0; i < word.size && isdigit(word.data[i]); i++)
		number = number * 10 + (word.data[i] - '0');
	return number;
}

void script_read(struct script *script, struct bytes text)
{
	struct reader lines = reader_of(text.data, text.size);
	for (script->count = 0; reader_left(&lines) && script->count < STEPS_MAX;) {
		struct bytes line = read_until(&lines, '\n');
		struct reader words = reader_of(line.data, line.size);
		struct step step = {.verb = find_verb(read_until(&words, ' '))};
		while (reader_left(&words) && step.count < NUMBERS_MAX)
			step.numbers[step.count++] = number_of(read_until(&words, ' '));
		if (step.verb)
			script->steps[script->count++] = step;
	}
}

size_t script_write(const struct script *script, uint8_t *text, size_t capacity)
{
	struct writer writer = writer_of(text, capacity);
	size_t size = 0;
	for (const struct step *step = script->steps; step < script->steps + script->count;
	     step++) {
		write_bytes(&writer, step->verb->name, strlen(step->verb->name));
		for (unsigned i = 0; i < step->count; i++) {
			char word[sizeof " 4294967295"];
			write_bytes(&writer, word, (size_t)sprintf(word, " %u", step->numbers[i]));
		}
		write_u8(&writer, '\n');
		if (!writer.failed)
			size = writer_size(&writer);
	}
	return size;
}

uint32_t number_pick(uint64_t *random)
{
	static const uint32_t MASKS[] = {1, 3, 3, 7, 31, 0xff, 0x7ff, UINT32_MAX};
	uint64_t bits = random_next(random);
	if (bits % 5)
		return (uint32_t)(bits >> 32) & MASKS[(bits >> 8) % 8];
	return (uint32_t)((UINT64_C(1) << (bits >> 8) % 33) - (bits >> 32) % 3);
}

struct bytes step_values(const struct step *step, unsigned first,
			 uint8_t buffer[NUMBERS_MAX * sizeof(uint32_t)])
{
	struct writer writer = writer_of(buffer, NUMBERS_MAX * sizeof(uint32_t));
	for (unsigned i = first; i < step->count; i++) {
		uint32_t value = step->numbers[i];
		write_bytes(&writer, &value, value <= UINT8_MAX ? 1 : value <= UINT16_MAX ? 2 : 4);
	}
	return writer_bytes(&writer);
}
