#include "nic-config/port.h"

#include <string.h>

#include "nic-config/record.h"
#include "nic-config/traffic.h"

enum { PCI_CLASS_NETWORK = 0x02 };

static bool is_network_port(const char *address)
{
	return host_number(0, PCI_DEVICE "/class", address) >> 16 == PCI_CLASS_NETWORK;
}

/* virtio has a bus of its own between the PCI device and the interface. */
static glob_t list_interfaces(const char *address)
{
	return host_has(PCI_DEVICE "/net", address)
		       ? host_list(PCI_DEVICE "/net/*", address)
		       : host_list(PCI_DEVICE "/virtio*/net/*", address);
}

static void read_interfaces(struct pci_port *port)
{
	const char *address = port->address.chars;
	glob_t interfaces = list_interfaces(address);
	for (size_t i = 0; i < interfaces.gl_pathc; i++) {
		const char *name = listed_name(&interfaces, i);
		text_append(&port->interfaces, ",", name);
		if (i == 0)
			port->mac = host_read(NET_INTERFACE "/address", name);
		if (!*port->use.chars)
			port->use = traffic_through(name);
	}
	if (!interfaces.gl_pathc && (host_has(PCI_DEVICE "/net", address) ||
				     host_matches(PCI_DEVICE "/virtio*/net", address)))
		port->use = text_of("its interface is in another network namespace");
	if (!*port->use.chars && host_number(0, PCI_DEVICE "/sriov_numvfs", address))
		port->use = text_of("it has virtual functions");
	globfree(&interfaces);
}

static struct text kernel_driver_of(const struct pci_port *port)
{
	if (*port->driver.chars && strcmp(port->driver.chars, VFIO_DRIVER) != 0)
		return port->driver;
	static struct changes recorded;
	struct error unreadable;
	const struct change *change =
		record_load(&recorded, &unreadable)
			? changes_find(&recorded, CHANGE_DRIVER, port->address.chars)
			: NULL;
	return text_of("%s", change ? change->before.chars : "");
}

static void read_port(struct pci_port *port, const char *address)
{
	*port = (struct pci_port){
		.address = text_of("%s", address),
		.driver = host_link(PCI_DEVICE "/driver", address),
		.ids = text_of("%04lx:%04lx", host_number(0, PCI_DEVICE "/vendor", address),
			       host_number(0, PCI_DEVICE "/device", address)),
		.group = host_link(PCI_DEVICE "/iommu_group", address),
		.numa_node = (int)host_number(-1, PCI_DEVICE "/numa_node", address),
	};
	port->kernel_driver = kernel_driver_of(port);
	read_interfaces(port);
}

static struct text address_of_interface(const char *name)
{
	struct text found = {""};
	glob_t devices = host_list(PCI_DEVICE, "*");
	for (size_t i = 0; i < devices.gl_pathc; i++) {
		glob_t interfaces = list_interfaces(listed_name(&devices, i));
		for (size_t j = 0; j < interfaces.gl_pathc; j++)
			if (strcmp(listed_name(&interfaces, j), name) == 0)
				found = text_of("%s", listed_name(&devices, i));
		globfree(&interfaces);
	}
	globfree(&devices);
	return found;
}

bool port_find(struct pci_port *port, const char *name, struct error *error)
{
	struct device_name device;
	bool on_pci = config_read_device(&device, (struct config_value){.text = name}, error) &&
		      device.kind == DEVICE_PCI;
	struct text address = on_pci ? text_of("%s", device.name) : address_of_interface(name);
	if (!*address.chars || !is_network_port(address.chars))
		return fail(error, "%s is not a PCI network port; `tickrelay-nic list` shows them",
			    name);
	read_port(port, address.chars);
	return true;
}

bool port_stays_on_kernel(const struct pci_port *port)
{
	/* By vendor too, for one that somebody has taken from its driver. */
	const struct driver *driver = driver_after(port->kernel_driver.chars);
	return driver ? driver->stays_on_kernel : strncmp(port->ids.chars, "15b3:", 5) == 0;
}

static bool ports_add(struct pci_ports *ports, const char *name, struct error *error)
{
	if (ports->count == PORTS_MAX)
		return fail(error, "%s: more than %d ports; choose another slot", name, PORTS_MAX);
	if (!port_find(&ports->list[ports->count], name, error))
		return false;
	ports->count++;
	return true;
}

bool ports_include(const struct pci_ports *ports, const char *address)
{
	for (unsigned i = 0; i < ports->count; i++)
		if (strcmp(ports->list[i].address.chars, address) == 0)
			return true;
	return false;
}

bool ports_of_config(struct pci_ports *ports, const struct config *config, struct error *error)
{
	const struct device_name *device = &config->dataplane.device;
	ports->count = 0;
	if (!config->lines[CONFIG_dataplane_device])
		return config_fail(config, CONFIG_dataplane_device, error,
				   "is missing; `tickrelay-nic init` writes a whole file");
	for (const struct port_name *port = device->ports;
	     port < device->ports + device->port_count; port++)
		if (port->kind == DEVICE_PCI && !ports_add(ports, port->name, error))
			return config_fail(config, CONFIG_dataplane_device, error, "%s",
					   error->text);
	return true;
}

static bool lets_vfio_have_group(const char *driver)
{
	static const char *const HARMLESS[] = {"", VFIO_DRIVER, "pci-stub", "pcieport"};
	for (size_t i = 0; i < COUNT_OF(HARMLESS); i++)
		if (strcmp(driver, HARMLESS[i]) == 0)
			return true;
	return false;
}

struct text group_blocker(const struct pci_port *port, const struct pci_ports *taken)
{
	struct text found = {""};
	glob_t members = host_list(PCI_DEVICE "/iommu_group/devices/*", port->address.chars);
	for (size_t i = 0; i < members.gl_pathc && !*found.chars; i++) {
		const char *member = listed_name(&members, i);
		if (!ports_include(taken, member) &&
		    !lets_vfio_have_group(host_link(PCI_DEVICE "/driver", member).chars))
			found = text_of("%s", member);
	}
	globfree(&members);
	return found;
}

bool ports_add_neighbours(struct pci_ports *ports, struct error *error)
{
	bool added = true;
	for (unsigned i = 0, own = ports->count; i < own; i++) {
		if (port_stays_on_kernel(&ports->list[i]))
			continue;
		glob_t members = host_list(PCI_DEVICE "/iommu_group/devices/*",
					   ports->list[i].address.chars);
		for (size_t j = 0; added && j < members.gl_pathc; j++) {
			const char *member = listed_name(&members, j);
			if (is_network_port(member) && !ports_include(ports, member))
				added = ports_add(ports, member, error);
		}
		globfree(&members);
	}
	return added;
}
