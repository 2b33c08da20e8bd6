/* tickrelay-nic: inspects, prepares and restores the host. */
#include <limits.h>
#include <stdlib.h>

#include "common/log.h"
#include "nic-config/commands.h"
#include "nic-config/output.h"

static const struct subcommand SUBCOMMANDS[] = {
	{"list", list_ports, NULL, 0, 0, "Lists the network ports, and which the host is using."},
	{"init", write_settings, "[KEY=VALUE...]", 0, UINT_MAX,
	 "Writes settings that fit a port and a load."},
	{"plan", show_plan, NULL, 0, 0, "Shows what apply would change."},
	{"apply", apply_plan, NULL, 0, 0,
	 "Prepares the host for the settings, now and at each boot."},
	{"doctor", examine_host, NULL, 0, 0, "Names each problem of the host, and its fix."},
	{"selftest", test_relay, NULL, 0, 0,
	 "Plays through the running relay's port, and reports on its driver."},
	{"revert", revert_host, NULL, 0, 0, "Gives the port and the hugepages back to the kernel."},
	{"restore", restore_host, NULL, 0, 0, "Does again what apply last did, as after a boot."},
	{"drivers", list_drivers, NULL, 0, 0,
	 "Lists the DPDK plug-in and package for each NIC driver."},
	{0},
};

struct text command_parse(struct invocation *call, const struct flag *flags)
{
	const char *root = "/";
	subcommand_parse(call, flags,
			 FLAG_LIST({"json", NULL, "Print one JSON object", .on = &call->json},
				   {"root", "FOLDER", "Find /sys, /proc, /dev, /etc and /var here",
				    .text = &root}));
	host_set_root(root);
	/* An empty variable in a script must not mean the real host. */
	if (!*root || !host_has("/sys")) {
		log_error("--root: \"%s\" has no sys folder in it", root);
		exit(EXIT_USAGE);
	}
	if (call->json)
		output_use_json();
	return call->arguments.config ? text_of("%s", call->arguments.config)
				      : host_path(CONFIG_DEFAULT_PATH);
}

int main(int argc, char **argv)
{
	static const struct program PROGRAM = {
		"tickrelay-nic", "Inspects, prepares and restores a relay's host.", SUBCOMMANDS};
	return subcommand_run(&PROGRAM, argc, argv);
}
