/* A program whose first word, or first two words, choose what it does. */
#pragma once

#include "common/flags.h"

struct invocation {
	const struct subcommand *subcommand;
	char name[64]; /* as in "tickrelay room show" */
	int argc;
	char **argv;

	/* Set by its flags: */
	struct arguments arguments;
	bool json;
};

/* Returns the exit status. */
typedef int command(struct invocation *call);

struct subcommand {
	const char *name; /* "status", or a group and a verb, as in "room show" */
	command *run;
	const char *operands;
	unsigned operands_min, operands_max;
	const char *summary;
};

struct program {
	const char *name, *summary;
	const struct subcommand *subcommands; /* ended by one without a name */
};

/* Does the work of main(), and returns the exit status. */
int subcommand_run(const struct program *program, int argc, char **argv);

/* Like flags_parse(), and also checks the count of operands. */
void subcommand_parse(struct invocation *call, const struct flag *flags,
		      const struct flag *more_flags);
