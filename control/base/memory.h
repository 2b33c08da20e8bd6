/* Memory and text buffers. Control aborts when memory runs out: a restart loses no match. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/array.h"

#define AS_WORD(symbol, word) word,

/* Passes on what an allocating call returned. */
void *must(void *allocated) __attribute__((returns_nonnull));
void *allocate_zeroed(size_t size) __attribute__((returns_nonnull));
char *allocate_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Like snprintf(), for text that is known to fit or may be cut. */
void format_into(char *out, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

struct number_text {
	char text[24];
};

struct number_text number_to_text(uint64_t number);
