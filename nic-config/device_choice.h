/* The best `device` that this machine allows for a port. */
#pragma once

#include "nic-config/checks.h"

/*
 * `name` is an interface, a PCI address, or a value of `device`. Only an interface may become
 * af_xdp or sockets, and `diagnostics` then says why.
 */
bool choose_device(struct text *device, const char *name, struct diagnostics *diagnostics,
		   struct error *error);

/* The same for a member of a bond, which is always taken as it is named. */
bool name_device(struct text *device, const char *name, struct error *error);
