#include "nic-config/setup.h"

#include <assert.h>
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
static void add_hugepages(const struct setup *setup, const struct changes *recorded,
			  struct changes *wanted)
{
	long pages = (long)(sizing_dpdk_mb(&setup->config) / HUGEPAGE_MB);
	if (!pages || !setup->config.dataplane.hugepages)
		return;
	int node = setup_numa_node(setup);
	struct text target = text_of("node%d", node < 0 ? 0 : node);
	struct change *change = add_change(wanted, recorded, CHANGE_HUGEPAGES, target.chars, "");
	change->after = text_of("%ld", strtol(change->before.chars, NULL, 10) + pages);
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
	const char *capabilities = capabilities_for(setup);
	if (capabilities)
		add_change(wanted, recorded, CHANGE_PRIVILEGES, "tickrelay-dataplane.service",
			   capabilities);
}
