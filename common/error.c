#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(struct error *error, const char *format, ...)
{
	/* Through a copy, so that a caller can put context in front of the error's own text. */
	struct error next;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(next.text, sizeof next.text, format, arguments);
	va_end(arguments);
	*error = next;
	return false;
}
