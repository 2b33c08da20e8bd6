/*
 * Frames from the link: Ethernet, VLAN, IPv4 and IPv6 to UDP, and ARP, NDP, MLD and echo. An input
 * is a byte of flags, then frames, each after its length.
 */
#include "dataplane/net/classify.h"
#include "dataplane/net/header_template.h"
#include "dataplane/net/responder.h"
#include "protocol/numbers.h"
#include "tests/fuzz/fuzz.h"

/* The two low bits are the NIC's flags. */
enum { ON_VLAN = 4, NO_IPV4 = 8, NO_IPV6 = 16, NO_GATEWAYS = 32, FIX_CHECKSUMS = 64 };

enum { FIRST_PORT = 7700, CORES = 2 };

static const uint8_t MAC[MAC_BYTES] = {2, 0, 0, 0, 0, 1};

static void set_up(struct netif *netif, struct neighbours *neighbours, unsigned flags)
{
	static const uint8_t ADDRESS[] = {192, 0, 2, 10}, GATEWAY[] = {192, 0, 2, 1};
	static const uint8_t ADDRESS6[] = {0x20, 0x01, 0x0d, 0xb8, [15] = 0x10};
	static const uint8_t GATEWAY6[] = {0xfe, 0x80, [15] = 1};
	static struct config config;
	memset(&config.dataplane, 0, sizeof config.dataplane);
	config.dataplane.vlan = flags & ON_VLAN ? 5 : 0;
	config.dataplane.udp_port = FIRST_PORT;
	config.dataplane.cores.count = CORES;
	config.dataplane.address.prefix = 24;
	config.dataplane.address6.prefix = 64;
	if (!(flags & NO_IPV4))
		memcpy(config.dataplane.address.ip, ADDRESS, sizeof ADDRESS);
	if (!(flags & NO_IPV6))
		memcpy(config.dataplane.address6.ip, ADDRESS6, sizeof ADDRESS6);
	if (!(flags & NO_GATEWAYS)) {
		memcpy(config.dataplane.gateway, GATEWAY, sizeof GATEWAY);
		memcpy(config.dataplane.gateway6, GATEWAY6, sizeof GATEWAY6);
	}
	netif_init(netif, &config, MAC, neighbours);
}

/* A frame's layers, as far as they fit, found without the code under test. */
struct layers {
	uint16_t type;
	uint8_t protocol;
	uint8_t *ip, *payload;
	size_t payload_size;
};

static size_t big_endian(const uint8_t *at)
{
	return (size_t)at[0] << 8 | at[1];
}

static struct layers layers_of(uint8_t *frame, size_t size)
{
	size_t start = size >= 14 && big_endian(frame + 12) == ETHERNET_VLAN ? 18 : 14;
	if (size < start + 20)
		return (struct layers){0};
	uint8_t *ip = frame + start;
	struct layers layers = {.type = (uint16_t)big_endian(ip - 2), .ip = ip};
	bool is_ipv4 = layers.type == ETHERNET_IPV4;
	size_t head = is_ipv4 ? 4 * (ip[0] & 15U) : 40;
	size_t total = is_ipv4 ? big_endian(ip + 2) : head + big_endian(ip + 4);
	if ((!is_ipv4 && layers.type != ETHERNET_IPV6) || head < 20 || total > size - start)
		return layers;
	layers.protocol = ip[is_ipv4 ? 9 : 6];
	while (!is_ipv4 && head + 8 <= total &&
	       (layers.protocol == IPPROTO_HOPOPTS || layers.protocol == IPPROTO_DSTOPTS ||
		layers.protocol == IPPROTO_ROUTING)) {
		layers.protocol = ip[head];
		head += 8 * (ip[head + 1] + (size_t)1);
	}
	if (head + 8 <= total) {
		layers.payload = ip + head;
		layers.payload_size = total - head;
	}
	return layers;
}

static uint16_t sum(size_t total, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		total += (size_t)bytes[i] << (i % 2 ? 0 : 8);
	while (total >> 16)
		total = (total >> 16) + (total & UINT16_MAX);
	return (uint16_t)total;
}

static uint16_t header_sum(const struct layers *layers)
{
	return sum(0, layers->ip, (size_t)(layers->payload - layers->ip));
}

static uint16_t payload_sum(const struct layers *layers)
{
	size_t pseudo = layers->protocol + layers->payload_size;
	if (layers->type == ETHERNET_IPV6)
		pseudo = sum(pseudo, layers->ip + 8, 2 * (size_t)IPV6_BYTES);
	else
		pseudo = layers->protocol == IPPROTO_ICMP ? 0 : sum(pseudo, layers->ip + 12, 8);
	return sum(pseudo, layers->payload, layers->payload_size);
}

static void fix_checksum(uint8_t *field, const struct layers *layers,
			 uint16_t (*sum_of)(const struct layers *))
{
	field[0] = field[1] = 0;
	uint16_t checksum = htobe16((uint16_t)~sum_of(layers));
	memcpy(field, &checksum, sizeof checksum);
}

