#include "control/base/memory.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/log.h"

void *must(void *allocated)
{
	if (!allocated) {
		log_error("out of memory");
		abort();
	}
	return allocated;
}

void *allocate_zeroed(size_t size)
{
	return must(calloc(1, size ? size : 1));
}

char *allocate_text(const char *format, ...)
{
	char *text;
	va_list arguments;
	va_start(arguments, format);
	int size = vasprintf(&text, format, arguments);
	va_end(arguments);
	return must(size < 0 ? NULL : text);
}

void format_into(char *out, size_t size, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(out, size, format, arguments);
	va_end(arguments);
}

struct number_text number_to_text(uint64_t number)
{
	struct number_text out;
	format_into(out.text, sizeof out.text, "%" PRIu64, number);
	return out;
}
