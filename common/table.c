#include "common/table.h"

#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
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

struct table_layout {
	unsigned count;
	int widths[COLUMNS_MAX];
	bool to_the_right[COLUMNS_MAX];
};

static void print_cell(const struct table_layout *layout, unsigned column, const char *text,
		       int width)
{
	int padding = layout->widths[column] - width;
	bool right = layout->to_the_right[column];
	printf("%*s%s", right ? padding : 0, "", text);
	if (column + 1 == layout->count)
		putchar('\n');
	else
		printf("%*s", GUTTER + (right ? 0 : padding), "");
}

static struct table_layout lay_out(const struct column *columns, const json_t *rows)
{
	struct table_layout layout = {0};
	for (unsigned i = 0; columns[i].title; i++, layout.count++) {
		assert(i < COLUMNS_MAX);
		layout.widths[i] = width_of(columns[i].title);
		for (size_t row = 0; row < json_array_size(rows); row++) {
			struct table_cell cell =
				cell_of(follow(json_array_get(rows, row), columns[i].path));
			layout.to_the_right[i] |= cell.is_number;
			if (cell.width > layout.widths[i])
				layout.widths[i] = cell.width;
		}
	}
	return layout;
}

void print_table(const struct column *columns, const json_t *rows)
{
	struct table_layout layout = lay_out(columns, rows);
	for (unsigned i = 0; i < layout.count; i++)
		print_cell(&layout, i, columns[i].title, width_of(columns[i].title));
	for (size_t row = 0; row < json_array_size(rows); row++) {
		for (unsigned i = 0; i < layout.count; i++) {
			struct table_cell cell =
				cell_of(follow(json_array_get(rows, row), columns[i].path));
			print_cell(&layout, i, cell.text, cell.width);
		}
	}
}

void print_facts(const struct column *columns, const json_t *object)
{
	int width = 0;
	for (const struct column *column = columns; column->title; column++)
		if (width_of(column->title) > width)
			width = width_of(column->title);
	for (const struct column *column = columns; column->title; column++) {
		const json_t *value = follow(object, column->path);
		if (value)
			printf("%-*s%s\n", width + GUTTER, column->title, cell_of(value).text);
	}
}
