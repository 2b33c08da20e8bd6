/* What the tests of common/ share: CMocka, a file to read, and a check of an error's words. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* A group's setup and teardown: they make a temporary folder the working one, and remove it. */
int scratch_enter(void **state);
int scratch_leave(void **state);

#define SCRATCH_FILE "test.conf"
void scratch_write(const char *text);
void scratch_write_bytes(const void *data, size_t size);

void assert_contains(const char *text, const char *part);
