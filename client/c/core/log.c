#include "client/c/core/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "client/c/base/client_state.h"

void client_log(const tickrelay_client *client, const char *format, ...)
{
	char line[256];
	va_list arguments;
	if (!client->options.log)
		return;
	va_start(arguments, format);
	(void)vsnprintf(line, sizeof line, format, arguments);
	va_end(arguments);
	client->options.log(client->options.log_context, line);
}
