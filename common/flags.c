#include "common/flags.h"

#include <assert.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "common/config.h"
#include "common/log.h"
#include "common/text.h"

/* getopt_long() returns FIRST_FLAG plus a flag's index, which is clear of its own codes. */
enum { FLAGS_MAX = 64, FLAG_NAME_BYTES = 64, OPERAND = 1, FIRST_FLAG = 256 };

struct flag_table {
	int count;
	struct flag flags[FLAGS_MAX];
	struct option options[FLAGS_MAX + 1];
};

static void add_flags(struct flag_table *table, const struct flag *flags)
{
	for (const struct flag *flag = flags; flag && flag->name; flag++, table->count++) {
		assert(table->count < FLAGS_MAX);
		assert(!!flag->on + !!flag->text + !!flag->number == 1);
		table->flags[table->count] = *flag;
		table->options[table->count] =
			(struct option){flag->name, flag->on ? no_argument : required_argument,
					NULL, FIRST_FLAG + table->count};
	}
}

static void print_help(const struct usage *usage, const struct flag_table *table)
{
	printf("Usage: %s [OPTIONS]%s%s\n\n%s\n\nOptions:\n", usage->command,
	       usage->operands ? " " : "", usage->operands ?: "", usage->summary);
	for (const struct flag *flag = table->flags; flag < table->flags + table->count; flag++) {
		char spelling[FLAG_NAME_BYTES];
		snprintf(spelling, sizeof spelling, "--%s %s", flag->name, flag->value_name ?: "");
		printf("  %-26s %s\n", spelling, flag->help);
	}
	if (usage->daemon)
		config_print_help(stdout);
}

static bool explain_unknown(const struct flag_table *table, const char *typed, struct error *error)
{
	struct suggestion suggestion = {.typed = typed + strspn(typed, "-")};
	for (int i = 0; i < table->count; i++)
		suggestion_consider(&suggestion, table->flags[i].name);
	if (suggestion.best)
		return fail(error, "%s: no such option; did you mean --%s?", typed,
			    suggestion.best);
	return fail(error, "%s: no such option", typed);
}

/* `code` is what getopt_long() made of `word`. */
static bool take_flag(const struct flag_table *table, int code, const char *word,
		      struct error *error)
{
	char name[FLAG_NAME_BYTES];
	snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
	int index = (code < FIRST_FLAG ? optopt : code) - FIRST_FLAG;
	/* An abbreviation is refused, since a later flag could change its meaning. */
	if (index < 0 || strcmp(name + strlen("--"), table->flags[index].name) != 0)
		return explain_unknown(table, name, error);

	const struct flag *flag = &table->flags[index];
	if (flag->on) {
		*flag->on = true;
		return code != '?' || fail(error, "%s: takes no value", name);
	}
	if (code == ':' || (!strchr(word, '=') && text_starts_with(optarg, "--")))
		return fail(error, "%s: needs a value, as in %s %s", name, name, flag->value_name);
	if (flag->text) {
		*flag->text = optarg;
		return true;
	}
	return text_to_number(flag->number, optarg, flag->min, flag->max, error) ||
	       fail(error, "%s: %s", name, error->text);
}

void flags_parse(struct arguments *arguments, const struct usage *usage, int argc, char **argv)
{
	bool help = false, version = false;
	struct flag_table table = {0};
	*arguments = (struct arguments){.operands = argv + 1};
	add_flags(&table, usage->flags);
	add_flags(&table, usage->more_flags);
	add_flags(&table, FLAG_LIST({"config", "FILE",
				     "The settings file (default " CONFIG_DEFAULT_PATH ")",
				     .text = &arguments->config}));
	if (usage->daemon)
		add_flags(&table, FLAG_LIST({"check", NULL, "Check the settings, and exit",
					     .on = &arguments->check}));
	add_flags(&table, FLAG_LIST({"help", NULL, "Show this help", .on = &help},
				    {"version", NULL, "Show the version", .on = &version}));

	struct error error;
	bool valid = true;
	optind = 0; /* which starts getopt_long() afresh */
	for (int at = 1, code;
	     valid && (code = getopt_long(argc, argv, "-:h", table.options, NULL)) != -1;
	     at = optind) {
		if (code == OPERAND)
			arguments->operands[arguments->operand_count++] = optarg;
		else if (code == 'h')
			help = true;
		else
			valid = take_flag(&table, code, argv[at], &error);
	}
	while (valid && optind < argc) /* after "--" */
		arguments->operands[arguments->operand_count++] = argv[optind++];
	if (arguments->operand_count && !usage->operands)
		valid = fail(&error, "%s: not expected here", arguments->operands[0]);
	if (!valid) {
		log_error("%s (see %s --help)", error.text, usage->command);
		exit(EXIT_USAGE);
	}
	if (help)
		print_help(usage, &table);
	else if (version)
		printf("%.*s %s\n", (int)strcspn(usage->command, " "), usage->command,
		       TICKRELAY_VERSION);
	if (help || version)
		exit(EXIT_SUCCESS);
}
