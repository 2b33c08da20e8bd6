/* One DPDK port: what was agreed with its driver, its queues' set-up, and its steering. */
#pragma once

#include <rte_ethdev.h>
#include <stdatomic.h>

#include "dataplane/base/device.h"
#include "dataplane/dpdk/pools.h"
#include "dataplane/dpdk/steering.h"
#include "dataplane/net/header_template.h"

/* What a driver does that its capabilities don't tell. */
struct quirks {
	const char *driver;
	bool has_broken_checksums; /* it sums in software, and wrongly over odd segments */
	bool shares_mac;           /* the kernel's side of it has the port's MAC */
	bool keeps_rx_mbufs;       /* it never gives back those that wait for packets */
	bool gets_foreign_packets; /* new queues get all interfaces' packets for a moment */
	bool has_rx_descriptors;   /* through DPDK's calls for receive interrupts */
	bool needs_power_of_two;   /* descriptors, which its limits don't say */
	int socket_family;         /* each queue is a socket of this family; or 0 */
};

struct port_member {
	uint16_t id;
	const char *name;
	struct quirks quirks;
	unsigned interface_index; /* of one that it borrows */
	bool distributing;        /* with the bond's switch, when last seen */
};

struct dpdk_port {
	uint16_t id;
	const char *driver;
	/* A bond's ports; or else the port itself. */
	unsigned member_count;
	struct port_member members[BOND_MEMBERS];
	struct quirks quirks; /* those of any member that bear on the whole */
	bool promiscuous;
	int numa_node;
	struct netif netif;
	struct neighbours neighbours;
	uint64_t rx_offloads, tx_offloads;
	unsigned segments_max; /* 1 if it can't chain */
	struct ring_sizes rings;
	unsigned kept_mbufs; /* by a driver that keeps_rx_mbufs */
	bool shares_bodies;
	struct device_choice fan_out;
	struct steering steering;
	_Atomic(const char *) failure; /* as in "was reset"; a thread of DPDK's sets it */
};

static inline bool port_is_bond(const struct dpdk_port *port)
{
	return port->member_count > 1;
}

/* Learns what the ports can do and chooses from it. `ids` has two for a bond, which this makes. */
bool port_negotiate(struct dpdk_port *port, const uint16_t *ids, const struct config *config,
		    struct error *error);

/* Like fail(), for a `step` that DPDK refused with `status`. */
bool port_fail(const struct config *config, const char *step, int status, struct error *error);

bool port_start(struct dpdk_port *port, const struct config *config, const struct pools *pools,
		struct error *error);

/* Makes the driver give back the mbufs that it holds, all but `kept_mbufs`. */
void port_close(struct dpdk_port *port);

/* Fills in the link and the NIC's counters. Never waits for the link to settle. */
void port_measure(struct dpdk_port *port, struct ipc_stats *stats);

/* How checksums are made, once the driver has been asked about each family. */
struct device_choice port_describe_checksums(const struct dpdk_port *port,
					     const struct config *config,
					     struct nic_checksums by_nic);

/* A descriptor that is readable when the queue has packets, or -1. */
int port_queue_descriptor(const struct dpdk_port *port, uint16_t queue);
