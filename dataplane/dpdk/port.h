/* One DPDK port: what was agreed with its driver, its queues' set-up, and its steering. */
#pragma once

#include <rte_ethdev.h>

#include "dataplane/device.h"
#include "dataplane/dpdk/pools.h"
#include "dataplane/wire/headers.h"

/* What a driver does that its capabilities don't tell. */
struct quirks {
	const char *driver;
	bool feigns_checksums; /* it sums in software, and wrongly over odd segments */
	bool shares_mac;       /* the kernel's side of it has the port's MAC */
	bool keeps_rx_mbufs;   /* it never gives back those that wait for packets */
	bool overhears;        /* its queues get every interface's packets while they are set up */
	bool has_rx_descriptors; /* through DPDK's calls for receive interrupts */
	int socket_family;       /* each queue is a socket of this family; or 0 */
};

struct port {
	uint16_t id;
	const char *driver, *name;
	struct quirks quirks;
	int numa_node;
	struct station station;
	uint64_t rx_offloads, tx_offloads;
	unsigned segments_max; /* 1 if it can't chain */
	bool steers;           /* every UDP port reaches its own queue */
	unsigned kept_mbufs;   /* by a driver that keeps_rx_mbufs */
	bool shares_bodies;
	struct choice steering, fan_out, checksums;
	char flow_refusal[CHOICE_REASON_BYTES];
};

/* Learns what the port can do and chooses from it. Changes nothing. */
bool port_negotiate(struct port *port, uint16_t id, const struct config *config,
		    struct error *error);

bool port_start(struct port *port, const struct config *config, const struct pools *pools,
		struct error *error);

/* Makes the driver give back the mbufs that it holds, all but `kept_mbufs`. */
void port_close(struct port *port);

/* Fills in the link and the NIC's counters. Never waits for the link to settle. */
void port_measure(const struct port *port, struct stats_message *stats);

/* A descriptor that is readable when the queue has packets, or -1. */
int port_queue_descriptor(const struct port *port, uint16_t queue);

/* Asks for one exact rule for each core's UDP port, and keeps them only if all were taken. */
void port_steer(struct port *port, const struct config *config);
