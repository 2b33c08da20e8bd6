#include <inttypes.h>
#include <pwd.h>
#include <string.h>

#include "nic-config/checks.h"
#include "nic-config/machine.h"
#include "nic-config/sizing.h"

static void check_placement(const struct setup *setup, struct diagnostics *diagnostics)
{
	const struct core_list *cores = &setup->config.dataplane.cores;
	struct text online = host_read(CPUS "/online");
	int node = setup->ports.count ? setup->ports.list[0].numa_node : -1;
	struct core_list missing = {0}, remote = {0}, paired = {0};
	for (unsigned i = 0; i < cores->count; i++) {
		uint16_t core = cores->cpus[i];
		if (!list_has_core(online.chars, core))
			missing.cpus[missing.count++] = core;
		else if (node >= 0 && core_numa_node(core) != node)
			remote.cpus[remote.count++] = core;
		for (unsigned j = 0; j < cores->count; j++)
			if (j != i && cores_are_siblings(core, cores->cpus[j])) {
				paired.cpus[paired.count++] = core;
				break;
			}
	}
	struct core_list better = cores_choose(cores->count, node);
	struct text fix = better.count == cores->count
				  ? text_of("set cores = %s", cores_format(&better).chars)
				  : text_of("name fewer cores");
	if (missing.count)
		diagnostics_add(diagnostics, SEVERITY_ERROR, "core_missing",
				text_of("core %u does not exist (this machine has %s)",
					missing.cpus[0], online.chars),
				fix);
	if (remote.count)
		diagnostics_add(diagnostics, SEVERITY_WARNING, "cores_remote",
				text_of("cores %s are not on the port's NUMA node, %d",
					cores_format(&remote).chars, node),
				fix);
	if (setup->own_ports > 1 && setup->ports.list[1].numa_node != node)
		diagnostics_add(
			diagnostics, SEVERITY_WARNING, "ports_apart",
			text_of("the bond's ports are on NUMA nodes %d and %d, so the second's "
				"packets cross between them",
				node, setup->ports.list[1].numa_node),
			text_of("bond two ports of one node"));
	if (paired.count)
		diagnostics_add(diagnostics, SEVERITY_WARNING, "cores_paired",
				text_of("cores %s are threads of the same physical cores",
					cores_format(&paired).chars),
				fix);
}

static unsigned count_listed(const char *list, const struct core_list *cores)
{
	unsigned count = 0;
	for (unsigned i = 0; i < cores->count; i++)
		count += list_has_core(list, cores->cpus[i]);
	return count;
}

static bool keeps_interrupts_off(const struct core_list *cores)
{
	static const char OPTION[] = "irqaffinity=";
	struct text command_line = host_read("/proc/cmdline");
	const char *option = strstr(command_line.chars, OPTION);
	return option && !count_listed(option + strlen(OPTION), cores);
}

static void check_isolation(const struct core_list *cores, struct diagnostics *diagnostics)
{
	struct text polling = cores_format(cores), others = cores_left_to_host(cores);
	struct text options = {""};
	if (count_listed(host_read(CPUS "/isolated").chars, cores) < cores->count)
		text_append(&options, " ", text_of("isolcpus=%s", polling.chars).chars);
	if (count_listed(host_read(CPUS "/nohz_full").chars, cores) < cores->count)
		text_append(&options, " ", text_of("nohz_full=%s", polling.chars).chars);
	if (!keeps_interrupts_off(cores))
		text_append(&options, " ", text_of("irqaffinity=%s", others.chars).chars);

	if (!*others.chars)
		diagnostics_add(
			diagnostics, SEVERITY_WARNING, "no_core_left",
			text_of("every core polls, which leaves none for control and the host"),
			text_of("name fewer cores, or set idle_sleep = yes"));
	else if (*options.chars)
		diagnostics_add(
			diagnostics, SEVERITY_WARNING, "cores_not_isolated",
			text_of("the kernel runs other work on cores %s, which makes ticks late",
				polling.chars),
			text_of("add %s to GRUB_CMDLINE_LINUX in /etc/default/grub; "
				"update-grub; reboot",
				options.chars));
}

static void check_memory(const struct setup *setup, struct diagnostics *diagnostics)
{
	const struct config *config = &setup->config;
	uint64_t needed = sizing_dpdk_mb(config) + sizing_engines_mb(config);
	int node = setup_numa_node(setup);
	uint64_t usable = memory_usable_mb(), near = memory_total_mb(node);
	bool resident = config_prefaults(config);
	if (needed > usable)
		diagnostics_add(
			diagnostics, resident ? SEVERITY_ERROR : SEVERITY_WARNING, "memory_short",
			text_of("the relay takes %" PRIu64 " MB %s, and this machine can spare "
				"%" PRIu64 " of its %" PRIu64,
				needed, resident ? "at its start" : "when it is full", usable,
				memory_total_mb(-1)),
			text_of("lower history_mb, which is %u, or add memory",
				config->dataplane.history_mb));
	else if (near && needed > near)
		diagnostics_add(diagnostics, SEVERITY_WARNING, "memory_remote",
				text_of("the relay takes %" PRIu64
					" MB, and NUMA node %d has %" PRIu64,
					needed, node, near),
				text_of("lower history_mb, or accept that some history is slower"));
}

void check_machine(const struct setup *setup, struct diagnostics *diagnostics)
{
	const struct config *config = &setup->config;
	check_placement(setup, diagnostics);
	if (config->dataplane.cores.count && !config->dataplane.idle_sleep)
		check_isolation(&config->dataplane.cores, diagnostics);
	check_memory(setup, diagnostics);
	if (setup->ports.count && !getpwnam(setup->user))
		diagnostics_add(diagnostics, SEVERITY_ERROR, "user_missing",
				text_of("there is no user %s to run the relay", setup->user),
				text_of("run systemd-sysusers, or name another with --user"));
}
