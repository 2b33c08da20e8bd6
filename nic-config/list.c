/* tickrelay-nic list and drivers */
#include <stdlib.h>

#include "nic-config/commands.h"
#include "nic-config/output.h"

static struct row describe_port(const struct port *port)
{
	return (struct row){{
		port->address,
		port->interfaces,
		port->ids,
		port->driver,
		port->numa_node < 0 ? (struct text){""} : text_of("%d", port->numa_node),
		port->group,
		text_of(*port->use.chars ? "true" : "false"),
		port->use,
	}};
}

bool list_ports(struct invocation *call, struct error *error)
{
	static const struct column COLUMNS[] = {
		{"port", .title = "PORT"},
		{"interface", .title = "INTERFACE"},
		{"ids", .title = "IDS"},
		{"driver", .title = "DRIVER"},
		{"numa_node", .title = "NUMA", .bare = true},
		{"iommu_group", .title = "IOMMU GROUP", .bare = true},
		{"in_use", .bare = true},
		{"use", .title = "IN USE BY THE HOST"},
		{0},
	};
	invocation_parse(call, NULL);
	glob_t devices = host_list(PCI_DEVICE, "*");
	struct row *rows = calloc(devices.gl_pathc + 1, sizeof *rows);
	size_t count = 0;
	struct port port;
	for (size_t i = 0; rows && i < devices.gl_pathc; i++)
		if (port_find(&port, listed_name(&devices, i), error))
			rows[count++] = describe_port(&port);
	globfree(&devices);
	if (!rows)
		return fail(error, "out of memory");
	output_table("ports", COLUMNS, rows, count);
	if (!count)
		output_line(
			"This machine has no PCI network port. A relay can use device = socket.");
	free(rows);
	return true;
}

bool list_drivers(struct invocation *call, struct error *error)
{
	static const struct column COLUMNS[] = {
		{"kernel_driver", .title = "KERNEL DRIVER"},
		{"plug_in", .title = "DPDK PLUG-IN"},
		{"package", .title = "PACKAGE"},
		{"installed", .title = "INSTALLED", .bare = true},
		{0},
	};
	invocation_parse(call, NULL);
	size_t count = 0;
	while (DRIVERS[count].plug_in)
		count++;
	struct row *rows = calloc(count + 1, sizeof *rows);
	if (!rows)
		return fail(error, "out of memory");
	for (size_t i = 0; i < count; i++) {
		const struct driver *driver = &DRIVERS[i];
		rows[i] = (struct row){{
			text_of("%s", driver->kernel ? driver->kernel : ""),
			text_of("%s", driver->plug_in),
			plug_in_package(driver->plug_in),
			text_of(plug_in_is_installed(driver->plug_in) ? "true" : "false"),
		}};
	}
	output_table("drivers", COLUMNS, rows, count);
	free(rows);
	return true;
}
