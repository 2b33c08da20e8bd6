#include "dataplane/dpdk/hugepages.h"

#include <numa.h>
#include <sched.h>

#include "dataplane/dpdk/sysfs.h"

#define FREE_PAGES "/sys/devices/system/node/node%d/hugepages/hugepages-%dkB/free_hugepages"

/* As tickrelay-nic has it: a port that names no node belongs to the first core's. */
static int node_of_port(const struct config *config, unsigned index)
{
	const struct port_name *port = &config->dataplane.device.ports[index];
	int node = port->kind == DEVICE_PCI
			   ? (int)sysfs_number(-1, PCI_DEVICE "/numa_node", port->name)
			   : -1;
	return node >= 0 ? node : numa_node_of_cpu(config->dataplane.cores.cpus[0]);
}

static bool has_several_nodes(const struct config *config)
{
	return config->dataplane.hugepages && numa_available() == 0 && numa_max_node() > 0;
}

static bool has_free_pages(int node)
{
	static const int SIZES_KB[] = {2 << 10, 32 << 10, 512 << 10, 1 << 20};
	for (size_t i = 0; i < sizeof SIZES_KB / sizeof *SIZES_KB; i++)
		if (sysfs_number(0, FREE_PAGES, node, SIZES_KB[i]))
			return true;
	return false;
}

bool hugepages_check(const struct config *config, struct error *error)
{
	const struct device_name *device = &config->dataplane.device;
	for (unsigned i = 0; has_several_nodes(config) && i < device->port_count; i++)
		if (!has_free_pages(node_of_port(config, i)))
			return config_fail(config, CONFIG_dataplane_hugepages, error,
					   "NUMA node %d, which %s is on, has none free; run "
					   "`tickrelay-nic apply`, or set hugepages = no",
					   node_of_port(config, i), device->ports[i].name);
	return true;
}

int hugepages_main_cpu(const struct config *config)
{
	if (!has_several_nodes(config))
		return sched_getcpu();
	int node = node_of_port(config, 0), cpu = config->dataplane.cores.cpus[0];
	/* A poll core if possible, since the process's cpuset is sure to allow that. */
	for (int other = 0; numa_node_of_cpu(cpu) != node && other < numa_num_configured_cpus();
	     other++)
		if (numa_node_of_cpu(other) == node)
			cpu = other;
	return cpu;
}
