/* tickrelay-nic: inspects, prepares and restores the host. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/text.h"
#include "nic-config/commands.h"
#include "nic-config/output.h"

enum { OWN_FLAGS_MAX = 16 };

static const struct subcommand {
	const char *name;
	command *run;
	const char *operands, *summary;
} SUBCOMMANDS[] = {
	{"list", list_ports, NULL, "Lists the network ports, and which the host is using."},
	{"init", write_settings, "[KEY=VALUE...]", "Writes settings that fit a port and a load."},
	{"plan", show_plan, NULL, "Shows what apply would change."},
	{"apply", apply_plan, NULL, "Prepares the host for the settings, now and at each boot."},
	{"doctor", examine_host, NULL, "Names each problem of the host, and its mend."},
	{"revert", revert_host, NULL, "Gives the port and the hugepages back to the kernel."},
	{"restore", restore_host, NULL, "Does again what apply last did, as after a boot."},
	{"drivers", list_drivers, NULL, "Lists the DPDK plug-in and package for each NIC driver."},
};

void invocation_parse(struct invocation *call, const struct flag *flags)
{
	bool json = false;
	const char *root = "/";
	struct flag all[OWN_FLAGS_MAX] = {0};
	size_t count = 0;
	for (; flags && flags[count].name; count++)
		all[count] = flags[count];
	all[count++] = (struct flag){"json", NULL, "Print one JSON object", .on = &json};
	all[count] = (struct flag){"root", "FOLDER", "Find /sys, /proc, /dev, /etc and /var here",
				   .text = &root};

	struct usage usage = call->usage;
	usage.flags = all;
	flags_parse(&call->arguments, &usage, call->argc, call->argv);
	host_set_root(root);
	/* An empty variable in a script must not mean the real host. */
	if (!*root || !host_has("/sys")) {
		log_error("--root: \"%s\" has no sys folder in it", root);
		exit(EXIT_USAGE);
	}
	output_choose_json(json);
	call->config_path = call->arguments.config ? text_of("%s", call->arguments.config)
						   : host_path(CONFIG_DEFAULT_PATH);
}

static void print_help(FILE *out)
{
	fputs("Usage: tickrelay-nic COMMAND [--config FILE] [--json] ...\n\n"
	      "Inspects, prepares and restores a relay's host.\n\n",
	      out);
	for (const struct subcommand *row = SUBCOMMANDS; row < SUBCOMMANDS + COUNT_OF(SUBCOMMANDS);
	     row++)
		fprintf(out, "  %-8s %-15s %s\n", row->name, row->operands ? row->operands : "",
			row->summary);
	fputs("\nEach command takes --help. `tickrelay-nic --version` prints the version.\n", out);
}

static int run(const struct subcommand *subcommand, int argc, char **argv)
{
	struct text name = text_of("tickrelay-nic %s", subcommand->name);
	struct invocation call = {
		.usage = {name.chars, subcommand->operands, subcommand->summary},
		.argc = argc,
		.argv = argv,
	};
	struct error error;
	return output_finish(subcommand->run(&call, &error) ? NULL : &error);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	const char *word = argv[1];
	if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (strcmp(word, "--version") == 0) {
		puts("tickrelay-nic " TICKRELAY_VERSION);
		return EXIT_SUCCESS;
	}
	setlocale(LC_CTYPE, "C.UTF-8");
	struct suggestion suggestion = {.typed = word};
	for (size_t i = 0; i < COUNT_OF(SUBCOMMANDS); i++) {
		if (strcmp(SUBCOMMANDS[i].name, word) == 0)
			return run(&SUBCOMMANDS[i], argc - 1, argv + 1);
		suggestion_consider(&suggestion, SUBCOMMANDS[i].name);
	}
	if (suggestion.best)
		log_error("%s: no such command; did you mean %s?", word, suggestion.best);
	else
		log_error("%s: no such command; it comes first, and --help lists them", word);
	return EXIT_USAGE;
}
