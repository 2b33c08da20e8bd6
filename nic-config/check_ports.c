#include <string.h>
#include <sys/socket.h>

#include "nic-config/checks.h"
#include "nic-config/traffic.h"
#include "protocol/numbers.h"

#define WITHOUT_VFIO "or keep the kernel's driver with device = af_xdp:IFACE or socket"

void diagnostics_add(struct diagnostics *diagnostics, enum severity severity, const char *code,
		     struct text problem, struct text fix)
{
	diagnostics->errors += severity == SEVERITY_ERROR;
	if (diagnostics->count < DIAGNOSTICS_MAX)
		diagnostics->list[diagnostics->count++] =
			(struct diagnostic){severity, code, problem, fix};
}

static void check_plug_in(const char *plug_in, struct diagnostics *diagnostics)
{
	if (!plug_in_is_installed(plug_in))
		diagnostics_add(diagnostics, SEVERITY_ERROR, "plug_in_missing",
				text_of("DPDK's %s plug-in is not installed", plug_in),
				text_of("apt install %s", plug_in_package(plug_in).chars));
}

static void check_firmware(const char *firmware, struct diagnostics *diagnostics)
{
	if (host_has("/lib/firmware/%s", firmware) ||
	    host_has("/lib/firmware/updates/%s", firmware))
		return;
	bool xz = host_has("/lib/firmware/%s.xz", firmware);
	if (xz || host_has("/lib/firmware/%s.zst", firmware))
		diagnostics_add(diagnostics, SEVERITY_ERROR, "firmware_compressed",
				text_of("/lib/firmware/%s is there only compressed", firmware),
				text_of("%s </lib/firmware/%s.%s >/lib/firmware/%s",
					xz ? "xzcat" : "zstdcat", firmware, xz ? "xz" : "zst",
					firmware));
	else
		diagnostics_add(
			diagnostics, SEVERITY_ERROR, "firmware_missing",
			text_of("the driver needs /lib/firmware/%s", firmware),
			text_of("apt install firmware-misc-nonfree (from Debian 13, "
				"firmware-intel-misc), of the non-free-firmware component"));
}

static void check_verbs(const struct pci_port *port, struct diagnostics *diagnostics)
{
	glob_t devices = host_list(PCI_DEVICE "/infiniband_verbs/*", port->address.chars);
	if (!devices.gl_pathc || !host_has("/dev/infiniband/%s", listed_name(&devices, 0)))
		diagnostics_add(
			diagnostics, SEVERITY_ERROR, "verbs_missing",
			text_of("%s has no verbs device, through which DPDK reaches it",
				port->address.chars),
			text_of("apt install rdma-core, which loads its modules at each boot; "
				"modprobe -a ib_uverbs %.4s_ib",
				port->kernel_driver.chars));
	globfree(&devices);
}

static void check_driver(const struct pci_port *port, struct diagnostics *diagnostics)
{
	const char *address = port->address.chars;
	const struct driver *driver = driver_after(port->kernel_driver.chars);
	if (driver_needs_xdp(driver)) {
		diagnostics_add(diagnostics, SEVERITY_ERROR, "needs_kernel_driver",
				text_of("%s works only through its kernel driver", address),
				text_of("give `tickrelay-nic init` the name of its interface"));
	} else if (driver) {
		check_plug_in(driver->plug_in, diagnostics);
		if (driver->stays_on_kernel)
			check_verbs(port, diagnostics);
		if (driver->firmware)
			check_firmware(driver->firmware, diagnostics);
	} else if (port_stays_on_kernel(port)) {
		diagnostics_add(
			diagnostics, SEVERITY_ERROR, "needs_kernel_driver",
			text_of("%s works only through its kernel driver, and is off it", address),
			text_of("remove whatever unbinds it, such as a line of "
				"/etc/dpdk/interfaces, and reboot"));
	} else {
		diagnostics_add(diagnostics, SEVERITY_WARNING, "driver_unknown",
				text_of("no DPDK driver is known here for %s (%s)", address,
					port->ids.chars),
				text_of("install its librte-net-* package, " WITHOUT_VFIO));
	}
}

const char *iommu_fix(void)
{
	struct text modalias = host_read("/sys/devices/system/cpu/modalias");
	if (strstr(modalias.chars, "aarch64"))
		return "turn the SMMU on in the firmware";
	/* The modalias names the vendor by the kernel's number for it. */
	if (strstr(modalias.chars, "ven0002"))
		return "turn AMD-Vi on in the firmware, and take any amd_iommu=off from the "
		       "kernel's command line";
	return "turn VT-d on in the firmware, and add intel_iommu=on iommu=pt to "
	       "GRUB_CMDLINE_LINUX in /etc/default/grub; update-grub";
}

