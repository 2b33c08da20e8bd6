#include "common/subcommands.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/log.h"
#include "common/text.h"

void subcommand_parse(struct invocation *call, const struct flag *flags,
		      const struct flag *more_flags)
{
	const struct subcommand *row = call->subcommand;
	struct usage usage = {call->name, row->operands, row->summary, flags, more_flags, false};
	flags_parse(&call->arguments, &usage, call->argc, call->argv);

	unsigned count = call->arguments.operand_count;
	if (count < row->operands_min || count > row->operands_max) {
		fprintf(stderr, "%s: too %s arguments; give %s\n", call->name,
			count < row->operands_min ? "few" : "many", row->operands);
		exit(EXIT_USAGE);
	}
}

static bool is_in_group(const struct subcommand *row, const char *group)
{
	return text_starts_with(row->name, group) && row->name[strlen(group)] == ' ';
}

static void print_help(FILE *out, const struct program *program, const char *group)
{
	int name_width = 0, operands_width = 0;
	for (const struct subcommand *row = program->subcommands; row->name; row++) {
		name_width = MAX(name_width, (int)strlen(row->name));
		operands_width = MAX(operands_width, (int)strlen(row->operands ?: ""));
	}
	fprintf(out, "Usage: %s COMMAND [--config FILE] [--json] ...\n\n%s\n\n", program->name,
		program->summary);
	for (const struct subcommand *row = program->subcommands; row->name; row++)
		if (!group || is_in_group(row, group))
			fprintf(out, "  %-*s  %-*s  %s\n", name_width, row->name, operands_width,
				row->operands ?: "", row->summary);
	fprintf(out, "\nEach command takes --help. `%s --version` prints the version.\n",
		program->name);
}

static int find_and_run(const struct program *program, const char *typed, int argc, char **argv)
{
	struct suggestion suggestion = {.typed = typed};
	for (const struct subcommand *row = program->subcommands; row->name; row++) {
		if (strcmp(row->name, typed) == 0) {
			struct invocation call = {row, .argc = argc, .argv = argv};
			snprintf(call.name, sizeof call.name, "%s %s", program->name, row->name);
			return row->run(&call);
		}
		suggestion_consider(&suggestion, row->name);
	}
	if (suggestion.best)
		log_error("%s: no such command; did you mean \"%s\"?", typed, suggestion.best);
	else
		log_error(
			"%s: no such command; the command comes first, and `%s --help` lists them",
			typed, program->name);
	return EXIT_USAGE;
}

int subcommand_run(const struct program *program, int argc, char **argv)
{
	const char *group = NULL;
	for (const struct subcommand *row = program->subcommands; argc > 1 && row->name; row++)
		if (is_in_group(row, argv[1]))
			group = argv[1];
	int words = group ? 2 : 1;
	if (argc <= words) {
		print_help(stderr, program, group);
		return EXIT_USAGE;
	}
	const char *word = argv[words];
	if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
		print_help(stdout, program, group);
		return EXIT_SUCCESS;
	}
	if (strcmp(word, "--version") == 0) {
		printf("%s %s\n", program->name, TICKRELAY_VERSION);
		return EXIT_SUCCESS;
	}

	char typed[128];
	snprintf(typed, sizeof typed, "%s%s%s", group ?: "", group ? " " : "", word);
	setlocale(LC_CTYPE, "C.UTF-8"); /* names are UTF-8, and tables need their widths */
	int status = find_and_run(program, typed, argc - words, argv + words);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	log_error("cannot write the output: %s", strerror(errno));
	return EXIT_FAILURE;
}
