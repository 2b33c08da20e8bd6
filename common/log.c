#include "common/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/text.h"

enum { MESSAGE_BYTES = 1024 };

__attribute__((format(printf, 2, 0))) static void log_line(const char *level, const char *format,
							   va_list arguments)
{
	int callers_errno = errno;
	char message[MESSAGE_BYTES], escaped[ESCAPE_GROWTH * MESSAGE_BYTES];
	vsnprintf(message, sizeof message, format, arguments);
	fprintf(stderr, "%s: %s%s\n", program_invocation_short_name, level,
		text_escape(escaped, sizeof escaped, message));
	errno = callers_errno;
}

#define DEFINE_LOG(name, level) \
	void name(const char *format, ...) \
	{ \
		va_list arguments; \
		va_start(arguments, format); \
		log_line(level, format, arguments); \
		va_end(arguments); \
	}

DEFINE_LOG(log_info, "")
DEFINE_LOG(log_warning, "warning: ")
DEFINE_LOG(log_error, "error: ")
