/* What the dataplane's settings must satisfy together, and on this machine. */
#include <string.h>
#include <unistd.h>

#include "common/config_table.h"
#include "common/lines.h"

static bool check_cores(struct config *config, struct error *error)
{
	/* The kernel's list, as our affinity leaves out the isolated cores that poll best. */
	char online[CONFIG_PATH_BYTES];
	if (!text_file_read(online, sizeof online - 1, "/sys/devices/system/cpu/online", error) ||
	    !*online)
		snprintf(online, sizeof online, "0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	online[strcspn(online, "\n")] = '\0';

	struct core_list *cores = &config->dataplane.cores;
	if (!cores->count) {
		const char *list = online;
		for (unsigned first, last; core_range_take(&list, &first, &last);)
			cores->cpus[0] = (uint16_t)last;
		cores->count = 1;
	}
	for (unsigned i = 0; i < cores->count; i++)
		if (!list_has_core(online, cores->cpus[i]))
			return config_fail(config, CONFIG_dataplane_cores, error,
					   "core %u does not exist (this machine has %s)",
					   cores->cpus[i], online);
	return true;
}

/* The settings of IPv4 or of IPv6. */
struct family_settings {
	enum config_key address_key, gateway_key;
	struct address address, gateway;
	uint8_t prefix;
	const char *example;
};

static bool check_gateway(const struct config *config, const struct family_settings *family,
			  struct error *error)
{
	enum config_key key = family->gateway_key;
	if (!config->lines[key])
		return true;
	if (!config->lines[family->address_key])
		return config_fail(config, key, error, "is of no use alone; set %s too",
				   CONFIG_TABLE[family->address_key].key);
	if (!ip_names_one_host(&family->gateway) ||
	    memcmp(family->gateway.ip, family->address.ip, sizeof family->address.ip) == 0)
		return config_fail(config, key, error, "is not another host; name the router");
	return true;
}

static bool check_address(const struct config *config, const struct family_settings *family,
			  struct error *error)
{
	enum config_key key = family->address_key;
	bool socket = config->dataplane.device.kind == DEVICE_SOCKET;
	if (!config->lines[key])
		return true;
	if (!socket && !ip_names_one_host(&family->address))
		return config_fail(config, key, error,
				   "a DPDK port needs an address of its own, as in %s",
				   family->example);
	if (!socket && !family->prefix)
		return config_fail(config, key, error, "has no prefix; write it as in %s",
				   family->example);
	return config_public_addresses(config).count ||
	       config_fail(config, key, error, "tickets can't name it; set public_address too");
}

static bool check_families(const struct config *config, struct error *error)
{
	struct family_settings ipv4 = {
		CONFIG_dataplane_address,
		CONFIG_dataplane_gateway,
		address_from_ipv4(config->dataplane.address.ip, 0),
		address_from_ipv4(config->dataplane.gateway, 0),
		config->dataplane.address.prefix,
		"203.0.113.10/24",
	};
	struct family_settings ipv6 = {
		CONFIG_dataplane_address6,
		CONFIG_dataplane_gateway6,
		.prefix = config->dataplane.address6.prefix,
		.example = "2001:db8::10/64",
	};
	memcpy(ipv6.address.ip, config->dataplane.address6.ip, sizeof ipv6.address.ip);
	memcpy(ipv6.gateway.ip, config->dataplane.gateway6, sizeof ipv6.gateway.ip);

	if (!config->lines[ipv4.address_key] && !config->lines[ipv6.address_key])
		return config_fail(
			config, ipv4.address_key, error,
			"is missing; set the IPv4 address that players send to, or address6");
	if (config->lines[CONFIG_dataplane_public_address] &&
	    !ip_names_one_host(&config->dataplane.public_address))
		return config_fail(config, CONFIG_dataplane_public_address, error,
				   "is not one host; name the address that players send to");
	return check_address(config, &ipv4, error) && check_gateway(config, &ipv4, error) &&
	       check_address(config, &ipv6, error) && check_gateway(config, &ipv6, error);
}

static bool check_ports(const struct config *config, enum config_key key, uint32_t first,
			struct error *error)
{
	unsigned cores = config->dataplane.cores.count, max = UINT16_MAX + 1 - cores;
	return first <= max ||
	       config_fail(config, key, error, "%u cores need a port each; start at %u or lower",
			   cores, max);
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
				   "af_xdp:IFACE, bond:A,B or socket");
	return check_cores(config, error) && check_families(config, error) &&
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

/* A relay on sockets is likely on someone's laptop, so it does this only when told to. */
bool config_prefaults(const struct config *config)
{
	return config->dataplane.hugepages && (config->dataplane.device.kind != DEVICE_SOCKET ||
					       config->lines[CONFIG_dataplane_hugepages]);
}
