/* What the command prints: tables and lines for people, or one JSON object. */
#pragma once

#include "nic-config/checks.h"

struct column {
	const char *key, *title;
	bool bare; /* in JSON a number or a truth, not a string */
};

enum { COLUMNS_MAX = 8 };

/* An empty cell is a dash, or null. */
struct row {
	struct text cells[COLUMNS_MAX];
};

void output_choose_json(bool json);

/* `columns` ends with one that has no key. People are not shown those without a title. */
void output_table(const char *key, const struct column *columns, const struct row *rows,
		  size_t count);

void output_findings(const struct findings *findings);

/* For people only. */
FORMAT_AT(1) void output_line(const char *format, ...);

/* Ends the output; `error` is NULL after a success. Returns the exit status. */
int output_finish(const struct error *error);
