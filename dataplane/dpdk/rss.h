/* The NIC's receive-side scaling: a hash of each packet picks an entry of a table of queues. */
#pragma once

#include <rte_ethdev.h>

#include "dataplane/net/netif.h"

/* What of a packet is hashed. 0 if the NIC has no RSS. */
static inline uint64_t rss_fields(const struct rte_eth_dev_info *info)
{
	return (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP) & info->flow_type_rss_offloads;
}

/*
 * Puts each core's UDP port on that core's queue. It can do so for only one family, since a bit of
 * the key that hashes IPv4's port also hashes a part of an IPv6 address.
 */
bool rss_steer_by_port(uint16_t port_id, const struct netif *netif, enum ip_family family);

/* Shares packets out by their addresses and ports, as after the port's start. */
bool rss_spread(uint16_t port_id, const struct netif *netif);

bool rss_use_first_queue(uint16_t port_id);
