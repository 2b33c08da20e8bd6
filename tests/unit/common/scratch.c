#include "tests/unit/common/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[] = "/tmp/tickrelay-unit-XXXXXX";

int scratch_enter(void **state)
{
	(void)state;
	return mkdtemp(folder) ? chdir(folder) : -1;
}

int scratch_leave(void **state)
{
	(void)state;
	unlink(SCRATCH_FILE);
	return rmdir(folder);
}

void scratch_write_bytes(const void *data, size_t size)
{
	FILE *file = fopen(SCRATCH_FILE, "w");
	assert_non_null(file);
	assert_int_equal(fwrite(data, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
}

void scratch_write(const char *text)
{
	scratch_write_bytes(text, strlen(text));
}

void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("\"%s\" lacks \"%s\"", text, part);
}
