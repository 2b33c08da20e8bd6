/* tickrelay-nic init */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/config_table.h"
#include "nic-config/commands.h"
#include "nic-config/device_choice.h"
#include "nic-config/draft.h"
#include "nic-config/machine.h"
#include "nic-config/output.h"
#include "nic-config/sizing.h"
#include "protocol/room_settings.h"

struct init_options {
	const char *port, *address, *gateway;
	struct load load;
	bool force;
};

/* Returns the path of the settings file. */
static struct text parse(struct invocation *call, struct init_options *options)
{
	struct room_settings room = room_settings_default();
	struct load *load = &options->load;
	*options = (struct init_options){
		.load = {1000, 10, room.tick_hz, room.history_kb, room.snapshot_kb}};
	const struct flag flags[] = {
		{"port", "PORT", "An interface or PCI address, two for a bond (A,B), or socket",
		 .text = &options->port},
		{"address", "IP/PREFIX", "The relay's own address", .text = &options->address},
		{"gateway", "IP", "The router, for players on other networks",
		 .text = &options->gateway},
		{"players", "N", "Players at one time (default 1000)", .number = &load->players, 1,
		 CONNECTIONS_MAX},
		{"room-size", "N", "Players in a room (default 10)", .number = &load->room_size, 1,
		 PLAYERS_MAX},
		{"tick-hz", "N", "The rooms' tick_hz", .number = &load->tick_hz, 1, 240},
		{"history-kb", "N", "The rooms' history_kb", .number = &load->history_kb, 32,
		 1 << 20},
		{"snapshot-kb", "N", "The rooms' snapshot_kb", .number = &load->snapshot_kb, 0,
		 SNAPSHOT_BYTES_MAX / 1024},
		{"force", NULL, "Replace the file, and keep the old one as FILE.old",
		 .on = &options->force},
		{0},
	};
	return command_parse(call, flags);
}

static struct diagnostics diagnostics;

static bool set_device(struct draft *draft, const char *name, struct error *error)
{
	static const char BOND[] = "bond:";
	struct text device, first, second;
	const char *comma = strchr(name, ',');
	if (!comma)
		return choose_device(&device, name, &diagnostics, error) &&
		       draft_set(draft, CONFIG_dataplane_device, device.chars, error);
	name += strncmp(name, BOND, strlen(BOND)) == 0 ? strlen(BOND) : 0;
	return name_device(&first, text_of("%.*s", (int)(comma - name), name).chars, error) &&
	       name_device(&second, comma + 1, error) &&
	       draft_set(draft, CONFIG_dataplane_device,
			 text_of("%s%s,%s", BOND, first.chars, second.chars).chars, error);
}

static bool take_options(struct draft *draft, const struct init_options *options,
			 const struct arguments *arguments, struct error *error)
{
	if (!options->port || !options->address)
		return fail(error, "--port and --address are needed, as in --port ens2 --address "
				   "203.0.113.10/24; `tickrelay-nic list` shows the ports");
	enum config_key address = strchr(options->address, ':') ? CONFIG_dataplane_address6
								: CONFIG_dataplane_address;
	if (!set_device(draft, options->port, error) ||
	    !draft_set(draft, address, options->address, error))
		return false;
	if (draft->config->dataplane.device.kind != DEVICE_SOCKET && !strchr(options->address, '/'))
		return fail(error, "--address: has no prefix; write it as in 203.0.113.10/24");
	/* Sockets follow the kernel's routes. */
	if (options->gateway && draft->config->dataplane.device.kind != DEVICE_SOCKET &&
	    !draft_set(draft,
		       strchr(options->gateway, ':') ? CONFIG_dataplane_gateway6
						     : CONFIG_dataplane_gateway,
		       options->gateway, error))
		return false;
	for (unsigned i = 0; i < arguments->operand_count; i++)
		if (!draft_assign(draft, arguments->operands[i], error))
			return false;
	return true;
}

static bool choose_cores(struct draft *draft, const struct setup *setup, const struct load *load,
			 struct error *error)
{
	if (setup->config.dataplane.cores.count)
		return true;
	uint64_t needed = sizing_cores(load);
	int node = setup_numa_node(setup);
	struct core_list cores = cores_choose((unsigned)needed, node);
	if (cores.count < needed)
		return fail(error,
			    "this machine is too small: %u players at %u Hz need %" PRIu64
			    " poll %s, and it has %u to spare%s; lower --players, or name the "
			    "cores yourself, as in cores=0-1 idle_sleep=yes",
			    load->players, load->tick_hz, needed, needed == 1 ? "core" : "cores",
			    cores.count, node < 0 ? "" : " on the port's NUMA node");
	return draft_set(draft, CONFIG_dataplane_cores, cores_format(&cores).chars, error);
}

static uint32_t narrow(uint64_t number)
{
	return number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
}

/* Limits that the operator gave stay as they are. */
static uint64_t memory_for(const struct config *given, const struct load *load)
{
	struct limits limits = sizing_limits(load, given->dataplane.cores.count);
	struct config config = *given;
	if (!config.lines[CONFIG_dataplane_max_rooms])
		config.dataplane.max_rooms = narrow(limits.max_rooms);
	if (!config.lines[CONFIG_dataplane_max_players])
		config.dataplane.max_players = narrow(limits.max_players);
	if (!config.lines[CONFIG_dataplane_history_mb])
		config.dataplane.history_mb = narrow(limits.history_mb);
	return sizing_dpdk_mb(&config) + sizing_engines_mb(&config);
}

