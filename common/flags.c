#include "common/flags.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/config.h"
#include "common/log.h"
#include "common/text.h"

enum { FLAGS_MAX = 64, FLAG_NAME_BYTES = 64 };

struct parser {
	const struct usage *usage;
	struct arguments *arguments;
	char **next, **end;
	bool help, version;
	unsigned flag_count;
	struct flag flags[FLAGS_MAX];
};

static void add_flag(struct parser *parser, struct flag flag)
{
	assert(parser->flag_count < FLAGS_MAX);
	parser->flags[parser->flag_count++] = flag;
}

static void add_shared_flags(struct parser *parser)
{
	add_flag(parser, (struct flag){"config", "FILE",
				       "The settings file (default " CONFIG_DEFAULT_PATH ")",
				       .text = &parser->arguments->config});
	if (parser->usage->daemon)
		add_flag(parser, (struct flag){"check", NULL, "Check the settings, and exit",
					       .on = &parser->arguments->check});
	add_flag(parser, (struct flag){"help", NULL, "Show this help", .on = &parser->help});
	add_flag(parser,
		 (struct flag){"version", NULL, "Show the version", .on = &parser->version});
}

static void print_help(const struct parser *parser)
{
	const struct usage *usage = parser->usage;
	printf("Usage: %s [OPTIONS]%s%s\n\n%s\n\nOptions:\n", usage->command,
	       usage->operands ? " " : "", usage->operands ? usage->operands : "", usage->summary);
	for (unsigned i = 0; i < parser->flag_count; i++) {
		const struct flag *flag = &parser->flags[i];
		char spelling[FLAG_NAME_BYTES];
		snprintf(spelling, sizeof spelling, "--%s %s", flag->name,
			 flag->value_name ? flag->value_name : "");
		printf("  %-26s %s\n", spelling, flag->help);
	}
	if (usage->daemon)
		config_print_help(stdout);
}

static const struct flag *find_flag(const struct parser *parser, const char *typed,
				    struct error *error)
{
	struct suggestion suggestion = {.typed = typed + strspn(typed, "-")};
	for (unsigned i = 0; i < parser->flag_count; i++) {
		if (strncmp(typed, "--", 2) == 0 && strcmp(typed + 2, parser->flags[i].name) == 0)
			return &parser->flags[i];
		suggestion_consider(&suggestion, parser->flags[i].name);
	}
	if (suggestion.best)
		fail(error, "%s: no such option; did you mean --%s?", typed, suggestion.best);
	else
		fail(error, "%s: no such option", typed);
	return NULL;
}

/* Takes "--name", "--name=value" or "--name value". */
static bool take_flag(struct parser *parser, const char *word, struct error *error)
{
	char name[FLAG_NAME_BYTES];
	size_t length = strcspn(word, "=");
	snprintf(name, sizeof name, "%.*s", (int)length, word);
	const char *value = word[length] ? word + length + 1 : NULL;

	const struct flag *flag = find_flag(parser, strcmp(name, "-h") ? name : "--help", error);
	if (!flag)
		return false;
	if (flag->on) {
		*flag->on = true;
		return !value || fail(error, "%s: takes no value", name);
	}
	if (!value && parser->next < parser->end && strncmp(*parser->next, "--", 2) != 0)
		value = *parser->next++;
	if (!value)
		return fail(error, "%s: needs a value, as in %s %s", name, name, flag->value_name);
	if (flag->text) {
		*flag->text = value;
		return true;
	}
	return text_to_number(flag->number, value, flag->min, flag->max, error) ||
	       fail(error, "%s: %s", name, error->text);
}

static bool take_operand(struct parser *parser, const char *word, struct error *error)
{
	struct arguments *arguments = parser->arguments;
	if (!parser->usage->operands)
		return fail(error, "%s: not expected here", word);
	arguments->operands[arguments->operand_count++] = parser->next[-1];
	return true;
}

static bool take_words(struct parser *parser, struct error *error)
{
	bool flags_ended = false;
	while (parser->next < parser->end) {
		const char *word = *parser->next++;
		bool is_flag = !flags_ended && word[0] == '-' && word[1];
		if (is_flag && strcmp(word, "--") == 0)
			flags_ended = true;
		else if (!(is_flag ? take_flag : take_operand)(parser, word, error))
			return false;
	}
	return true;
}

void flags_parse(struct arguments *arguments, const struct usage *usage, int argc, char **argv)
{
	*arguments = (struct arguments){.operands = argv + 1};
	struct parser parser = {usage, arguments, .next = argv + 1, .end = argv + argc};
	for (const struct flag *flag = usage->flags; flag && flag->name; flag++)
		add_flag(&parser, *flag);
	add_shared_flags(&parser);

	struct error error;
	if (!take_words(&parser, &error)) {
		log_error("%s (see %s --help)", error.text, usage->command);
		exit(EXIT_USAGE);
	}
	if (parser.help)
		print_help(&parser);
	else if (parser.version)
		printf("%.*s %s\n", (int)strcspn(usage->command, " "), usage->command,
		       TICKRELAY_VERSION);
	if (parser.help || parser.version)
		exit(EXIT_SUCCESS);
}
