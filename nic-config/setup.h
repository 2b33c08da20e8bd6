/* A relay's settings together with the ports that they name: what the host is prepared for. */
#pragma once

#include "nic-config/change.h"
#include "nic-config/port.h"

#define SERVICE_USER "tickrelay"

struct setup {
	struct config config;
	struct pci_ports
		ports; /* the relay's own, and then their neighbours if those are taken too */
	unsigned own_ports;
	const char *user;
};

/* Finds the ports of `setup->config`. Neighbours that an earlier `apply` took stay taken. */
bool setup_find_ports(struct setup *setup, const struct changes *recorded, bool whole_group,
		      struct error *error);

/* Where the packet memory belongs; -1 if the machine doesn't say. */
int setup_numa_node(const struct setup *setup);

/* All that the host must have. Each `before` is from `recorded`, or else is how things are. */
void setup_list_changes(const struct setup *setup, const struct changes *recorded,
			struct changes *wanted);
