/* The command line: the flags that every program shares, and a table for each one's own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { EXIT_USAGE = 2 };

/* Set one of `on`, `text` and `number`. What it points to is left alone if the flag is absent. */
struct flag {
	const char *name;       /* without the dashes */
	const char *value_name; /* for the help, such as "FILE" */
	const char *help;
	bool *on;
	const char **text;
	uint32_t *number;
	uint32_t min, max;
};

#define FLAG_LIST(...) ((const struct flag[]){__VA_ARGS__, {0}})

struct usage {
	const char *command;  /* "tickrelay-control", or "tickrelay room show" */
	const char *operands; /* for the help, such as "ROOM"; NULL if none is taken */
	const char *summary;  /* a sentence */
	const struct flag *flags, *more_flags; /* each NULL, or ended by one without a name */
	bool daemon;                           /* takes --check, and its help lists the settings */
};

struct arguments {
	const char *config; /* NULL unless given, as config_load() takes it */
	bool check;
	unsigned operand_count;
	char **operands;
};

/*
 * Reads argv from 1 on, and gathers the operands there; flags and operands may be mixed. Exits with
 * 0 after --help or --version, and with EXIT_USAGE after explaining a mistake.
 */
void flags_parse(struct arguments *arguments, const struct usage *usage, int argc, char **argv);
