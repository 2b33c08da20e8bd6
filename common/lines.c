#include "common/lines.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

/* Windows editors put a byte order mark first. */
static char *skip_bom(char *text)
{
	static const char BOM[] = "\xef\xbb\xbf";
	return strncmp(text, BOM, strlen(BOM)) == 0 ? text + strlen(BOM) : text;
}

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
	if (memchr(lines->text, '\0', size))
		return fail(error, "%s: is UTF-16 or binary; save it as UTF-8 text", path);
	if (size > TEXT_FILE_BYTES_MAX)
		return fail(error, "%s: is over %d bytes; is it the right file?", path,
			    TEXT_FILE_BYTES_MAX);
	lines->text[size] = '\0';
	lines->rest = skip_bom(lines->text);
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
