/* CMocka, and the shorthand that the tests of protocol/ share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "protocol/cursor.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define BYTES(...) \
	((struct bytes){(const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__}})

static inline struct reader reading(struct bytes bytes)
{
	return reader_of(bytes.data, bytes.size);
}

#define assert_bytes_equal(actual, expected) \
	do { \
		struct bytes actual_ = (actual), expected_ = (expected); \
		assert_int_equal(actual_.size, expected_.size); \
		assert_memory_equal(actual_.data, expected_.data, expected_.size); \
	} while (0)
