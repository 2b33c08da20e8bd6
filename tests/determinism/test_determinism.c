/* The C helpers against docs/reference/determinism-vectors.txt. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/c/include/tickrelay.h"

static tickrelay_random generator;

static int32_t between(int32_t min, int32_t max)
{
	return tickrelay_random_between(&generator, min, max);
}

static int32_t below(int32_t bound)
{
	return (int32_t)tickrelay_random_below(&generator, (uint32_t)bound);
}

static int32_t next(int32_t unused)
{
	(void)unused;
	return (int32_t)tickrelay_random_next(&generator);
}

static const struct operation {
	const char *name;
	int32_t (*binary)(int32_t a, int32_t b);
	int32_t (*unary)(int32_t a);
} operations[] = {
	{"add", .binary = tickrelay_fixed_add},
	{"sub", .binary = tickrelay_fixed_sub},
	{"mul", .binary = tickrelay_fixed_mul},
	{"div", .binary = tickrelay_fixed_div},
	{"length", .binary = tickrelay_fixed_length},
	{"atan2", .binary = tickrelay_fixed_atan2},
	{"between", .binary = between},
	{"neg", .unary = tickrelay_fixed_neg},
	{"abs", .unary = tickrelay_fixed_abs},
	{"sqrt", .unary = tickrelay_fixed_sqrt},
	{"sin", .unary = tickrelay_fixed_sin},
	{"cos", .unary = tickrelay_fixed_cos},
	{"from_int", .unary = tickrelay_fixed_from_int},
	{"floor", .unary = tickrelay_fixed_floor},
	{"round", .unary = tickrelay_fixed_round},
	{"below", .unary = below},
	{"next", .unary = next},
};
enum { OPERATIONS = sizeof operations / sizeof *operations, LINE_BYTES = 128 };

static int32_t apply(const struct operation *operation, int32_t a, int32_t b)
{
	return operation->binary ? operation->binary(a, b) : operation->unary(a);
}

static int32_t operand(void)
{
	int32_t word = next(0);
	return word >> below(32);
}

static uint64_t sweep(int32_t count)
{
	uint64_t hash = TICKRELAY_HASH_START;
	for (int32_t i = 0; i < count; i++) {
		int32_t a = operand(), b = operand();
		hash = tickrelay_hash_int32(hash, apply(&operations[i % OPERATIONS], a, b));
	}
	return hash;
}

static uint64_t circle(void)
{
	uint64_t hash = TICKRELAY_HASH_START;
	for (int32_t angle = 0; angle < TICKRELAY_FIXED_ONE; angle++)
		hash = tickrelay_hash_int32(hash, tickrelay_fixed_sin(angle));
	return hash;
}

static int32_t integer(const char *text)
{
	return (int32_t)strtol(text, NULL, 10);
}

static uint64_t digest(const char *text)
{
	return strtoull(text, NULL, 16);
}

static bool holds(const char *line)
{
	char name[LINE_BYTES] = "", a[LINE_BYTES] = "", b[LINE_BYTES] = "", c[LINE_BYTES] = "";
	assert_true(sscanf(line, "%127s %127s %127s %127s", name, a, b, c) >= 2);
	for (int i = 0; i < OPERATIONS; i++)
		if (strcmp(name, operations[i].name) == 0)
			return apply(&operations[i], integer(a), integer(b)) == integer(c);
	if (strcmp(name, "double") == 0)
		return tickrelay_fixed_from_double(strtod(a, NULL)) == integer(b);
	if (strcmp(name, "circle") == 0)
		return circle() == digest(a);
	if (strcmp(name, "sweep") == 0)
		return sweep(integer(a)) == digest(b);

	uint8_t bytes[LINE_BYTES], saved[TICKRELAY_SEED_BYTES];
	size_t size;
	assert_int_equal(sodium_hex2bin(bytes, sizeof bytes, a, strlen(a), "x", &size, NULL), 0);
	if (strcmp(name, "hash") == 0)
		return tickrelay_hash_bytes(TICKRELAY_HASH_START, bytes, size) == digest(b);
	if (strcmp(name, "seed") == 0) {
		tickrelay_random_seed(&generator, bytes);
		return true;
	}
	tickrelay_random_save(&generator, saved);
	return strcmp(name, "save") == 0 && memcmp(saved, bytes, sizeof saved) == 0;
}

static void every_vector_holds(void **state)
{
	(void)state;
	FILE *file = fopen(VECTORS_PATH, "r");
	assert_non_null(file);
	int count = 0;
	for (char line[LINE_BYTES]; fgets(line, sizeof line, file); count++)
		if (line[0] != '#' && !holds(line))
			fail_msg("%s", line);
	assert_int_equal(fclose(file), 0);
	assert_true(count > 500);
}

static void a_double_holds_any_fixed(void **state)
{
	(void)state;
	assert_true(tickrelay_fixed_to_double(INT32_MIN) == -32768);
	assert_true(tickrelay_fixed_to_double(INT32_MAX) == 32768 - 1.0 / 65536);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_vector_holds),
		cmocka_unit_test(a_double_holds_any_fixed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
