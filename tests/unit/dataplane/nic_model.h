/*
 * What real NICs offer and refuse, laid over the rig's port by wrapping DPDK's calls. Each model
 * follows its driver's source in DPDK 22.11.
 */
#pragma once

#include <rte_ethdev.h>

#include "dataplane/net/netif.h"

enum { MODEL_KEY_BYTES = 40, MODEL_TABLE_MAX = 512 };

enum model_rules {
	RULES_NONE,
	RULES_ANY,
	RULES_BUT_FIRST_QUEUE, /* bnxt */
	RULES_WITH_IPV4_MASK,  /* X550 and igb */
};

struct nic_model {
	const char *driver;
	enum model_rules rules;
	bool ignores_rules, refuses_key, ignores_key;
	bool refuses_ipv6_offload, needs_power_of_two;
	uint16_t table_size, descriptors_min, descriptors_max;
	uint32_t speeds;
	uint16_t refused_port; /* tx_prepare stops at a packet to this UDP port */
};

extern struct modelled_nic {
	struct nic_model model;
	/* As the dataplane has set it up. */
	uint16_t port_id;
	struct rte_eth_conf settings;
	uint16_t rx_descriptors;
	bool drops_when_full;
	uint8_t key[MODEL_KEY_BYTES];
	uint16_t table[MODEL_TABLE_MAX];
} nic;

void nic_model_begin(struct nic_model model);

/* Where the NIC puts a datagram to `udp_port`, from a new random address and port. */
unsigned nic_model_queue(enum ip_family family, uint16_t udp_port);

unsigned nic_model_rule_count(void);

/* Internal to DPDK: how a driver raises an event. */
int rte_eth_dev_callback_process(void *device, enum rte_eth_event_type event, void *detail);
void *nic_model_device(void);
