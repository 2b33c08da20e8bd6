/* Which of DPDK's drivers takes over from which of the kernel's, and what it needs. */
#pragma once

#include "nic-config/host.h"

#define VFIO_DRIVER "vfio-pci"

struct driver {
	const char *kernel;   /* NULL for what serves no particular NIC */
	const char *plug_in;  /* as in librte_NAME.so */
	const char *firmware; /* under /lib/firmware, or NULL */
	bool stays_on_kernel; /* it is reached through a verbs device */
	const char *xdp_from; /* the Linux release from which it has native XDP, or NULL */
};

/* Ends with a row that has no plug-in. The Debian package depends on all of them. */
extern const struct driver DRIVERS[];

/* NULL if it is not known. */
const struct driver *driver_after(const char *kernel);

/* In the running kernel. `driver` may be NULL. */
bool driver_has_xdp(const struct driver *driver);

/* Whether af_xdp is all that DPDK has for it. */
bool driver_needs_xdp(const struct driver *driver);

bool plug_in_is_installed(const char *plug_in);
struct text plug_in_package(const char *plug_in);
