/* tickrelay: the operator's and developer's command. */
#include <limits.h>
#include <locale.h>
#include <sodium.h>

#include "cli/commands.h"
#include "common/text.h"
#include "control/base/memory.h"

static const struct subcommand {
	const char *name;
	command *run;
	const char *operands;
	unsigned min, max;
	const char *summary;
} SUBCOMMANDS[] = {
	{"room create", room_create, "ROOM PLAYER...", 2, UINT_MAX,
	 "Creates a room and prints its tickets."},
	{"room list", room_list, NULL, 0, 0, "Lists the fleet's open rooms."},
	{"room show", room_show, "ROOM", 1, 1, "Shows a room's seats and their link quality."},
	{"room ticket", room_ticket, "ROOM PLAYER", 2, 2, "Prints a ticket for a new or old seat."},
	{"room kick", room_kick, "ROOM PLAYER", 2, 2, "Puts a player out, and voids their ticket."},
	{"room pause", room_pause, "ROOM", 1, 1, "Stops a room's frames."},
	{"room resume", room_resume, "ROOM", 1, 1, "Lets a paused room go on."},
	{"room close", room_close, "ROOM", 1, 1, "Ends a match."},
	{"status", show_status, NULL, 0, 0, "Shows this node's health, and each core's traffic."},
	{"top", run_top, NULL, 0, 0, "Shows this node's traffic, drops and rooms, live."},
	{"nodes", show_nodes, NULL, 0, 0, "Shows the fleet's nodes."},
	{"drain", drain_node, "[NODE]", 0, 1,
	 "Moves a node's rooms away, and waits until it is empty."},
	{"undrain", undrain_node, "[NODE]", 0, 1, "Lets a drained node take rooms again."},
	{"bots", run_bots, NULL, 0, 0, "Has bots play, and checks what the relay gave them."},
	{"ping", ping_relays, "[HOST[:PORT]...]", 0, PING_TARGETS_MAX,
	 "Measures the round trip to relays, or to this node."},
	{"capture", capture_room, NULL, 0, 0, "Writes a room's datagrams to a pcap file."},
	{"keygen", make_key, "[FILE]", 0, 1, "Prints a fleet key, or writes it to a new file."},
	{"replay info", replay_info, "FILE", 1, 1, "Describes a replay."},
	{"replay verify", replay_verify, "FILE...", 1, UINT_MAX,
	 "Checks that replays are undamaged and complete."},
	{"replay export", replay_export, "FILE", 1, 1, "Prints a replay as JSON, a frame a line."},
};

static bool is_in_group(const struct subcommand *subcommand, const char *word)
{
	size_t size = strlen(word);
	return strncmp(subcommand->name, word, size) == 0 && subcommand->name[size] == ' ';
}

static bool is_group(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(SUBCOMMANDS); i++)
		if (is_in_group(&SUBCOMMANDS[i], word))
			return true;
	return false;
}

static void print_help(FILE *out, const char *group)
{
	fprintf(out, "Usage: tickrelay COMMAND [--config FILE] [--json] ...\n\n"
		     "Runs rooms, and inspects relays and replays.\n\n");
	for (const struct subcommand *row = SUBCOMMANDS; row < SUBCOMMANDS + COUNT_OF(SUBCOMMANDS);
	     row++)
		if (!group || is_in_group(row, group))
			fprintf(out, "  %-14s %-17s %s\n", row->name,
				row->operands ? row->operands : "", row->summary);
	fprintf(out, "\nEach command takes --help. `tickrelay --version` prints the version.\n");
}

static int run(const struct subcommand *subcommand, int argc, char **argv)
{
	static struct invocation call;
	static char name[64];

	format_into(name, sizeof name, "tickrelay %s", subcommand->name);
	call = (struct invocation){
		.usage = {name, subcommand->operands, subcommand->summary},
		.operands_min = subcommand->min,
		.operands_max = subcommand->max,
		.argc = argc,
		.argv = argv,
	};
	int status = subcommand->run(&call);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	perror("tickrelay: cannot write the output");
	return EXIT_FAILURE;
}

static int find_and_run(const char *typed, int argc, char **argv)
{
	struct suggestion suggestion = {.typed = typed};
	char shown[256];

	for (size_t i = 0; i < COUNT_OF(SUBCOMMANDS); i++) {
		if (strcmp(SUBCOMMANDS[i].name, typed) == 0)
			return run(&SUBCOMMANDS[i], argc, argv);
		suggestion_consider(&suggestion, SUBCOMMANDS[i].name);
	}
	fprintf(stderr, "tickrelay: %s: no such command; ",
		text_escape(shown, sizeof shown, typed));
	if (suggestion.best)
		fprintf(stderr, "did you mean \"%s\"?\n", suggestion.best);
	else
		fprintf(stderr, "the command comes first, and `tickrelay --help` lists them\n");
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	int words = argc > 1 && is_group(argv[1]) ? 2 : 1;
	const char *group = words == 2 ? argv[1] : NULL;
	char typed[128];

	if (argc <= words) {
		print_help(stderr, group);
		return EXIT_USAGE;
	}
	const char *word = argv[words];
	if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
		print_help(stdout, group);
		return EXIT_SUCCESS;
	}
	if (strcmp(word, "--version") == 0) {
		puts("tickrelay " TICKRELAY_VERSION);
		return EXIT_SUCCESS;
	}
	if (sodium_init() < 0)
		return EXIT_FAILURE;
	setlocale(LC_CTYPE, "C.UTF-8"); /* names are UTF-8, and tables need their widths */
	format_into(typed, sizeof typed, "%s%s%s", group ? group : "", group ? " " : "", word);
	return find_and_run(typed, argc - words, argv + words);
}
