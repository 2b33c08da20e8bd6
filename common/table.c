#include "common/table.h"

#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "common/text.h"

enum { CELL_BYTES = 4096, COLUMNS_MAX = 16, GUTTER = 2 };

struct table_cell {
	char text[CELL_BYTES];
	int width;
	bool is_number;
};

void print_line(const char *format, ...)
{
	char line[CELL_BYTES], shown[ESCAPE_GROWTH * CELL_BYTES];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(line, sizeof line, format, arguments);
	va_end(arguments);
	puts(text_escape(shown, sizeof shown, line));
}

static const json_t *follow(const json_t *value, const char *path)
{
	while (*path) {
		size_t size = strcspn(path, ".");
		value = json_object_getn(value, path, size);
		path += size + (path[size] == '.');
	}
	return json_is_null(value) ? NULL : value;
}

static int width_of(const char *text)
{
	wchar_t wide[CELL_BYTES];
	size_t count = mbstowcs(wide, text, CELL_BYTES);
	int width = count == (size_t)-1 ? -1 : wcswidth(wide, count);
	return width < 0 ? (int)strlen(text) : width;
}

static struct table_cell cell_of(const json_t *value)
{
	struct table_cell cell = {.text = "-", .is_number = json_is_number(value)};
	if (json_is_string(value))
		text_escape(cell.text, sizeof cell.text, json_string_value(value));
	else if (json_is_integer(value))
		snprintf(cell.text, sizeof cell.text, "%lld", json_integer_value(value));
	else if (json_is_real(value))
		snprintf(cell.text, sizeof cell.text, "%.3f", json_real_value(value));
	else if (json_is_boolean(value))
		snprintf(cell.text, sizeof cell.text, "%s", json_is_true(value) ? "yes" : "no");
	cell.width = width_of(cell.text);
	return cell;
}

/* Line 0 has the titles. */
static struct table_cell cell_at(const struct column *column, const json_t *rows, size_t line)
{
	if (line)
		return cell_of(follow(json_array_get(rows, line - 1), column->path));
	struct table_cell cell = {.width = width_of(column->title)};
	snprintf(cell.text, sizeof cell.text, "%s", column->title);
	return cell;
}

void print_table(const struct column *columns, const json_t *rows)
{
	int widths[COLUMNS_MAX] = {0};
	bool to_the_right[COLUMNS_MAX] = {0};
	for (size_t line = 0; line <= json_array_size(rows); line++)
		for (unsigned i = 0; columns[i].title; i++) {
			assert(i < COLUMNS_MAX);
			struct table_cell cell = cell_at(&columns[i], rows, line);
			widths[i] = MAX(widths[i], cell.width);
			to_the_right[i] |= cell.is_number;
		}
	for (size_t line = 0; line <= json_array_size(rows); line++) {
		int owed = 0; /* spaces, which are left out at a line's end */
		for (unsigned i = 0; columns[i].title; i++) {
			struct table_cell cell = cell_at(&columns[i], rows, line);
			int padding = widths[i] - cell.width;
			printf("%*s%s", owed + (to_the_right[i] ? padding : 0), "", cell.text);
			owed = GUTTER + (to_the_right[i] ? 0 : padding);
		}
		putchar('\n');
	}
}

void print_facts(const struct column *columns, const json_t *object)
{
	int width = 0;
	for (const struct column *column = columns; column->title; column++)
		width = MAX(width, width_of(column->title));
	for (const struct column *column = columns; column->title; column++) {
		const json_t *value = follow(object, column->path);
		if (value)
			printf("%-*s%s\n", width + GUTTER, column->title, cell_of(value).text);
	}
}
