/* What every fuzz target defines, and how it reports a broken invariant. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Runs one input, from a fresh state, and returns 0. The name is libFuzzer's. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

static inline _Noreturn void fuzz_fail(const char *file, int line, const char *condition)
{
	dprintf(STDERR_FILENO, "%s:%d: broken invariant: %s\n", file, line, condition);
	abort();
}

/* Drops what the product prints from now on. Findings are written past these streams. */
static inline void fuzz_hush(void)
{
	static FILE *nowhere;
	if (!nowhere)
		REQUIRE((nowhere = fopen("/dev/null", "we")));
	stdout = stderr = nowhere;
}
