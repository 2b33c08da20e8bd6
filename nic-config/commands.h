/* The subcommands. */
#pragma once

#include "common/flags.h"
#include "nic-config/host.h"

struct invocation {
	struct usage usage; /* without flags */
	int argc;
	char **argv;

	/* Set by invocation_parse(): */
	struct arguments arguments;
	struct text config_path;
};

/* `flags` may be NULL; --json and --root are added. Exits after --help, and after a mistake. */
void invocation_parse(struct invocation *call, const struct flag *flags);

typedef bool command(struct invocation *call, struct error *error);

command list_ports, list_drivers, write_settings, show_plan, apply_plan, restore_host, revert_host,
	examine_host;
