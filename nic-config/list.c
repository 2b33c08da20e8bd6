/* tickrelay-nic list and drivers */
#include "nic-config/commands.h"
#include "nic-config/output.h"

static json_t *describe_port(const struct pci_port *port)
{
	return json_pack("{ss so ss so so? so? sb so}", "port", port->address.chars, "interface",
			 output_text(port->interfaces.chars), "ids", port->ids.chars, "driver",
			 output_text(port->driver.chars), "numa_node",
			 port->numa_node < 0 ? NULL : json_integer(port->numa_node), "iommu_group",
			 json_loads(port->group.chars, JSON_DECODE_ANY, NULL), "in_use",
			 *port->use.chars, "use", output_text(port->use.chars));
}

int list_ports(struct invocation *call)
{
	static const struct column COLUMNS[] = {
		{"PORT", "port"},
		{"INTERFACE", "interface"},
		{"IDS", "ids"},
		{"DRIVER", "driver"},
		{"NUMA", "numa_node"},
		{"IOMMU GROUP", "iommu_group"},
		{"IN USE BY THE HOST", "use"},
		{0},
	};
	command_parse(call, NULL);
	glob_t devices = host_list(PCI_DEVICE, "*");
	json_t *rows = json_array();
	struct pci_port port;
	struct error not_a_port;
	for (size_t i = 0; i < devices.gl_pathc; i++)
		if (port_find(&port, listed_name(&devices, i), &not_a_port))
			json_array_append_new(rows, describe_port(&port));
	globfree(&devices);
	if (!json_array_size(rows))
		output_line(
			"This machine has no PCI network port. A relay can use device = socket.");
	output_table("ports", COLUMNS, rows);
	return output_finish(true, NULL);
}

int list_drivers(struct invocation *call)
{
	static const struct column COLUMNS[] = {{"KERNEL DRIVER", "kernel_driver"},
						{"DPDK PLUG-IN", "plug_in"},
						{"PACKAGE", "package"},
						{"INSTALLED", "installed"},
						{0}};
	command_parse(call, NULL);
	json_t *rows = json_array();
	for (const struct driver *driver = DRIVERS; driver->plug_in; driver++)
		json_array_append_new(rows,
				      json_pack("{ss? ss ss sb}", "kernel_driver", driver->kernel,
						"plug_in", driver->plug_in, "package",
						plug_in_package(driver->plug_in).chars, "installed",
						plug_in_is_installed(driver->plug_in)));
	output_table("drivers", COLUMNS, rows);
	return output_finish(true, NULL);
}
