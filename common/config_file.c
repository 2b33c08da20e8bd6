/* The settings file's syntax. inih splits each line; quotes and trailing comments are ours. */
#include <ini.h>
#include <string.h>

#include "common/config_table.h"
#include "common/lines.h"
#include "common/text.h"

struct config_parser {
	struct config *config;
	config_visitor *visit;
	void *context;
	struct error *error;
	bool failed;
	const char *line;
	struct lines lines;
};

static bool is_blank_or_comment(char *text)
{
	return strchr("#;", *text_skip_space(text));
}

/* Lines reach inih trimmed, so it takes no indented one for a continuation. */
static char *next_line(char *buffer, int size, void *context)
{
	struct config_parser *parser = context;
	char *line = lines_next(&parser->lines);
	if (!(parser->line = line))
		return NULL;
	/* inih would ignore a setting that follows a section's name. */
	char *bracket = *line == '[' ? strchr(line, ']') : NULL;
	if (bracket && !is_blank_or_comment(bracket + 1)) {
		fail(parser->error,
		     "%s:%u: text follows the section's name; give it a line of its own",
		     parser->config->path, parser->lines.number);
		parser->failed = true;
		return NULL;
	}
	snprintf(buffer, (size_t)size, "%s\n", line);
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
	if (!is_blank_or_comment(end + 1)) {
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
			return fail(error, "holds a non-breaking or invisible space; type it "
					   "again, or quote it");
		if (space && text_starts_with(at + 1, "//"))
			return fail(error, "// starts no comment; use #");
	}
	return true;
}

/* A comment needs white space before it, since passwords and paths may hold # and ;. */
static char *plain_value(char *value, const char *line, struct error *error)
{
	if (*value == '"' || *value == '\'')
		return unquote(value, error);
	char *end =
		value +
		(*value && !text_space_bytes(strpbrk(line, "=:") + 1) ? strspn(value, "#;") : 0);
	while (!is_blank_or_comment(end)) { /* a word at a time */
		end = text_skip_space(end);
		while (*end && !text_space_bytes(end))
			end++;
	}
	*end = '\0';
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

static bool set_value(struct config_parser *parser, enum config_key key, char *written)
{
	struct config *config = parser->config;
	struct error *error = parser->error;
	unsigned earlier = config->lines[key];
	config->lines[key] = parser->lines.number;
	if (earlier)
		return config_fail(config, key, error, "already set on line %u; remove one of them",
				   earlier);
	const char *value = plain_value(written, parser->line, error);
	if (!value)
		return config_fail(config, key, error, "%s", error->text);
	if (!*value)
		return config_fail(config, key, error,
				   "has no value; give one, or remove the line");
	if (!config_set(config, key, value, error))
		return false;
	if (parser->visit)
		parser->visit(parser->context, config, key, value);
	return true;
}

static bool take_setting(struct config_parser *parser, const char *section, const char *key,
			 char *value)
{
	for (enum config_key i = 0; i < CONFIG_KEY_COUNT; i++)
		if (strcasecmp(section, CONFIG_TABLE[i].section) == 0 &&
		    strcasecmp(key, CONFIG_TABLE[i].key) == 0)
			return set_value(parser, i, value);
	explain_unknown(section, key, parser->error);
	return fail(parser->error, "%s:%u: %s: %s", parser->config->path, parser->lines.number, key,
		    parser->error->text);
}

/* inih trims only ASCII's white space. */
static int on_setting(void *context, const char *section, const char *key, const char *value)
{
	struct config_parser *parser = context;
	char *section_copy = strdupa(section), *key_copy = strdupa(key),
	     *value_copy = strdupa(value);
	parser->failed = !take_setting(parser, text_trim(section_copy), text_trim(key_copy),
				       text_trim(value_copy));
	return !parser->failed;
}

bool config_read_file(struct config *config, config_visitor *visit, void *context,
		      struct error *error)
{
	struct config_parser parser = {config, visit, context, .error = error};
	if (!lines_read(&parser.lines, config->path, error))
		return false;
	/* Debian's inih takes its options at run time. */
	ini_max_line = sizeof parser.lines.text + sizeof "\n";
	ini_allow_inline_comments = false; /* it would cut a quoted value short */
	ini_stop_on_first_error = true;
	int bad_line = ini_parse_stream(next_line, &parser, on_setting, &parser);
	if (bad_line && !parser.failed)
		return fail(error, "%s:%d: expected `key = value`, `[section]` or `# a comment`",
			    config->path, bad_line);
	return !parser.failed;
}
