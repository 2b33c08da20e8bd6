/* tickrelay-nic selftest: bots play from this host through the relay's real port and driver. */
#include <sys/utsname.h>

#include "nic-config/commands.h"
#include "nic-config/machine.h"
#include "nic-config/output.h"
#include "nic-config/record.h"
#include "protocol/numbers.h"

enum { ROOM_SIZE = 10 };

#define ASTRAY_SHARE_MAX 0.01

struct trial {
	struct setup setup;
	uint32_t players, seconds;
	json_t *before, *bots, *after; /* what `tickrelay status` and `tickrelay bots` printed */
	uint64_t checksum_errors;
};

static json_t *run_tickrelay(const struct trial *trial, const char **words, struct error *error)
{
	const char *line[16] = {"tickrelay"}, **end = line + 1;
	while (*words)
		*end++ = *words++;
	*end++ = "--json";
	*end++ = "--config";
	*end = trial->setup.config.path;
	json_t *reply = host_run_for_json(line, error);
	const char *message = json_string_value(json_object_get(reply, "message"));
	if (!message)
		return reply;
	fail(error, "tickrelay %s: %s", line[1], message);
	json_decref(reply);
	return NULL;
}

static bool play(struct trial *trial, struct error *error)
{
	const char *status[] = {"status", NULL};
	if (!(trial->before = run_tickrelay(trial, status, error)))
		return false;
	size_t cores = json_array_size(json_object_get(trial->before, "cores"));
	if (!cores)
		return fail(
			error,
			"the dataplane is not running; `tickrelay-nic apply --start` starts it");
	struct text rooms = text_of("%u", (unsigned)max(trial->players / ROOM_SIZE, cores));
	struct text players = text_of("%d", ROOM_SIZE), seconds = text_of("%u", trial->seconds);
	const char *bots[] = {"bots",        "--rooms",   rooms.chars,   "--players",
			      players.chars, "--seconds", seconds.chars, NULL};

	uint64_t errors_before = udp_checksum_errors();
	trial->bots = run_tickrelay(trial, bots, error);
	trial->checksum_errors = udp_checksum_errors() - errors_before;
	return trial->bots && (trial->after = run_tickrelay(trial, status, error));
}

static json_int_t growth(const json_t *before, const json_t *after, const char *counter)
{
	return json_integer_value(json_object_get(after, counter)) -
	       json_integer_value(json_object_get(before, counter));
}

static json_int_t total(const struct trial *trial, const char *counter)
{
	return growth(json_object_get(trial->before, "totals"),
		      json_object_get(trial->after, "totals"), counter);
}

static json_int_t dropped(const struct trial *trial, const char *reason)
{
	return growth(json_object_get(json_object_get(trial->before, "totals"), "drops"),
		      json_object_get(json_object_get(trial->after, "totals"), "drops"), reason);
}

static double astray_share(const struct trial *trial)
{
	return (double)(total(trial, "handed_off") + dropped(trial, "handoff_full")) /
	       (double)(total(trial, "rx_packets") ?: 1);
}

static unsigned count_cores_played(const struct trial *trial)
{
	const json_t *before = json_object_get(trial->before, "cores");
	const json_t *after = json_object_get(trial->after, "cores");
	unsigned count = 0;
	for (size_t i = 0; i < json_array_size(after); i++)
		count += growth(json_array_get(before, i), json_array_get(after, i), "inputs") > 0;
	return count;
}

static struct text describe_nics(const struct setup *setup)
{
	struct text nics = {""};
	for (const struct pci_port *port = setup->ports.list;
	     port < setup->ports.list + setup->own_ports; port++)
		text_append(&nics, ", ",
			    text_of("%s (%s) on NUMA node %d", port->ids.chars,
				    port->kernel_driver.chars, port->numa_node)
				    .chars);
	return nics;
}

static json_t *describe_choice(const json_t *port, const char *what)
{
	const json_t *reason = json_object_get(port, text_of("%s_reason", what).chars);
	return json_sprintf("%s: %s", json_string_value(json_object_get(port, what)) ?: "unknown",
			    json_string_value(reason) ?: "");
}

