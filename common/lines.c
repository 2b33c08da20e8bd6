#include "common/lines.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

bool text_file_read(char *text, size_t bytes_max, const char *path, struct error *error)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return fail(error, "%s: %s", path, strerror(errno));
	size_t size = fread(text, 1, bytes_max + 1, file);
	int cause = ferror(file) ? errno : 0;
	fclose(file);

	if (cause)
		return fail(error, "%s: %s", path, strerror(cause));
	if (size > bytes_max)
		return fail(error, "%s: is over %zu bytes; is it the right file?", path, bytes_max);
	text[size] = '\0';
	return strlen(text) == size || fail(error,
					    "%s: is UTF-16 or binary; save it as UTF-8, as with "
					    "`iconv -f UTF-16 -t UTF-8 OLD > NEW`",
					    path);
}

bool lines_read(struct lines *lines, const char *path, struct error *error)
{
	lines->rest = lines->text;
	lines->number = 0;
	return text_file_read(lines->text, TEXT_FILE_BYTES_MAX, path, error);
}

char *lines_next(struct lines *lines)
{
	char *line = lines->rest;
	if (!*line)
		return NULL;
	char *end = line + strcspn(line, "\r\n");
	lines->rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
	*end = '\0';
	lines->number++;
	return text_trim(line);
}
