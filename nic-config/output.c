#include "nic-config/output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/text.h"

static bool as_json;
static unsigned members;

void output_choose_json(bool json)
{
	as_json = json;
}

/* Bytes that are not UTF-8 become question marks. */
static void print_string(const char *text)
{
	putchar('"');
	while (*text) {
		int length = mblen(text, strlen(text));
		if (length < 1)
			putchar('?');
		else if ((unsigned char)*text < ' ' || strchr("\"\\\x7f", *text))
			printf("\\u%04x", *text);
		else
			printf("%.*s", length, text);
		text += length < 1 ? 1 : length;
	}
	putchar('"');
}

static void begin_member(const char *key)
{
	printf("%c\"%s\":", members++ ? ',' : '{', key);
}

static void print_object(const struct column *columns, const struct row *row)
{
	for (size_t i = 0; columns[i].key; i++) {
		const char *cell = row->cells[i].chars;
		printf("%c\"%s\":", i ? ',' : '{', columns[i].key);
		if (*cell && !columns[i].bare)
			print_string(cell);
		else
			fputs(*cell ? cell : "null", stdout);
	}
	putchar('}');
}

static struct text shown(const char *cell)
{
	struct text escaped;
	text_escape(escaped.chars, sizeof escaped.chars, *cell ? cell : "-");
	return escaped;
}

/* The titles if `row` is NULL. */
static void print_row(const struct column *columns, const int *widths, const struct row *row)
{
	int padding = 0;
	for (size_t i = 0; columns[i].key; i++) {
		if (!columns[i].title)
			continue;
		struct text cell = shown(row ? row->cells[i].chars : columns[i].title);
		printf("%*s%s", padding, "", cell.chars);
		padding = widths[i] - (int)strlen(cell.chars) + 2;
	}
	putchar('\n');
}

static void print_aligned(const struct column *columns, const struct row *rows, size_t count)
{
	int widths[COLUMNS_MAX] = {0};
	for (size_t i = 0; columns[i].key; i++) {
		widths[i] = columns[i].title ? (int)strlen(columns[i].title) : 0;
		for (const struct row *row = rows; row < rows + count; row++) {
			int width = (int)strlen(shown(row->cells[i].chars).chars);
			widths[i] = width > widths[i] ? width : widths[i];
		}
	}
	print_row(columns, widths, NULL);
	for (size_t i = 0; i < count; i++)
		print_row(columns, widths, &rows[i]);
}

void output_table(const char *key, const struct column *columns, const struct row *rows,
		  size_t count)
{
	if (!as_json) {
		if (count)
			print_aligned(columns, rows, count);
		return;
	}
	begin_member(key);
	putchar('[');
	for (size_t i = 0; i < count; i++) {
		fputs(i ? "," : "", stdout);
		print_object(columns, &rows[i]);
	}
	putchar(']');
}

void output_findings(const struct findings *findings)
{
	static const struct column COLUMNS[] = {
		{.key = "severity"}, {.key = "code"}, {.key = "problem"}, {.key = "mend"}, {0},
	};
	static struct row rows[FINDINGS_MAX];
	for (unsigned i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->list[i];
		const char *severity = finding->severity == SEVERITY_ERROR ? "error" : "warning";
		rows[i] = (struct row){{text_of("%s", severity), text_of("%s", finding->code),
					finding->problem, finding->mend}};
		output_line("%s: %s", severity, finding->problem.chars);
		output_line("  mend: %s", finding->mend.chars);
	}
	if (as_json)
		output_table("findings", COLUMNS, rows, findings->count);
}

void output_line(const char *format, ...)
{
	if (as_json)
		return;
	struct text line;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(line.chars, sizeof line.chars, format, arguments);
	va_end(arguments);
	puts(shown(line.chars).chars);
}

int output_finish(const struct error *error)
{
	if (as_json) {
		if (error) {
			begin_member("message");
			print_string(error->text);
		}
		begin_member("ok");
		puts(error ? "false}" : "true}");
	}
	bool written = fflush(stdout) == 0 && !ferror(stdout);
	if (error || !written)
		log_error("%s", error ? error->text : "cannot write the output");
	return error || !written ? EXIT_FAILURE : EXIT_SUCCESS;
}
