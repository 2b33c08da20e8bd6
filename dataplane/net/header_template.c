#include "dataplane/net/header_template.h"

void header_template_init(struct header_template *template, const struct netif *netif,
			  uint16_t port, struct nic_checksums by_nic)
{
	static const uint8_t NO_MAC[MAC_BYTES];
	struct udp_header udp = {.from = htobe16(port)};
	*template = (struct header_template){
		.ipv4 = {netif_ipv4_header(netif, IPPROTO_UDP), udp},
		.ipv6 = {netif_ipv6_header(netif, IPPROTO_UDP), udp},
		.pseudo_header_sums[IPV4] = (uint64_t)netif->ipv4 + htobe16(IPPROTO_UDP),
		.pseudo_header_sums[IPV6] =
			checksum_sum(netif->ipv6, IPV6_BYTES) + htobe16(IPPROTO_UDP),
		.by_nic = by_nic,
	};
	template->ip_sum = checksum_sum(&template->ipv4.ip, sizeof template->ipv4.ip);
	netif_write_ethernet(netif, template->links[IPV6], NO_MAC, ETHERNET_IPV6);
	uint8_t *end = netif_write_ethernet(netif, template->links[IPV4], NO_MAC, ETHERNET_IPV4);
	template->link_size = (size_t)(end - template->links[IPV4]);
}