/* It names no address, host or room, so that it can be pasted anywhere. */
static void report(const struct trial *trial)
{
	static const struct column FACTS[] = {
		{"tickrelay", "version"},
		{"Kernel", "kernel"},
		{"NIC", "nic"},
		{"Driver", "driver"},
		{"Link, Mbit/s", "link_mbps"},
		{"Steering", "steering"},
		{"Fan-out", "fan_out"},
		{"Checksums", "checksums"},
		{"Bots", "bots"},
		{"Cores that played", "cores_played"},
		{"Packets sent", "packets_sent"},
		{"Of those, chains", "chains_sent"},
		{"Datagrams that bots got", "datagrams_received"},
		{"Bad checksums at the host", "checksum_errors"},
		{"Packets astray, %", "astray_percent"},
		{"A player-tick, ns", "player_tick_ns"},
		{0},
	};
	const json_t *port = json_object_get(trial->after, "port");
	struct utsname system;
	uname(&system);
	json_t *facts = json_pack(
		"{sO* so so sO* sO* so so so sO* si sI sI sO* sI sf sI}", "version",
		json_object_get(trial->after, "version"), "kernel",
		json_sprintf("%s %s", system.release, system.machine), "nic",
		output_text(describe_nics(&trial->setup).chars), "driver",
		json_object_get(port, "driver"), "link_mbps", json_object_get(port, "link_mbps"),
		"steering", describe_choice(port, "steering"), "fan_out",
		describe_choice(port, "fan_out"), "checksums", describe_choice(port, "checksums"),
		"bots", json_object_get(trial->bots, "players"), "cores_played",
		count_cores_played(trial), "packets_sent", total(trial, "tx_packets"),
		"chains_sent", total(trial, "tx_zero_copy"), "datagrams_received",
		json_object_get(trial->bots, "datagrams_received"), "checksum_errors",
		(json_int_t)trial->checksum_errors, "astray_percent", 100 * astray_share(trial),
		"player_tick_ns", 1000 * total(trial, "busy_us") / (total(trial, "inputs") ?: 1));
	output_facts("report", FACTS, facts);
}

static void judge(const struct trial *trial, struct diagnostics *diagnostics)
{
	const char *problem = json_string_value(json_object_get(trial->bots, "problem"));
	if (problem)
		diagnostics_add(diagnostics, SEVERITY_ERROR, "bots_failed", text_of("%s", problem),
				text_of("see that this host can ping the relay; if it can, try "
					"copy_below = 1200, which sends no chains"));
	if (trial->checksum_errors || dropped(trial, "tx_refused"))
		diagnostics_add(diagnostics, SEVERITY_ERROR, "bad_packets",
				text_of("packets were refused by the driver, or had bad checksums"),
				text_of("set checksum_offload = no, and report this"));
	if (count_cores_played(trial) < json_array_size(json_object_get(trial->after, "cores")))
		diagnostics_add(
			diagnostics, SEVERITY_ERROR, "core_untested",
			text_of("some cores got no input"),
			text_of("open each core's UDP port; in a fleet, other nodes take some "
				"of the rooms, so raise --players"));
	if (astray_share(trial) > ASTRAY_SHARE_MAX)
		diagnostics_add(
			diagnostics, SEVERITY_WARNING, "packets_astray",
			text_of("the NIC does not put each port's packets on their own core"),
			text_of("none is needed, but passing them on costs time"));
}

static bool run_trial(struct trial *trial, const char *path, struct error *error)
{
	static struct changes recorded;
	static struct diagnostics diagnostics;
	if (!config_load(&trial->setup.config, path, CONFIG_FOR_CLI, error) ||
	    !record_load(&recorded, error) ||
	    !setup_find_ports(&trial->setup, &recorded, false, error) || !play(trial, error))
		return false;
	report(trial);
	judge(trial, &diagnostics);
	output_diagnostics(&diagnostics);
	if (diagnostics.errors)
		return fail(error, "the relay failed the test");
	output_line("The relay passed the test.");
	return true;
}

int test_relay(struct invocation *call)
{
	static struct trial trial = {.players = 500, .seconds = 20};
	struct error error;
	struct text path = command_parse(
		call, FLAG_LIST({"players", "N", "Bots, and at least 10 a core (default 500)",
				 .number = &trial.players, ROOM_SIZE, 100000},
				{"seconds", "N", "Length of play (default 20)",
				 .number = &trial.seconds, 1, 3600}));
	bool passed = run_trial(&trial, path.chars, &error);
	json_decref(trial.before);
	json_decref(trial.bots);
	json_decref(trial.after);
	return output_finish(passed, &error);
}
