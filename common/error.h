/* The one error convention: a call that can fail returns false or NULL, and says why in words. */
#pragma once

#include <stdbool.h>

/* Names the thing, the cause and the fix. */
struct error {
	char text[512];
};

/* Returns false, for `return fail(error, ...)`. `error->text` may be among the arguments. */
bool fail(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
