/* The subcommands. */
#pragma once

#include "common/subcommands.h"
#include "nic-config/host.h"

/*
 * `flags` may be NULL; --json and --root are added. Exits after --help, and after a mistake.
 * Returns the path of the settings file.
 */
struct text command_parse(struct invocation *call, const struct flag *flags);

command list_ports, list_drivers, write_settings, show_plan, apply_plan, restore_host, revert_host,
	examine_host, test_relay;
