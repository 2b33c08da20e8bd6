#include "nic-config/output.h"

#include <assert.h>
#include <stdlib.h>

#include "common/log.h"

static json_t *result; /* NULL unless --json was given */

void output_use_json(void)
{
	result = json_object();
}

json_t *output_text(const char *text)
{
	json_t *value = *text ? json_string(text) : json_null();
	if (value)
		return value;
	struct text ascii = text_of("%s", text);
	for (char *at = ascii.chars; *at; at++)
		if (*at & 0x80)
			*at = '?';
	return json_string(ascii.chars);
}

/* This command's tables spell numbers and booleans as its JSON does. */
static void spell_out(json_t *row)
{
	const char *key;
	json_t *value;
	json_object_foreach (row, key, value) {
		if (json_is_integer(value))
			json_object_set_new(row, key,
					    json_sprintf("%lld", json_integer_value(value)));
		else if (json_is_boolean(value))
			json_object_set_new(row, key,
					    json_string(json_is_true(value) ? "true" : "false"));
	}
}

void output_table(const char *key, const struct column *columns, json_t *rows)
{
	if (result) {
		json_object_set_new(result, key, rows);
		return;
	}
	for (size_t i = 0; i < json_array_size(rows); i++)
		spell_out(json_array_get(rows, i));
	if (json_array_size(rows))
		print_table(columns, rows);
	json_decref(rows);
}

void output_facts(const char *key, const struct column *columns, json_t *facts)
{
	if (result)
		json_object_set(result, key, facts);
	else
		print_facts(columns, facts);
	json_decref(facts);
}

void output_diagnostics(const struct diagnostics *diagnostics)
{
	json_t *rows = json_array();
	for (unsigned i = 0; i < diagnostics->count; i++) {
		const struct diagnostic *diagnostic = &diagnostics->list[i];
		const char *severity = diagnostic->severity == SEVERITY_ERROR ? "error" : "warning";
		json_array_append_new(rows, json_pack("{ss ss so so}", "severity", severity, "code",
						      diagnostic->code, "problem",
						      output_text(diagnostic->problem.chars),
						      "mend", output_text(diagnostic->fix.chars)));
		if (!result) {
			print_line("%s: %s", severity, diagnostic->problem.chars);
			print_line("  mend: %s", diagnostic->fix.chars);
		}
	}
	if (result)
		json_object_set(result, "findings", rows);
	json_decref(rows);
}

void output_line(const char *line)
{
	if (!result)
		puts(line);
}

int output_finish(bool ok, const struct error *error)
{
	assert(ok || error);
	if (result) {
		if (!ok)
			json_object_set_new(result, "message", output_text(error->text));
		json_object_set_new(result, "ok", json_boolean(ok));
		json_dumpf(result, stdout, JSON_COMPACT);
		putchar('\n');
		json_decref(result);
	}
	if (ok)
		return EXIT_SUCCESS;
	fflush(stdout); /* so that the error comes last */
	log_error("%s", error->text);
	return EXIT_FAILURE;
}
