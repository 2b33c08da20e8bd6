/* What the dataplane's settings must satisfy together, and on this machine. */
#include <string.h>
#include <unistd.h>

#include "common/config_table.h"
#include "common/lines.h"

/* The kernel's list, not our affinity, which leaves out the isolated cores that poll best. */
static void list_online_cores(char *list, size_t size)
{
	struct lines lines;
	struct error unreadable;
	const char *line = lines_read(&lines, "/sys/devices/system/cpu/online", &unreadable)
				   ? lines_next(&lines)
				   : NULL;
	if (line)
		snprintf(list, size, "%s", line);
	else
		snprintf(list, size, "0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
}

static bool lists_core(const char *list, unsigned core)
{
	for (unsigned first, last; core_range_take(&list, &first, &last);)
		if (first <= core && core <= last)
			return true;
	return false;
}

static uint16_t last_core(const char *list)
{
	unsigned core = 0;
	for (unsigned first, last; core_range_take(&list, &first, &last);)
		core = last;
	return (uint16_t)core;
}

static bool check_cores(struct config *config, struct error *error)
{
	char online[CONFIG_PATH_BYTES];
	list_online_cores(online, sizeof online);
	struct core_list *cores = &config->dataplane.cores;
	if (!cores->count)
		cores->cpus[cores->count++] = last_core(online);
	for (unsigned i = 0; i < cores->count; i++)
		if (!lists_core(online, cores->cpus[i]))
			return config_fail(config, CONFIG_dataplane_cores, error,
					   "core %u does not exist (this machine has %s)",
					   cores->cpus[i], online);
	return true;
}

static bool check_address(const struct config *config, struct error *error)
{
	static const uint8_t ANY[4];
	const struct interface_address *address = &config->dataplane.address;
	bool socket = config->dataplane.device.kind == DEVICE_SOCKET;
	bool any = memcmp(address->ip, ANY, sizeof ANY) == 0;
	const char *problem = NULL;
	if (!config->lines[CONFIG_dataplane_address])
		problem = "is missing; set the IPv4 address that players send to";
	else if (any && !socket)
		problem = "a DPDK port needs an address of its own, as in 203.0.113.10/24";
	else if (any && !config->lines[CONFIG_dataplane_public_address])
		problem = "tickets can't name 0.0.0.0; set public_address too";
	else if (!socket && !address->prefix)
		problem = "has no prefix; write it as in 203.0.113.10/24";
	return !problem || config_fail(config, CONFIG_dataplane_address, error, "%s", problem);
}

static bool check_ports(const struct config *config, enum config_key key, uint32_t first,
			struct error *error)
{
	unsigned cores = config->dataplane.cores.count, most = UINT16_MAX + 1 - cores;
	return first <= most ||
	       config_fail(config, key, error, "%u cores need a port each; start at %u or lower",
			   cores, most);
}

static bool check_share(const struct config *config, enum config_key key, uint32_t total,
			struct error *error)
{
	unsigned cores = config->dataplane.cores.count;
	return total >= cores ||
	       config_fail(config, key, error, "%u can't be split over %u cores; use %u or more",
			   total, cores, cores);
}

bool config_check_dataplane(struct config *config, struct error *error)
{
	if (!config->lines[CONFIG_dataplane_device])
		return config_fail(config, CONFIG_dataplane_device, error,
				   "is missing; set a PCI address, tap:NAME, af_packet:IFACE, "
				   "af_xdp:IFACE or socket");
	return check_cores(config, error) && check_address(config, error) &&
	       check_ports(config, CONFIG_dataplane_udp_port, config->dataplane.udp_port, error) &&
	       check_ports(config, CONFIG_dataplane_public_address,
			   config->dataplane.public_address.port, error) &&
	       check_share(config, CONFIG_dataplane_max_rooms, config->dataplane.max_rooms,
			   error) &&
	       check_share(config, CONFIG_dataplane_max_players, config->dataplane.max_players,
			   error) &&
	       check_share(config, CONFIG_dataplane_history_mb, config->dataplane.history_mb,
			   error);
}
