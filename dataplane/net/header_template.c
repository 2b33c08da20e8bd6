#include "dataplane/net/header_template.h"

void envelope_template_init(struct envelope_template *template, const struct station *station,
			    uint16_t port, bool nic_sums_ip, bool nic_sums_udp)
{
	static const uint8_t NOBODY[MAC_BYTES];
	struct udp_header udp = {.from = htobe16(port)};
	*template = (struct envelope_template){
		.ipv4 = {station_ipv4_header(station, IPPROTO_UDP), udp},
		.ipv6 = {station_ipv6_header(station, IPPROTO_UDP), udp},
		.pseudo_header_sums[IPV4] = (uint64_t)station->ipv4 + htobe16(IPPROTO_UDP),
		.pseudo_header_sums[IPV6] =
			checksum_sum(station->ipv6, IPV6_BYTES) + htobe16(IPPROTO_UDP),
		.nic_sums_ip = nic_sums_ip,
		.nic_sums_udp = nic_sums_udp,
	};
	template->ip_sum = checksum_sum(&template->ipv4.ip, sizeof template->ipv4.ip);
	station_begin_frame(station, template->links[IPV6], NOBODY, ETHERNET_IPV6);
	uint8_t *end = station_begin_frame(station, template->links[IPV4], NOBODY, ETHERNET_IPV4);
	template->link_size = (size_t)(end - template->links[IPV4]);
}
