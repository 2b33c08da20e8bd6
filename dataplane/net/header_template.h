/* The Ethernet, IP and UDP headers of outgoing datagrams, made from a template for each core. */
#pragma once

#include "dataplane/net/checksum.h"
#include "dataplane/net/netif.h"
#include "rooms/engine.h"

struct WIRE_FORMAT ipv4_udp_headers {
	struct ipv4_header ip;
	struct udp_header udp;
};

struct WIRE_FORMAT ipv6_udp_headers {
	struct ipv6_header ip;
	struct udp_header udp;
};

/* Drivers and NICs sum each segment of a chain as if it began at an even offset. */
_Static_assert(FRAMES_HEAD_BYTES % 2 == 0, "headers are even, so a body begins evenly");

/* Those that the NIC fills in. */
struct nic_checksums {
	bool ip, udp[FAMILY_COUNT];
};

struct header_template {
	/* A VLAN tag is in here, because rte_vlan_insert() refuses a packet with shared parts. */
	uint8_t links[FAMILY_COUNT][LINK_HEADER_BYTES_MAX];
	size_t link_size;
	struct ipv4_udp_headers ipv4;
	struct ipv6_udp_headers ipv6;
	/* Of what every datagram has in common. */
	uint64_t ip_sum, pseudo_header_sums[FAMILY_COUNT];
	struct nic_checksums by_nic;
};

void header_template_init(struct header_template *template, const struct netif *netif,
			  uint16_t port, struct nic_checksums by_nic);

/* Returns what follows the link's header. Without a tag, that overwrites the end of the copy. */
static inline void *headers_write_link(const struct header_template *template,
				       enum ip_family family, uint8_t *packet,
				       const struct peer *to)
{
	enum { SKIPPED = LINK_HEADER_BYTES_MAX - 16 }; /* so that one move does it */
	memcpy(packet + SKIPPED, template->links[family] + SKIPPED, 16);
	memcpy(packet, to->link, MAC_BYTES);
	return packet + template->link_size;
}

/* `addresses_sum` is the pseudo-header's sum, but for the size. */
static inline void headers_finish_udp(const struct header_template *template, enum ip_family family,
				      struct udp_header *udp, uint16_t port, uint16_t size,
				      uint64_t addresses_sum, uint64_t payload_sum)
{
	udp->to = port;
	udp->size = size;
	/* A NIC starts from the pseudo-header's sum. */
	uint64_t sum = addresses_sum + size;
	if (template->by_nic.udp[family])
		udp->checksum = checksum_fold(sum);
	else
		udp->checksum = checksum_finish_udp(sum + template->ipv4.udp.from + port + size +
						    payload_sum);
}

/* Each returns where the payload goes. `payload_sum` is not used if the NIC sums UDP. */
static inline uint8_t *headers_write_ipv4(const struct header_template *template, uint8_t *packet,
					  const struct peer *to, size_t payload_size,
					  uint64_t payload_sum)
{
	uint32_t ip = ipv4_of(&to->address);
	uint16_t port = htobe16(to->address.port);
	uint16_t udp_size = htobe16((uint16_t)(sizeof(struct udp_header) + payload_size));
	uint16_t total_size = htobe16((uint16_t)(sizeof(struct ipv4_udp_headers) + payload_size));

	struct ipv4_udp_headers *headers = headers_write_link(template, IPV4, packet, to);
	*headers = template->ipv4;
	headers->ip.total_size = total_size;
	headers->ip.to = ip;
	if (!template->by_nic.ip)
		headers->ip.checksum = checksum_finish(template->ip_sum + total_size + ip);
	headers_finish_udp(template, IPV4, &headers->udp, port, udp_size,
			   template->pseudo_header_sums[IPV4] + ip, payload_sum);
	return (uint8_t *)(headers + 1);
}

static inline uint8_t *headers_write_ipv6(const struct header_template *template, uint8_t *packet,
					  const struct peer *to, size_t payload_size,
					  uint64_t payload_sum)
{
	uint16_t udp_size = htobe16((uint16_t)(sizeof(struct udp_header) + payload_size));
	struct ipv6_udp_headers *headers = headers_write_link(template, IPV6, packet, to);
	*headers = template->ipv6;
	headers->ip.payload_size = udp_size;
	memcpy(headers->ip.to, to->address.ip, IPV6_BYTES);
	headers_finish_udp(template, IPV6, &headers->udp, htobe16(to->address.port), udp_size,
			   template->pseudo_header_sums[IPV6] +
				   checksum_sum(to->address.ip, IPV6_BYTES),
			   payload_sum);
	return (uint8_t *)(headers + 1);
}

static inline uint64_t body_sum(const struct body *body)
{
	const struct slice *first = &body->slices[0], *second = &body->slices[1];
	uint64_t sum = checksum_sum(first->data, first->size);
	if (second->size)
		sum += checksum_at(first->size, checksum_sum(second->data, second->size));
	return sum;
}

static inline void body_copy(uint8_t *to, const struct body *body)
{
	const struct slice *first = &body->slices[0], *second = &body->slices[1];
	memcpy(to, first->data, first->size);
	if (second->size)
		memcpy(to + first->size, second->data, second->size);
}
