/* A PCI network port, as sysfs shows it. */
#pragma once

#include "common/config.h"
#include "nic-config/drivers.h"

struct pci_port {
	struct text address;
	struct text driver;        /* empty if it has none */
	struct text kernel_driver; /* that it has, or had before `apply` */
	struct text interfaces;    /* separated by commas */
	struct text ids, mac;      /* the MAC only while the kernel has the port */
	struct text group;         /* empty without an IOMMU */
	struct text use;           /* how the host depends on it; empty if it doesn't */
	int numa_node;             /* -1 if the machine doesn't say */
};

enum { PORTS_MAX = 8 };

struct pci_ports {
	unsigned count;
	struct pci_port list[PORTS_MAX];
};

/* `name` is a PCI address or an interface. */
bool port_find(struct pci_port *port, const char *name, struct error *error);

bool port_stays_on_kernel(const struct pci_port *port);

bool ports_include(const struct pci_ports *ports, const char *address);

/* The ports that `device` names: none unless it is on PCI. */
bool ports_of_config(struct pci_ports *ports, const struct config *config, struct error *error);

/* The first device that keeps VFIO from the group of `port` and is not among `taken`, or empty. */
struct text group_blocker(const struct pci_port *port, const struct pci_ports *taken);

/* Adds the network ports that share an IOMMU group with these. */
bool ports_add_neighbours(struct pci_ports *ports, struct error *error);
