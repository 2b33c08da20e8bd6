/* Tables and lines for people, on standard output. Text from users can't steer the terminal. */
#pragma once

#include <jansson.h>

struct column {
	const char *title;
	const char *path; /* members, such as "quality.rtt_ms" */
};

/* One row for each object of the array. `columns` ends with one that has no title. */
void print_table(const struct column *columns, const json_t *rows);

/* A line for each column that `object` has a value for. */
void print_facts(const struct column *columns, const json_t *object);

/* A line, escaped. */
void print_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
