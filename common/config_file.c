/* The file's syntax: sections and keys by inih, and values with their quotes and comments. */
#include <ctype.h>
#include <ini.h>
#include <string.h>

#include "common/config_table.h"
#include "common/lines.h"
#include "common/text.h"

struct reading {
	struct config *config;
	struct error *error;
	bool failed;
	char *line;
	struct lines lines;
};

static bool starts_comment(char c)
{
	return c == '#' || c == ';';
}

/* inih gets the start of a line, which has the key. Its buffer is too small for a long value. */
static char *give_line(char *buffer, int size, void *context)
{
	struct reading *reading = context;
	reading->line = reading->failed ? NULL : lines_next(&reading->lines);
	if (!reading->line)
		return NULL;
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
	const char *rest = text_trim(end + 1);
	if (*rest && !starts_comment(*rest)) {
		fail(error, "text follows the closing quote; move it inside, or start it with #");
		return NULL;
	}
	return value + 1;
}

/* A comment needs white space before it, since passwords and paths may hold # and ;. */
static char *value_of(char *line, struct error *error)
{
	char *value = line + strcspn(line, "=:") + 1;
	char *start = value + strspn(value, " \t");
	if (*start == '"' || *start == '\'')
		return unquote(start, error);
	for (char *at = value; *at; at++)
		if (starts_comment(*at) && isspace((unsigned char)at[-1])) {
			*at = '\0';
			break;
		}
	return text_trim(value);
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
	return config_set(config, key, value, error);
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
	char padded[CONFIG_TEXT_BYTES];
	snprintf(padded, sizeof padded, "%s", section);
	reading->failed = !take_setting(reading, text_trim(padded), key);
	return true; /* so that inih reports only errors of syntax */
}

bool config_read_file(struct config *config, struct error *error)
{
	struct reading reading = {.config = config, .error = error};
	if (!lines_read(&reading.lines, config->path, error))
		return false;
	int bad_line = ini_parse_stream(give_line, &reading, on_setting, &reading);
	if (bad_line)
		return fail(error, "%s:%d: expected `key = value`, `[section]` or `# a comment`",
			    config->path, bad_line);
	return !reading.failed;
}
