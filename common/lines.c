#include "common/lines.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

/* Windows PowerShell's `>` and Notepad's "Unicode" write it, and mark it so. */
static bool is_utf16(const char *text)
{
	return text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff");
}

static bool convert_from_utf16(char *text, size_t *size)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)converter == -1)
		return false;
	char wide[TEXT_FILE_BYTES_MAX], *in = memcpy(wide, text, *size), *out = text;
	size_t space = TEXT_FILE_BYTES_MAX;
	bool whole = iconv(converter, &in, size, &out, &space) == 0;
	iconv_close(converter);
	explicit_bzero(wide, sizeof wide); /* it may hold keys */
	*size = (size_t)(out - text);
	*out = '\0';
	return whole;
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
	if (size > TEXT_FILE_BYTES_MAX)
		return fail(error, "%s: is over %d bytes; is it the right file?", path,
			    TEXT_FILE_BYTES_MAX);
	lines->text[size] = '\0';
	if ((is_utf16(lines->text) && !convert_from_utf16(lines->text, &size)) ||
	    strlen(lines->text) != size)
		return fail(error,
			    "%s: is binary, or in an unknown encoding; save it as UTF-8 text",
			    path);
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