static void check_group(const struct pci_port *port, const struct pci_ports *taken,
			struct diagnostics *diagnostics)
{
	const char *address = port->address.chars;
	if (!*port->group.chars) {
		diagnostics_add(diagnostics, SEVERITY_ERROR, "iommu_off",
				text_of("the IOMMU is off, so %s cannot go to VFIO", address),
				text_of("%s; reboot; " WITHOUT_VFIO, iommu_fix()));
		return;
	}
	struct text other = group_blocker(port, taken);
	if (!*other.chars)
		return;
	struct pci_port neighbour;
	struct error not_a_port;
	bool spare = port_find(&neighbour, other.chars, &not_a_port) && !*neighbour.use.chars;
	diagnostics_add(
		diagnostics, SEVERITY_ERROR, "group_not_viable",
		text_of("%s shares IOMMU group %s with %s, which %s drives", address,
			port->group.chars, other.chars,
			host_link(PCI_DEVICE "/driver", other.chars).chars),
		text_of(spare ? "take that idle port too, with `tickrelay-nic apply --whole-group`"
			      : "the host needs that device: move the card to another slot, "
				"turn ACS on in the firmware, " WITHOUT_VFIO));
}

static void check_use(const char *name, struct text use, struct diagnostics *diagnostics)
{
	if (*use.chars)
		diagnostics_add(
			diagnostics, SEVERITY_ERROR, "port_in_use",
			text_of("the host uses %s: %s", name, use.chars),
			text_of("choose a free port from `tickrelay-nic list`, take this one out "
				"of the host's network settings, or share it with device = "
				"socket"));
}

/* af_xdp takes every packet of its interface, as VFIO does. */
static void check_xdp_interfaces(const struct device_name *device, struct diagnostics *diagnostics)
{
	for (const struct port_name *port = device->ports;
	     port < device->ports + device->port_count; port++)
		if (port->kind == DEVICE_AF_XDP)
			check_use(port->name, traffic_through(port->name), diagnostics);
}

static void check_sockets(const struct config *config, struct diagnostics *diagnostics)
{
	long limit = min(host_number(SOCKET_BUFFER_BYTES, "/proc/sys/net/core/rmem_max"),
			 host_number(SOCKET_BUFFER_BYTES, "/proc/sys/net/core/wmem_max"));
	if (limit < SOCKET_BUFFER_BYTES)
		diagnostics_add(
			diagnostics, SEVERITY_WARNING, "buffers_capped",
			text_of("the kernel caps a socket's buffer at %ld KB, so bursts may be "
				"lost",
				limit / 1024),
			text_of("put net.core.rmem_max=%d and net.core.wmem_max=%d in a file of "
				"/etc/sysctl.d; sysctl --system",
				SOCKET_BUFFER_BYTES, SOCKET_BUFFER_BYTES));

	struct address ipv4 = address_from_ipv4(config->dataplane.address.ip, 0), ipv6 = {0};
	memcpy(ipv6.ip, config->dataplane.address6.ip, sizeof ipv6.ip);
	if ((ip_names_one_host(&ipv4) &&
	     !*interface_with_address(AF_INET, config->dataplane.address.ip).chars) ||
	    (ip_names_one_host(&ipv6) && !*interface_with_address(AF_INET6, ipv6.ip).chars))
		diagnostics_add(
			diagnostics, SEVERITY_WARNING, "address_missing",
			text_of("sockets need an address of the host, and it lacks the relay's"),
			text_of("add it in the host's network settings; behind NAT, give the "
				"private address and set public_address"));
}

static void check_address(int family, const uint8_t *ip, struct diagnostics *diagnostics)
{
	struct text interface = interface_with_address(family, ip);
	if (*interface.chars)
		diagnostics_add(
			diagnostics, SEVERITY_ERROR, "address_in_use",
			text_of("the relay's address is the host's own, on %s", interface.chars),
			text_of("give the relay an address that nothing else has"));
}

void check_ports(const struct setup *setup, struct diagnostics *diagnostics)
{
	static const char *const VIRTUAL_PLUG_INS[] = {
		[DEVICE_TAP] = "net_tap",
		[DEVICE_AF_PACKET] = "net_af_packet",
		[DEVICE_AF_XDP] = "net_af_xdp",
		[DEVICE_BOND] = "net_bond",
	};
	const struct device_name *device = &setup->config.dataplane.device;
	if (device->kind == DEVICE_SOCKET) {
		check_sockets(&setup->config, diagnostics);
		return;
	}
	check_xdp_interfaces(device, diagnostics);
	for (unsigned i = 0; i < setup->ports.count; i++)
		check_use(setup->ports.list[i].address.chars, setup->ports.list[i].use,
			  diagnostics);
	check_address(AF_INET, setup->config.dataplane.address.ip, diagnostics);
	check_address(AF_INET6, setup->config.dataplane.address6.ip, diagnostics);
	for (unsigned i = 0; i < setup->own_ports; i++) {
		const struct pci_port *port = &setup->ports.list[i];
		check_driver(port, diagnostics);
		if (!port_stays_on_kernel(port))
			check_group(port, &setup->ports, diagnostics);
	}
	for (enum device_kind kind = 0; kind < COUNT_OF(VIRTUAL_PLUG_INS); kind++)
		if (VIRTUAL_PLUG_INS[kind] &&
		    (device->kind == kind || device_has_port(device, kind)))
			check_plug_in(VIRTUAL_PLUG_INS[kind], diagnostics);
	check_plug_in("mempool_ring", diagnostics);
}
