/* A WebTransport client that does what no browser would: quic-misfit PORT key-update|packets */
#include <poll.h>

#include "tests/bench/gateway/quic_client.h"

enum { PACKETS = 200, ANSWER_MS = 2 };

/* It ends with status 1 once the gateway has closed the connection. */
static void exchange(struct quic_client *client)
{
	uint8_t nothing;
	quic_client_flush(client);
	while (poll(&(struct pollfd){client->socket, POLLIN, 0}, 1, ANSWER_MS))
		quic_client_receive(client, &nothing, sizeof nothing);
}

int main(int argc, char **argv)
{
	static const uint8_t KEY_UPDATE[] = {24, 0, 0, 1, 0};
	struct quic_client client = {0};
	require(argc == 3, "read the arguments");
	quic_client_connect(&client, (uint16_t)strtoul(argv[1], NULL, 10));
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
