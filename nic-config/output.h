/* What the command prints: tables and lines for people, or one JSON object. */
#pragma once

#include "common/table.h"
#include "nic-config/checks.h"

void output_use_json(void);

/* Null if `text` is empty. If it is not UTF-8, its bytes beyond ASCII become question marks. */
json_t *output_text(const char *text);

/* Takes `rows`, an array of objects. With --json it becomes the member `key`. */
void output_table(const char *key, const struct column *columns, json_t *rows);

/* The same for one object, as a line for each column. */
void output_facts(const char *key, const struct column *columns, json_t *facts);

void output_diagnostics(const struct diagnostics *diagnostics);

/* For people only. */
void output_line(const char *line);

/* Ends the output, with `error` unless `ok`. Returns the exit status. */
int output_finish(bool ok, const struct error *error);
