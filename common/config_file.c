/* The file's syntax: sections and keys by inih, and values with their quotes and comments. */
#include <ini.h>
#include <string.h>

#include "common/config_table.h"
#include "common/lines.h"
#include "common/text.h"

struct reading {
	struct config *config;
	config_visitor *visit;
	void *context;
	struct error *error;
	bool failed;
	char *line;
	struct lines lines;
};

static bool starts_comment(char c)
{
	return c == '#' || c == ';';
}

static bool holds_nothing(char *rest)
{
	rest = text_skip_space(rest);
	return !*rest || starts_comment(*rest);
}

/* inih would pass over a setting that stands there. */
static bool check_after_section(const struct reading *reading)
{
	char *bracket = *reading->line == '[' ? strchr(reading->line, ']') : NULL;
	return !bracket || holds_nothing(bracket + 1) ||
	       fail(reading->error,
		    "%s:%u: text follows the section's name; give it a line of its own",
		    reading->config->path, reading->lines.number);
}

/* inih gets the start of a line, which has the key. Its buffer is too small for a long value. */
static char *give_line(char *buffer, int size, void *context)
{
	struct reading *reading = context;
	reading->line = reading->failed ? NULL : lines_next(&reading->lines);
	if (!reading->line)
		return NULL;
	reading->failed = !check_after_section(reading);
	snprintf(buffer, (size_t)size, "%.*s\n", size - 3, reading->line);
	return buffer;
}

static char *unquote(char *value, struct error *error)
{
	char *end = strchr(value + 1, value[0]);
	if (!end) {
		fail(error, "the quote is never closed; add %c at the value's end", value[0]);
		return NULL;
	}
	*end = '\0';
	if (!holds_nothing(end + 1)) {
		fail(error, "text follows the closing quote; move it inside, or start it with #");
		return NULL;
	}
	return value + 1;
}

/* A path or a password would take these in without a word. */
static bool check_unquoted(const char *value, struct error *error)
{
	static const char *const CURLY_QUOTES[] = {"“", "”", "„", "‘", "’", "«", "`"};
	for (size_t i = 0; i < sizeof CURLY_QUOTES / sizeof *CURLY_QUOTES; i++)
		if (text_starts_with(value, CURLY_QUOTES[i]))
			return fail(error, "%s is not a quote here; use \" or none",
				    CURLY_QUOTES[i]);
	if (*value == '=' || *value == '>')
		return fail(error, "the value starts with %c; write `key = value`", *value);
	if (*value == '$' || strstr(value, "${"))
		return fail(error, "variables are not expanded; write the value out, or quote it");
	for (const char *at = value; *at; at++) {
		size_t space = text_space_bytes(at);
		if (space > 1)
			return fail(error,
				    "holds a non-breaking or invisible space; type it again, "
				    "or quote it");
		if (space && text_starts_with(at + 1, "//"))
			return fail(error, "// starts no comment; use #");
	}
	return true;
}

/* A comment needs white space before it, since passwords and paths may hold # and ;. */
static char *value_of(char *line, struct error *error)
{
	char *value = line + strcspn(line, "=:") + 1;
	char *start = text_skip_space(value);
	if (*start == '"' || *start == '\'')
		return unquote(start, error);
	char *end = value;
	while (*end && !(text_space_bytes(end) && starts_comment(end[text_space_bytes(end)])))
		end++;
	*end = '\0';
	value = text_trim(value);
	return check_unquoted(value, error) ? value : NULL;
}

static bool explain_unknown(const char *section, const char *key, struct error *error)
{
	struct suggestion for_key = {.typed = key}, for_section = {.typed = section};
	const char *home = NULL;
	for (enum config_key i = 0; i < CONFIG_KEY_COUNT; i++) {
		suggestion_consider(&for_section, CONFIG_TABLE[i].section);
		if (suggestion_consider(&for_key, CONFIG_TABLE[i].key))
			home = CONFIG_TABLE[i].section;
	}
	if (for_section.best && for_section.distance)
		return fail(error, "there is no section [%s]; did you mean [%s]?", section,
			    for_section.best);
	if (!home)
		return fail(error, "no such setting; tickrelay-control --help lists them all");
	if (!for_key.distance)
		return fail(error, "belongs in [%s]; move it there", home);
	if (strcasecmp(home, section) == 0)
		return fail(error, "no such setting; did you mean %s?", for_key.best);
	return fail(error, "no such setting; did you mean %s, in [%s]?", for_key.best, home);
}

static bool set_from_line(struct reading *reading, enum config_key key)
{
	struct config *config = reading->config;
	struct error *error = reading->error;
	unsigned earlier = config->lines[key];
	config->lines[key] = reading->lines.number;
	if (earlier)
		return config_fail(config, key, error, "already set on line %u; remove one of them",
				   earlier);
	const char *value = value_of(reading->line, error);
	if (!value)
		return config_fail(config, key, error, "%s", error->text);
	if (!*value)
		return config_fail(config, key, error,
				   "has no value; give one, or remove the line");
	if (!config_set(config, key, value, error))
		return false;
	if (reading->visit)
		reading->visit(reading->context, config, key, value);
	return true;
}

static bool take_setting(struct reading *reading, const char *section, const char *key)
{
	for (enum config_key i = 0; i < CONFIG_KEY_COUNT; i++)
		if (strcasecmp(section, CONFIG_TABLE[i].section) == 0 &&
		    strcasecmp(key, CONFIG_TABLE[i].key) == 0)
			return set_from_line(reading, i);
	explain_unknown(section, key, reading->error);
	return fail(reading->error, "%s:%u: %s: %s", reading->config->path, reading->lines.number,
		    key, reading->error->text);
}

static int on_setting(void *context, const char *section, const char *key, const char *cut_value)
{
	(void)cut_value;
	struct reading *reading = context;
	char padded_section[CONFIG_TEXT_BYTES], padded_key[CONFIG_TEXT_BYTES];
	snprintf(padded_section, sizeof padded_section, "%s", section);
	snprintf(padded_key, sizeof padded_key, "%s", key);
	reading->failed = !take_setting(reading, text_trim(padded_section), text_trim(padded_key));
	return true; /* so that inih reports only errors of syntax */
}

bool config_read_file(struct config *config, config_visitor *visit, void *context,
		      struct error *error)
{
	struct reading reading = {config, visit, context, .error = error};
	if (!lines_read(&reading.lines, config->path, error))
		return false;
	int bad_line = ini_parse_stream(give_line, &reading, on_setting, &reading);
	if (bad_line)
		return fail(error, "%s:%d: expected `key = value`, `[section]` or `# a comment`",
			    config->path, bad_line);
	return !reading.failed;
}
