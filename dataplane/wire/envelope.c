#include "dataplane/wire/envelope.h"

void envelope_template_init(struct envelope_template *template, const struct station *station,
			    uint16_t port, bool nic_sums_ip, bool nic_sums_udp)
{
	struct ipv4_envelope ipv4 = {
		.ethernet.type = htobe16(ETHERNET_IPV4),
		/* A packet that is never fragmented needs no id (RFC 6864). */
		.ip = {.version_and_size = IPV4_WITHOUT_OPTIONS,
		       .fragment = htobe16(IPV4_DONT_FRAGMENT),
		       .hop_limit = HOP_LIMIT,
		       .protocol = IPPROTO_UDP,
		       .from = station->ipv4},
		.udp.from = htobe16(port),
	};
	memcpy(ipv4.ethernet.from, station->mac, MAC_BYTES);
	*template = (struct envelope_template){
		.ipv4 = ipv4,
		.ip_sum = checksum_sum(&ipv4.ip, sizeof ipv4.ip),
		.pseudo_header_sum = (uint64_t)station->ipv4 + htobe16(IPPROTO_UDP),
		.nic_sums_ip = nic_sums_ip,
		.nic_sums_udp = nic_sums_udp,
	};
}
