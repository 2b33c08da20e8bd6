#include "nic-config/setup.h"

#include <assert.h>
#include <net/ethernet.h>
#include <stdlib.h>

#include "nic-config/machine.h"
#include "nic-config/sizing.h"

static bool took_neighbours(const struct pci_ports *own, const struct changes *recorded)
{
	for (unsigned i = 0; i < own->count; i++)
		for (const struct change *change = recorded->list;
		     change < recorded->list + recorded->count; change++)
			if (change->kind == CHANGE_DRIVER &&
			    !ports_include(own, change->target.chars) &&
			    host_has(PCI_DEVICE "/iommu_group/devices/%s",
				     own->list[i].address.chars, change->target.chars))
				return true;
	return false;
}

bool setup_find_ports(struct setup *setup, const struct changes *recorded, bool whole_group,
		      struct error *error)
{
	if (!ports_of_config(&setup->ports, &setup->config, error))
		return false;
	setup->own_ports = setup->ports.count;
	const struct device_name *device = &setup->config.dataplane.device;
	for (const struct port_name *port = device->ports;
	     port < device->ports + device->port_count; port++)
		if (port->kind == DEVICE_AF_XDP && !host_has(NET_INTERFACE, port->name))
			return config_fail(&setup->config, CONFIG_dataplane_device, error,
					   "there is no interface %s; ip link lists them",
					   port->name);
	return !(whole_group || took_neighbours(&setup->ports, recorded)) ||
	       ports_add_neighbours(&setup->ports, error);
}

int setup_numa_node(const struct setup *setup)
{
	const struct core_list *cores = &setup->config.dataplane.cores;
	if (setup->ports.count && setup->ports.list[0].numa_node >= 0)
		return setup->ports.list[0].numa_node;
	return cores->count ? core_numa_node(cores->cpus[0]) : -1;
}

static struct change *add_change(struct changes *wanted, const struct changes *recorded,
				 enum change_kind kind, const char *target, const char *after)
{
	assert(wanted->count < CHANGES_MAX);
	const struct change *earlier = changes_find(recorded, kind, target);
	struct change *change = &wanted->list[wanted->count++];
	*change = earlier ? *earlier
			  : (struct change){.kind = kind,
					    .target = text_of("%s", target),
					    .before = CHANGE_METHODS[kind].get(target),
					    .ids = {NONE},
					    .mac = {NONE}};
	change->after = text_of("%s", after);
	return change;
}

/* On top of those that were there, which may be another program's. */
static void add_node_hugepages(const struct changes *recorded, struct changes *wanted, int node,
			       uint64_t mb)
{
	struct text target = text_of("node%d", node);
	struct change *change = add_change(wanted, recorded, CHANGE_HUGEPAGES, target.chars, "");
	change->after =
		text_of("%ld", strtol(change->before.chars, NULL, 10) + (long)(mb / HUGEPAGE_MB));
}

static void add_hugepages(const struct setup *setup, const struct changes *recorded,
			  struct changes *wanted)
{
	const struct config *config = &setup->config;
	if (!sizing_dpdk_mb(config) || !config->dataplane.hugepages)
		return;
	int node = setup_numa_node(setup) < 0 ? 0 : setup_numa_node(setup);
	add_node_hugepages(recorded, wanted, node, sizing_dpdk_mb(config));
	/* A bond makes each member's queues on that member's node. */
	int second = setup->own_ports > 1 ? setup->ports.list[1].numa_node : -1;
	if (second >= 0 && second != node)
		add_node_hugepages(recorded, wanted, second, sizing_member_mb(config));
}

/*
 * af_xdp hears only as many queues as it has cores. Most drivers refuse XDP with jumbo frames,
 * which clouds set by default.
 */
static void add_xdp_interface(const struct setup *setup, const struct changes *recorded,
			      struct changes *wanted, const char *interface)
{
	unsigned cores = setup->config.dataplane.cores.count;
	if (changes_find(recorded, CHANGE_MTU, interface) ||
	    host_number(0, NET_INTERFACE "/mtu", interface) > ETH_DATA_LEN)
		add_change(wanted, recorded, CHANGE_MTU, interface,
			   text_of("%d", ETH_DATA_LEN).chars);
	add_change(wanted, recorded, CHANGE_QUEUES, interface, text_of("%u", cores ?: 1).chars);
	add_change(wanted, recorded, CHANGE_LINK, interface, "up")->mac =
		host_read(NET_INTERFACE "/address", interface);
}

/* NULL if it needs none. */
static const char *capabilities_for(const struct setup *setup)
{
	const struct device_name *device = &setup->config.dataplane.device;
	if (device_has_port(device, DEVICE_AF_XDP))
		return "CAP_NET_ADMIN,CAP_NET_RAW,CAP_SYS_ADMIN";
	bool raw = device_has_port(device, DEVICE_AF_PACKET);
	for (unsigned i = 0; i < setup->own_ports; i++)
		raw |= port_stays_on_kernel(&setup->ports.list[i]);
	if (raw)
		return "CAP_NET_ADMIN,CAP_NET_RAW";
	return device_has_port(device, DEVICE_TAP) ? "CAP_NET_ADMIN" : NULL;
}

void setup_list_changes(const struct setup *setup, const struct changes *recorded,
			struct changes *wanted)
{
	wanted->count = 0;
	add_hugepages(setup, recorded, wanted);
	for (unsigned i = 0; i < setup->ports.count; i++) {
		const struct pci_port *port = &setup->ports.list[i];
		if (port_stays_on_kernel(port))
			continue;
		const char *address = port->address.chars;
		struct change *change =
			add_change(wanted, recorded, CHANGE_DRIVER, address, VFIO_DRIVER);
		change->ids = port->ids;
		if (*port->mac.chars)
			change->mac = port->mac;
		if (i < setup->own_ports)
			add_change(wanted, recorded, CHANGE_OWNER, address, setup->user);
	}
	const struct device_name *device = &setup->config.dataplane.device;
	for (const struct port_name *port = device->ports;
	     port < device->ports + device->port_count; port++)
		if (port->kind == DEVICE_AF_XDP)
			add_xdp_interface(setup, recorded, wanted, port->name);
	const char *capabilities = capabilities_for(setup);
	if (capabilities)
		add_change(wanted, recorded, CHANGE_PRIVILEGES, "tickrelay-dataplane.service",
			   capabilities);
}
