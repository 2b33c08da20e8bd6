#include "gateway/tcp/proxy.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "common/text.h"
#include "protocol/numbers.h"

enum { TEXT_HEADER_BYTES_MAX = 107 };
enum { COMMAND_LOCAL = 0x20, COMMAND_PROXY = 0x21, TCP_OVER_IPV4 = 0x11, TCP_OVER_IPV6 = 0x21 };

static bool contains(const struct ip_network *network, const uint8_t ip[16])
{
	unsigned whole = network->prefix / 8, bits = network->prefix % 8;
	return memcmp(network->ip, ip, whole) == 0 &&
	       (!bits || (network->ip[whole] ^ ip[whole]) >> (8 - bits) == 0);
}

bool proxy_is_trusted(const struct network_list *proxies, const struct address *peer)
{
	for (unsigned i = 0; i < proxies->count; i++)
		if (contains(&proxies->networks[i], peer->ip))
			return true;
	return false;
}

static bool read_address(const char *text, struct address *address)
{
	return config_read_endpoint(address, (struct config_value){.text = text},
				    &(struct error){0});
}

static size_t read_text_header(struct bytes bytes, struct address *client)
{
	char line[TEXT_HEADER_BYTES_MAX + 1] = "", source[INET6_ADDRSTRLEN];
	memcpy(line, bytes.data, min(bytes.size, TEXT_HEADER_BYTES_MAX));
	char *end = strstr(line, "\r\n");
	if (!end)
		return 0;
	*end = '\0';
	bool is_good = text_starts_with(line, "PROXY UNKNOWN") ||
		       (sscanf(line, "PROXY TCP%*1[46] %45s", source) == 1 &&
			read_address(source, client));
	return is_good ? (size_t)(end - line) + strlen("\r\n") : 0;
}

size_t proxy_read_header(struct bytes bytes, struct address *client)
{
	static const uint8_t SIGNATURE[12] = "\r\n\r\n\0\r\nQUIT\n";
	if (bytes.size < sizeof SIGNATURE || memcmp(bytes.data, SIGNATURE, sizeof SIGNATURE) != 0)
		return read_text_header(bytes, client);

	struct reader reader =
		reader_of(bytes.data + sizeof SIGNATURE, bytes.size - sizeof SIGNATURE);
	uint8_t command = read_u8(&reader), family = read_u8(&reader);
	struct bytes body = read_bytes(&reader, ntohs(read_u16(&reader)));
	if (reader.failed || (command != COMMAND_LOCAL && command != COMMAND_PROXY))
		return 0;
	if (command == COMMAND_PROXY && family == TCP_OVER_IPV4 && body.size >= sizeof(in_addr_t))
		*client = address_from_ipv4(body.data, 0);
	if (command == COMMAND_PROXY && family == TCP_OVER_IPV6 && body.size >= sizeof client->ip) {
		memcpy(client->ip, body.data, sizeof client->ip);
		client->port = 0;
	}
	return bytes.size - reader_left(&reader);
}

void proxy_read_forwarded_for(char *list, const struct network_list *proxies,
			      struct address *client)
{
	while (*list && proxy_is_trusted(proxies, client)) {
		char *comma = strrchr(list, ',');
		if (!read_address(text_trim(comma ? comma + 1 : list), client))
			return;
		*(comma ?: list) = '\0';
	}
}
