/* The relay's network interface: its addresses, and the headers that all its packets begin with. */
#pragma once

#include "common/config.h"
#include "dataplane/net/neighbours.h"

/* Addresses are in network order, and 0 if they are not set. Each core has a copy. */
struct netif {
	uint8_t mac[MAC_BYTES];
	uint16_t vlan;
	/* Core i owns first_port + i. */
	uint16_t first_port, port_count;
	uint8_t traffic_class;
	bool has_address[FAMILY_COUNT], has_gateway[FAMILY_COUNT];
	/* A peer that differs from us under a mask is behind the gateway. Without one, it is 0. */
	uint32_t ipv4, ipv4_mask, gateway;
	uint8_t ipv6[IPV6_BYTES], ipv6_mask[IPV6_BYTES], gateway6[IPV6_BYTES];
	uint8_t link_local[IPV6_BYTES];
	uint8_t group[IPV6_BYTES]; /* where neighbours ask for either IPv6 address */
	struct neighbours *neighbours;
};

void netif_init(struct netif *netif, const struct config *config, const uint8_t mac[MAC_BYTES],
		struct neighbours *neighbours);

void solicited_node_group(uint8_t group[IPV6_BYTES], const uint8_t ip[IPV6_BYTES]);

/* Writes the Ethernet header, with the VLAN tag if there is one, and returns what follows it. */
void *netif_write_ethernet(const struct netif *netif, uint8_t *packet, const uint8_t to[MAC_BYTES],
			   uint16_t type);

/* These leave the sizes, the destination and the checksum at 0. */
struct ipv4_header netif_ipv4_header(const struct netif *netif, uint8_t protocol);
struct ipv6_header netif_ipv6_header(const struct netif *netif, uint8_t next_header);
