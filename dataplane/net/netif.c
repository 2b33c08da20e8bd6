#include "dataplane/net/netif.h"

enum { GROUP_SUFFIX_BYTES = 3, GROUP_SUFFIX_AT = IPV6_BYTES - GROUP_SUFFIX_BYTES };

static void set_leading_bits(void *mask, unsigned count)
{
	for (unsigned bit = 0; bit < count; bit++)
		((uint8_t *)mask)[bit / 8] |= 0x80 >> bit % 8;
}

void solicited_node_group(uint8_t group[IPV6_BYTES], const uint8_t ip[IPV6_BYTES])
{
	memcpy(group, (const uint8_t[GROUP_SUFFIX_AT]){0xff, 0x02, [11] = 1, 0xff},
	       GROUP_SUFFIX_AT);
	memcpy(group + GROUP_SUFFIX_AT, ip + GROUP_SUFFIX_AT, GROUP_SUFFIX_BYTES);
}

/* The MAC makes it unique, and it ends as the other address does, so that one group serves both. */
static void derive_link_local(struct netif *netif)
{
	uint8_t *ip = netif->link_local;
	ip[0] = 0xfe;
	ip[1] = 0x80;
	memcpy(ip + IPV6_BYTES / 2, netif->mac + 1, MAC_BYTES - 1);
	memcpy(ip + GROUP_SUFFIX_AT, netif->ipv6 + GROUP_SUFFIX_AT, GROUP_SUFFIX_BYTES);
}

void netif_init(struct netif *netif, const struct config *config, const uint8_t mac[MAC_BYTES],
		struct neighbours *neighbours)
{
	*netif = (struct netif){
		.vlan = (uint16_t)config->dataplane.vlan,
		.first_port = (uint16_t)config->dataplane.udp_port,
		.port_count = (uint16_t)config->dataplane.cores.count,
		.traffic_class = (uint8_t)(config->dataplane.dscp << 2),
		.neighbours = neighbours,
	};
	memcpy(netif->mac, mac, MAC_BYTES);
	memcpy(&netif->ipv4, config->dataplane.address.ip, IPV4_BYTES);
	memcpy(&netif->gateway, config->dataplane.gateway, IPV4_BYTES);
	memcpy(netif->ipv6, config->dataplane.address6.ip, IPV6_BYTES);
	memcpy(netif->gateway6, config->dataplane.gateway6, IPV6_BYTES);
	derive_link_local(netif);
	solicited_node_group(netif->group, netif->ipv6);

	netif->has_address[IPV4] = netif->ipv4;
	netif->has_address[IPV6] = !ipv6_is_unspecified(netif->ipv6);
	netif->has_gateway[IPV4] = netif->gateway;
	netif->has_gateway[IPV6] = !ipv6_is_unspecified(netif->gateway6);
	if (netif->has_gateway[IPV4])
		set_leading_bits(&netif->ipv4_mask, config->dataplane.address.prefix);
	if (netif->has_gateway[IPV6])
		set_leading_bits(netif->ipv6_mask, config->dataplane.address6.prefix);
}

void *netif_write_ethernet(const struct netif *netif, uint8_t *packet, const uint8_t to[MAC_BYTES],
			   uint16_t type)
{
	struct ethernet_header *ethernet = (void *)packet;
	memcpy(ethernet->to, to, MAC_BYTES);
	memcpy(ethernet->from, netif->mac, MAC_BYTES);
	ethernet->type = htobe16(netif->vlan ? ETHERNET_VLAN : type);
	if (!netif->vlan)
		return ethernet + 1;
	struct vlan_tag *tag = (void *)(ethernet + 1);
	*tag = (struct vlan_tag){htobe16(netif->vlan), htobe16(type)};
	return tag + 1;
}

struct ipv4_header netif_ipv4_header(const struct netif *netif, uint8_t protocol)
{
	/* A packet that is never fragmented needs no id (RFC 6864). */
	return (struct ipv4_header){
		.version_and_size = IPV4_WITHOUT_OPTIONS,
		.traffic_class = netif->traffic_class,
		.fragment = htobe16(IPV4_DONT_FRAGMENT),
		.hop_limit = HOP_LIMIT,
		.protocol = protocol,
		.from = netif->ipv4,
	};
}

struct ipv6_header netif_ipv6_header(const struct netif *netif, uint8_t next_header)
{
	struct ipv6_header ip = {
		.version_class_and_flow = htobe32(6U << 28 | (uint32_t)netif->traffic_class << 20),
		.next_header = next_header,
		.hop_limit = HOP_LIMIT,
	};
	memcpy(ip.from, netif->ipv6, IPV6_BYTES);
	return ip;
}