static uint32_t players_that_fit(const struct config *config, struct load load, uint64_t usable_mb)
{
	uint32_t fit = 0, too_many = load.players;
	while (too_many - fit > 1) {
		load.players = fit + (too_many - fit) / 2;
		*(memory_for(config, &load) <= usable_mb ? &fit : &too_many) = load.players;
	}
	return fit;
}

static bool set_limit(struct draft *draft, enum config_key key, uint64_t value, struct error *error)
{
	return draft->config->lines[key] ||
	       draft_set(draft, key, text_of("%" PRIu64, value).chars, error);
}

static bool refuse_load(const struct config *config, const struct load *load, uint64_t needed_mb,
			uint64_t usable_mb, struct error *error)
{
	uint32_t fit = players_that_fit(config, *load, usable_mb);
	if (!fit)
		return fail(error,
			    "this machine is too small for any load: it can spare only %" PRIu64
			    " MB",
			    usable_mb);
	return fail(error,
		    "this machine is too small: %u players need %" PRIu64
		    " MB, and it can spare %" PRIu64 " of its %" PRIu64
		    "; use --players %u or fewer",
		    load->players, needed_mb, usable_mb, memory_total_mb(-1), fit);
}

static bool choose_limits(struct draft *draft, const struct load *load, struct error *error)
{
	const struct config *config = draft->config;
	uint64_t needed = memory_for(config, load), usable = memory_usable_mb();
	if (needed > usable)
		return refuse_load(config, load, needed, usable, error);
	struct limits limits = sizing_limits(load, config->dataplane.cores.count);
	return set_limit(draft, CONFIG_dataplane_max_rooms, limits.max_rooms, error) &&
	       set_limit(draft, CONFIG_dataplane_max_players, limits.max_players, error) &&
	       set_limit(draft, CONFIG_dataplane_history_mb, limits.history_mb, error);
}

/* What only the host must fix is told, and left for `apply` to insist on. */
static bool check_setup(const struct setup *setup, struct error *error)
{
	check_ports(setup, &diagnostics);
	check_machine(setup, &diagnostics);
	output_diagnostics(&diagnostics);
	for (const struct diagnostic *diagnostic = diagnostics.list;
	     diagnostic < diagnostics.list + diagnostics.count; diagnostic++)
		if (strstr(diagnostic->code, "_in_use") ||
		    strcmp(diagnostic->code, "core_missing") == 0)
			return fail(error, "%s; nothing was written", diagnostic->problem.chars);
	return true;
}

static bool keep_old_file(const char *path, struct error *error)
{
	struct text old = text_of("%s.old", path);
	if (access(path, F_OK))
		return true;
	unlink(old.chars);
	return link(path, old.chars) == 0 ||
	       fail(error, "cannot keep the old file as %s: %s", old.chars, strerror(errno));
}

static void report(const struct draft *draft, const struct load *load)
{
	static const struct column COLUMNS[] = {
		{"WROTE", "file"},
		{"DEVICE", "device"},
		{"CORES", "cores"},
		{"ROOMS", "max_rooms"},
		{"SEATS", "max_players"},
		{"MEMORY MB", "memory_mb"},
		{"PACKET MEMORY MB", "packet_memory_mb"},
		{"DISK MB AN HOUR", "disk_mb_per_hour"},
		{0},
	};
	const struct config *config = draft->config;
	output_table("written", COLUMNS,
		     json_pack("[{so ss ss si si sI sI sI}]", "file", output_text(config->path),
			       "device", draft->values[CONFIG_dataplane_device].chars, "cores",
			       draft->values[CONFIG_dataplane_cores].chars, "max_rooms",
			       config->dataplane.max_rooms, "max_players",
			       config->dataplane.max_players, "memory_mb",
			       (json_int_t)sizing_engines_mb(config), "packet_memory_mb",
			       (json_int_t)sizing_dpdk_mb(config), "disk_mb_per_hour",
			       (json_int_t)sizing_disk_mb_per_hour(load)));
	output_line("Next: tickrelay-nic apply --start");
}

int write_settings(struct invocation *call)
{
	static struct setup setup = {.user = SERVICE_USER};
	static struct draft draft = {.config = &setup.config};
	static const struct changes NO_CHANGES;
	struct init_options options;
	struct error error;
	struct text path = parse(call, &options);

	const struct load *load = &options.load;
	struct text heading = text_of("Sized for %u players in rooms of %u, at %u Hz.",
				      load->players, load->room_size, load->tick_hz);
	if (!options.force && access(path.chars, F_OK) == 0)
		return output_finish(
			fail(&error, "%s exists; edit it, or replace it with --force", path.chars),
			&error);
	config_init(&setup.config, path.chars);
	bool written = take_options(&draft, &options, &call->arguments, &error) &&
		       setup_find_ports(&setup, &NO_CHANGES, false, &error) &&
		       choose_cores(&draft, &setup, load, &error) &&
		       choose_limits(&draft, load, &error) && check_setup(&setup, &error) &&
		       keep_old_file(path.chars, &error) &&
		       draft_save(&draft, heading.chars, &error);
	if (written)
		report(&draft, load);
	return output_finish(written, &error);
}
