#include "common/lines.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

bool lines_read(struct lines *lines, const char *path, struct error *error)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return fail(error, "%s: %s", path, strerror(errno));
	size_t size = fread(lines->text, 1, sizeof lines->text, file);
	int cause = ferror(file) ? errno : 0;
	fclose(file);

	if (cause)
		return fail(error, "%s: %s", path, strerror(cause));
	if (size > TEXT_FILE_BYTES_MAX)
		return fail(error, "%s: is over %d bytes; is it the right file?", path,
			    TEXT_FILE_BYTES_MAX);
	if (!text_from_file(lines->text, size, sizeof lines->text, error))
		return fail(error, "%s: %s", path, error->text);
	lines->rest = lines->text;
	lines->number = 0;
	return true;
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
