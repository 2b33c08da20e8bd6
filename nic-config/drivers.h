/* Which of DPDK's drivers takes over from which of the kernel's, and what it needs. */
#pragma once

#include "nic-config/host.h"

#define VFIO_DRIVER "vfio-pci"

struct driver {
	const char *kernel;   /* NULL for what serves no particular NIC */
	const char *plug_in;  /* as in librte_NAME.so */
	const char *firmware; /* under /lib/firmware, or NULL */
	bool stays_on_kernel;
};

/* Ends with a row that has no plug-in. The Debian package depends on all of them. */
extern const struct driver DRIVERS[];

/* NULL if it is not known. */
const struct driver *driver_after(const char *kernel);

bool plug_in_is_installed(const char *plug_in);
struct text plug_in_package(const char *plug_in);