/* The fuzzer would hardly ever guess them. */
static void fix_checksums(struct layers layers)
{
	if (layers.payload && layers.type == ETHERNET_IPV4)
		fix_checksum(layers.ip + 10, &layers, header_sum);
	if (layers.payload && layers.protocol != IPPROTO_UDP)
		fix_checksum(layers.payload + 2, &layers, payload_sum);
}

/* What the relay sends must be sound, and go to the one host that asked. */
static void check_answer(uint8_t *frame, size_t size, struct layers asked)
{
	struct layers layers = layers_of(frame, size);
	REQUIRE(size <= ETHERNET_FRAME_BYTES_MAX && layers.type == asked.type);
	REQUIRE(!memcmp(frame + MAC_BYTES, MAC, MAC_BYTES));
	if (layers.type == ETHERNET_IPV6 && ipv6_is_unspecified(asked.ip + 8))
		REQUIRE(ipv6_equal(layers.ip + 24, ALL_NODES) && asked.ip[7] == UINT8_MAX);
	else if (layers.type == ETHERNET_IPV6)
		REQUIRE(ipv6_equal(layers.ip + 24, asked.ip + 8) && layers.ip[24] != 0xff);
	else if (layers.type == ETHERNET_IPV4)
		REQUIRE(!memcmp(layers.ip + 16, asked.ip + 12, IPV4_BYTES) && layers.ip[16] < 224);
	if (layers.type == ETHERNET_ARP)
		return;
	REQUIRE(layers.payload && payload_sum(&layers) == UINT16_MAX);
	REQUIRE(layers.type == ETHERNET_IPV6 || header_sum(&layers) == UINT16_MAX);
	/* Only a neighbour's solicitation, which no router forwards, may get more than it sent. */
	REQUIRE(layers.payload_size <= asked.payload_size || layers.ip[7] == UINT8_MAX);
}

static void send_back(const struct netif *netif, unsigned owner, const struct inbound *datagram,
		      struct layers asked)
{
	REQUIRE(asked.protocol == IPPROTO_UDP && datagram->data == asked.payload + 8);
	REQUIRE(datagram->size <= asked.payload_size - 8 && owner < CORES);
	REQUIRE(big_endian(asked.payload + 2) == FIRST_PORT + owner);
	REQUIRE(!mac_is_group(datagram->from.link));
	if (datagram->size > DATAGRAM_BYTES_MAX)
		return;

	struct header_template template;
	uint8_t frame[ETHERNET_FRAME_BYTES_MAX];
	uint64_t body = checksum_sum(datagram->data, datagram->size);
	header_template_init(&template, netif, (uint16_t)(FIRST_PORT + owner),
			     (struct nic_checksums){0});
	uint8_t *payload = address_is_ipv4(&datagram->from.address)
				   ? headers_write_ipv4(&template, frame, &datagram->from,
							datagram->size, body)
				   : headers_write_ipv6(&template, frame, &datagram->from,
							datagram->size, body);
	memcpy(payload, datagram->data, datagram->size);
	check_answer(frame, (size_t)(payload - frame) + datagram->size, asked);
}

static void receive(struct responder_input input, uint8_t *frame, size_t size, unsigned flags)
{
	struct layers asked = layers_of(frame, size);
	unsigned rx_flags = flags & (NIC_IP_GOOD | NIC_UDP_BAD);
	struct inbound message, by_slow_way;
	if (flags & FIX_CHECKSUMS)
		fix_checksums(asked);
	input.message = &message;
	input.parsed = classify(input.netif, frame, size, rx_flags, &message);
	REQUIRE(classify_any(input.netif, frame, size, rx_flags, &by_slow_way).kind ==
		input.parsed.kind);
	if (input.parsed.kind == PACKET_DATAGRAM) {
		send_back(input.netif, input.parsed.owner, &message, asked);
		return;
	}
	struct link_packet answer;
	answer.size = 0;
	enum drop drop = respond(&input, &answer);
	REQUIRE(drop == NOT_DROPPED || (drop < DROP_COUNT && !answer.size));
	if (answer.size)
		check_answer(answer.bytes, answer.size, asked);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct reader input = reader_of(data, size);
	unsigned flags = read_u8(&input);
	struct neighbours neighbours = {0};
	struct netif netif;
	uint64_t ping_budget_us = 0;
	set_up(&netif, &neighbours, flags);
	while (reader_left(&input)) {
		size_t length = read_length(&input);
		struct bytes frame = read_bytes(&input, min(length, reader_left(&input)));
		if (!frame.size)
			continue;
		uint8_t *copy = memcpy(malloc(frame.size), frame.data, frame.size);
		receive((struct responder_input){.netif = &netif,
						 .ping_budget_us = &ping_budget_us},
			copy, frame.size, flags);
		free(copy);
	}
	return 0;
}
