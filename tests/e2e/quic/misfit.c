/*
 * A WebTransport client that does what no browser would:
 * quic-misfit PORT key-update | packets | small-datagrams NODE_PORT
 */
#include <poll.h>

#include "tests/bench/gateway/quic_client.h"

enum { PACKETS = 200, ANSWER_MS = 2, SMALL_DATAGRAM_BYTES = 200 };

/* It ends with status 1 once the gateway has closed the connection. */
static void exchange(struct quic_client *client)
{
	uint8_t nothing;
	quic_client_flush(client);
	while (poll(&(struct pollfd){client->socket, POLLIN, 0}, 1, ANSWER_MS))
		quic_client_receive(client, &nothing, sizeof nothing);
}

static uint16_t port_of(const char *text)
{
	return (uint16_t)strtoul(text, NULL, 10);
}

/* It greets a node, and acknowledges no answer. */
static void take_only_small_datagrams(uint16_t port, uint16_t node_port)
{
	struct quic_client client = {.datagram_bytes_max = SMALL_DATAGRAM_BYTES};
	struct address node = address_from_ipv4((const uint8_t[]){127, 0, 0, 1}, node_port);
	quic_client_connect(&client, port);
	quic_client_send(&client, &node, BYTES_OF(port));
}

int main(int argc, char **argv)
{
	static const uint8_t KEY_UPDATE[] = {24, 0, 0, 1, 0};
	struct quic_client client = {0};
	if (argc == 4 && strcmp(argv[2], "small-datagrams") == 0) {
		take_only_small_datagrams(port_of(argv[1]), port_of(argv[3]));
		return 0;
	}
	require(argc == 3, "read the arguments");
	quic_client_connect(&client, port_of(argv[1]));
	if (strcmp(argv[2], "key-update") == 0)
		ngtcp2_conn_submit_crypto_data(client.quic, NGTCP2_ENCRYPTION_LEVEL_1RTT,
					       KEY_UPDATE, sizeof KEY_UPDATE);
	for (int i = 0; i < PACKETS; i++) {
		/* Each raise of the limit takes a packet, with no datagram in it. */
		ngtcp2_conn_extend_max_streams_uni(client.quic, strcmp(argv[2], "packets") == 0);
		exchange(&client);
	}
	return 0;
}
