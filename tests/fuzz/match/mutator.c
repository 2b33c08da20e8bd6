/* libFuzzer changes scripts by whole steps and numbers, since a run costs too much to waste. */
#include "protocol/numbers.h"
#include "tests/fuzz/match/script.h"
#include "tests/fuzz/match/wrap.h"
#include "tests/sim/random.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
				 size_t second_size, uint8_t *out, size_t capacity, unsigned seed);

/* This mutator has no use for compared values, and noting them would take a quarter of the time. */
#define IGNORE_COMPARISONS(hook) \
	WRAP(void, hook, uint64_t one, uint64_t other) \
	{ \
		(void)one; \
		(void)other; \
	}
IGNORE_COMPARISONS(__sanitizer_cov_trace_cmp8)
IGNORE_COMPARISONS(__sanitizer_cov_trace_const_cmp8)

static unsigned below(uint64_t *random, size_t bound)
{
	return (unsigned)(random_next(random) % bound);
}

static void insert(struct script *script, unsigned place, struct step step)
{
	if (script->count == STEPS_MAX)
		return;
	memmove(&script->steps[place + 1], &script->steps[place],
		(script->count++ - place) * sizeof step);
	script->steps[place] = step;
}

/* Verbs with more numbers have more to explore, and are picked more often. */
static struct step invent(uint64_t *random)
{
	const struct verb *one = &VERBS[below(random, VERB_COUNT)];
	const struct verb *other = &VERBS[below(random, VERB_COUNT)];
	struct step step = {.verb = one->numbers > other->numbers ? one : other};
	while (step.count < step.verb->numbers)
		step.numbers[step.count++] = number_pick(random);
	return step;
}

static void change_number(struct step *step, uint64_t *random)
{
	unsigned index = below(random, min(step->count + 1, NUMBERS_MAX));
	step->count = (unsigned)max(step->count, index + 1);
	step->numbers[index] = below(random, 3) ? number_pick(random)
						: step->numbers[index] + below(random, 5) - 2;
}

static void mutate(struct script *script, uint64_t *random)
{
	unsigned choice = script->count ? below(random, 10) : 0;
	unsigned place = below(random, script->count + 1);
	struct step *step = &script->steps[below(random, max(script->count, 1))];
	if (choice < 3)
		insert(script, place, invent(random));
	else if (choice < 4)
		insert(script, place, *step);
	else if (choice < 6)
		memmove(step, step + 1,
			(size_t)(&script->steps[--script->count] - step) * sizeof *step);
	else
		change_number(step, random);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	static struct script script;
	uint64_t random = seed;
	script_read(&script, (struct bytes){data, size});
	for (unsigned changes = 1 + below(&random, 4); changes--;)
		mutate(&script, &random);
	return script_write(&script, data, capacity);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
				 size_t second_size, uint8_t *out, size_t capacity, unsigned seed)
{
	static struct script script, donor;
	uint64_t random = seed;
	script_read(&script, (struct bytes){first, first_size});
	script_read(&donor, (struct bytes){second, second_size});
	unsigned place = below(&random, script.count + 1), from = below(&random, donor.count + 1);
	for (unsigned end = (unsigned)min(from + 1 + below(&random, 6), donor.count); end > from;)
		insert(&script, place, donor.steps[--end]);
	return script_write(&script, out, capacity);
}
