#include <string.h>
#include <sys/socket.h>

#include "nic-config/checks.h"
#include "nic-config/traffic.h"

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

static void check_driver(const struct pci_port *port, struct diagnostics *diagnostics)
{
	const char *address = port->address.chars;
	const struct driver *driver = driver_after(port->kernel_driver.chars);
	if (driver) {
		check_plug_in(driver->plug_in, diagnostics);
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

static const char *iommu_fix(void)
{
	/* The modalias names the vendor by the kernel's number for it. */
	if (strstr(host_read("/sys/devices/system/cpu/modalias").chars, "ven0002"))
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

static void check_use(const struct pci_port *port, struct diagnostics *diagnostics)
{
	if (*port->use.chars)
		diagnostics_add(
			diagnostics, SEVERITY_ERROR, "port_in_use",
			text_of("the host uses %s: %s", port->address.chars, port->use.chars),
			text_of("choose a free port from `tickrelay-nic list`, take this one out "
				"of the host's network settings, or share it with device = "
				"socket"));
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
	if (device->kind == DEVICE_SOCKET)
		return;
	for (unsigned i = 0; i < setup->ports.count; i++)
		check_use(&setup->ports.list[i], diagnostics);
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
