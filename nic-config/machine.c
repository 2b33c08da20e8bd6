#include "nic-config/machine.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "common/lines.h"

enum { HOST_RESERVE_MB = 512, HOST_RESERVE_DIVISOR = 16 };

static struct text format_set(const cpu_set_t *set)
{
	struct text list = {""};
	for (unsigned core = 0; core < CPU_SETSIZE; core++) {
		if (!CPU_ISSET(core, set))
			continue;
		unsigned first = core;
		while (CPU_ISSET(core + 1, set))
			core++;
		struct text range =
			first < core ? text_of("%u-%u", first, core) : text_of("%u", core);
		text_append(&list, ",", range.chars);
	}
	return list;
}

static cpu_set_t set_of(const struct core_list *cores)
{
	cpu_set_t set;
	CPU_ZERO(&set);
	for (unsigned i = 0; i < cores->count; i++)
		CPU_SET(cores->cpus[i], &set);
	return set;
}

struct text cores_format(const struct core_list *cores)
{
	cpu_set_t set = set_of(cores);
	return format_set(&set);
}

struct text cores_left_to_host(const struct core_list *polling)
{
	struct text online = host_read(CPUS "/online");
	cpu_set_t polls = set_of(polling), left;
	CPU_ZERO(&left);
	for (unsigned core = 0; core < CPU_SETSIZE; core++)
		if (list_has_core(online.chars, core) && !CPU_ISSET(core, &polls))
			CPU_SET(core, &left);
	return format_set(&left);
}

int core_numa_node(unsigned core)
{
	glob_t nodes = host_list(CPUS "/cpu%u/node[0-9]*", core);
	long node = nodes.gl_pathc ? strtol(listed_name(&nodes, 0) + strlen("node"), NULL, 10) : -1;
	globfree(&nodes);
	return (int)node;
}

bool cores_are_siblings(unsigned one, unsigned other)
{
	struct text siblings = host_read(CPUS "/cpu%u/topology/thread_siblings_list", one);
	return one == other || list_has_core(siblings.chars, other);
}

/* Core 0 is the host's, and two threads of one core would slow each other. */
static bool is_free(const struct core_list *chosen, unsigned core)
{
	for (unsigned i = 0; i < chosen->count; i++)
		if (cores_are_siblings(core, chosen->cpus[i]))
			return false;
	return !cores_are_siblings(core, 0);
}

struct core_list cores_choose(unsigned count, int numa_node)
{
	struct text online = host_read(CPUS "/online");
	const struct text by_preference[] = {host_read(CPUS "/isolated"), online};
	struct core_list chosen = {0};
	for (size_t i = 0; i < COUNT_OF(by_preference); i++)
		for (unsigned core = 0; core < CPU_SETSIZE; core++)
			if (chosen.count < count && chosen.count < CORES_MAX &&
			    list_has_core(by_preference[i].chars, core) &&
			    list_has_core(online.chars, core) &&
			    (numa_node < 0 || core_numa_node(core) == numa_node) &&
			    is_free(&chosen, core))
				chosen.cpus[chosen.count++] = (uint16_t)core;
	return chosen;
}

uint64_t memory_total_mb(int numa_node)
{
	static const char LABEL[] = "MemTotal:";
	struct text path =
		numa_node < 0 ? host_path("/proc/meminfo")
			      : host_path("/sys/devices/system/node/node%d/meminfo", numa_node);
	struct lines lines;
	struct error unreadable;
	const char *total =
		lines_read(&lines, path.chars, &unreadable) ? strstr(lines.text, LABEL) : NULL;
	return total ? strtoull(total + strlen(LABEL), NULL, 10) / 1024 : 0;
}

uint64_t memory_usable_mb(void)
{
	uint64_t total = memory_total_mb(-1);
	uint64_t reserve = HOST_RESERVE_MB + total / HOST_RESERVE_DIVISOR;
	return total > reserve ? total - reserve : 0;
}

/* The file has a line of names, and then one of their values. */
static uint64_t ipv4_checksum_errors(void)
{
	struct lines lines;
	struct error unreadable;
	char *names = lines_read(&lines, host_path("/proc/net/snmp").chars, &unreadable)
			      ? strstr(lines.text, "\nUdp:")
			      : NULL;
	char *values = names ? strstr(names + 1, "\nUdp:") : NULL;
	while (names && values && strcmp(strsep(&names, " "), "InCsumErrors") != 0)
		values = strchr(values + 1, ' ');
	return names && values ? strtoull(values, NULL, 10) : 0;
}

static uint64_t ipv6_checksum_errors(void)
{
	static const char LABEL[] = "Udp6InCsumErrors";
	struct lines lines;
	struct error unreadable;
	const char *line = lines_read(&lines, host_path("/proc/net/snmp6").chars, &unreadable)
				   ? strstr(lines.text, LABEL)
				   : NULL;
	return line ? strtoull(line + strlen(LABEL), NULL, 10) : 0;
}

uint64_t udp_checksum_errors(void)
{
	return ipv4_checksum_errors() + ipv6_checksum_errors();
}
