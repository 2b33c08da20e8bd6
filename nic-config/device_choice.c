#include "nic-config/device_choice.h"

#include <string.h>

#include "nic-config/traffic.h"

/* An interface becomes its PCI address, which it keeps when the kernel no longer has it. */
bool name_device(struct text *device, const char *name, struct error *error)
{
	struct device_name parsed;
	struct pci_port port;
	if (config_read_device(&parsed, (struct config_value){.text = name}, error) &&
	    parsed.kind != DEVICE_PCI) {
		*device = text_of("%s", name);
		return true;
	}
	if (!port_find(&port, name, error))
		return false;
	*device = port.address;
	return true;
}

/* Empty if sockets are not needed. */
static struct text reason_for_sockets(const char *interface, const struct driver *driver)
{
	struct text use = traffic_through(interface);
	if (*use.chars)
		return text_of("af_xdp would take it from the host, as %s", use.chars);
	return text_of("%s", driver_has_xdp(driver) ? "" : "its driver has no native XDP");
}

static struct text without_vfio(const char *interface, const struct driver *driver,
				struct text cause, struct text fix, struct diagnostics *diagnostics)
{
	struct text reason = reason_for_sockets(interface, driver);
	if (*reason.chars) {
		diagnostics_add(diagnostics, SEVERITY_WARNING, "chose_socket",
				text_of("%s, and %s; so the relay uses the kernel's sockets",
					cause.chars, reason.chars),
				text_of("none is needed; a spare port would be faster"));
		return text_of("socket");
	}
	diagnostics_add(diagnostics, SEVERITY_WARNING, "chose_af_xdp",
			text_of("%s; so the relay uses af_xdp", cause.chars), fix);
	return text_of("af_xdp:%s", interface);
}

bool choose_device(struct text *device, const char *name, struct diagnostics *diagnostics,
		   struct error *error)
{
	struct pci_port port;
	if (strchr(name, '/') || !host_has(NET_INTERFACE, name))
		return name_device(device, name, error);

	bool on_pci = port_find(&port, name, error);
	struct text kernel_driver =
		on_pci ? port.kernel_driver : host_link(NET_INTERFACE "/device/driver", name);
	const struct driver *driver = driver_after(kernel_driver.chars);
	if (driver_needs_xdp(driver))
		*device =
			without_vfio(name, driver, text_of("%s stays on %s", name, driver->kernel),
				     text_of("none is needed"), diagnostics);
	else if (on_pci && !*port.group.chars && !port_stays_on_kernel(&port))
		*device = without_vfio(
			name, driver, text_of("there is no IOMMU, so %s cannot go to VFIO", name),
			text_of("none is needed in a cloud; on bare metal, for full speed, %s; "
				"reboot; run init again",
				iommu_fix()),
			diagnostics);
	else if (on_pci)
		*device = port.address;
	else
		return false;
	return true;
}
