/* The Ethernet, IP and UDP headers of outgoing datagrams, made from a template for each core. */
#pragma once

#include "dataplane/wire/checksum.h"
#include "dataplane/wire/headers.h"
#include "rooms/engine.h"

struct WIRE_FORMAT ipv4_envelope {
	struct ethernet_header ethernet;
	struct ipv4_header ip;
	struct udp_header udp;
};

/* Drivers and NICs sum each segment of a chain as if it began at an even offset. */
_Static_assert((sizeof(struct ipv4_envelope) + FRAMES_HEAD_BYTES) % 2 == 0, "a body begins evenly");

struct envelope_template {
	struct ipv4_envelope ipv4;
	/* Of what every datagram has in common. */
	uint64_t ip_sum, pseudo_header_sum;
	bool nic_sums_ip, nic_sums_udp;
};

void envelope_template_init(struct envelope_template *template, const struct station *station,
			    uint16_t port, bool nic_sums_ip, bool nic_sums_udp);

/* Returns the envelope's size. `payload_sum` is not used if the NIC sums UDP. */
static inline size_t envelope_write(const struct envelope_template *template, uint8_t *frame,
				    const struct peer *to, size_t payload_size,
				    uint64_t payload_sum)
{
	uint32_t ip = ipv4_of(&to->address);
	uint16_t port = htobe16(to->address.port);
	uint16_t udp_size = htobe16((uint16_t)(sizeof(struct udp_header) + payload_size));
	uint16_t total_size = htobe16((uint16_t)(be16toh(udp_size) + sizeof(struct ipv4_header)));

	struct ipv4_envelope *envelope = (void *)frame;
	*envelope = template->ipv4;
	memcpy(envelope->ethernet.to, to->link, MAC_BYTES);
	envelope->ip.total_size = total_size;
	envelope->ip.to = ip;
	envelope->udp.to = port;
	envelope->udp.size = udp_size;

	if (!template->nic_sums_ip)
		envelope->ip.checksum = checksum_finish(template->ip_sum + total_size + ip);
	/* A NIC starts from the pseudo-header's sum. */
	uint64_t sum = template->pseudo_header_sum + ip + udp_size;
	if (template->nic_sums_udp)
		envelope->udp.checksum = checksum_fold(sum);
	else
		envelope->udp.checksum = checksum_finish_udp(sum + template->ipv4.udp.from + port +
							     udp_size + payload_sum);
	return sizeof *envelope;
}

static inline uint64_t body_sum(const struct body *body)
{
	const struct slice *first = &body->slices[0], *second = &body->slices[1];
	uint64_t sum = checksum_sum(first->data, first->size);
	if (second->size)
		sum += checksum_at(first->size, checksum_sum(second->data, second->size));
	return sum;
}
