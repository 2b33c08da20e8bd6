#include "dataplane/dpdk/sysfs.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

long sysfs_number(long otherwise, const char *format, ...)
{
	char path[PATH_MAX], line[32];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(path, sizeof path, format, arguments);
	va_end(arguments);

	FILE *file = fopen(path, "re");
	if (!file)
		return otherwise;
	long number = fgets(line, sizeof line, file) ? strtol(line, NULL, 0) : otherwise;
	(void)fclose(file);
	return number;
}
