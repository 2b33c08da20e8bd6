#include "tests/bench/gateway/web_client.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

enum { FINAL_BINARY = 0x82, MASKED = 0x80, LONG_HEAD_BYTES = 4, ADDRESS_BYTES = 18 };

static const char UPGRADE[] = "GET / HTTP/1.1\r\n"
			      "Host: localhost\r\n"
			      "Connection: Upgrade\r\n"
			      "Upgrade: websocket\r\n"
			      "Sec-WebSocket-Version: 13\r\n"
			      "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
			      "Sec-WebSocket-Protocol: tickrelay.1\r\n\r\n";

static void upgrade(struct web_client *client)
{
	char answer[1024] = "";
	require(BIO_puts(client->stream, UPGRADE) > 0, "ask for a WebSocket");
	require(BIO_read(client->stream, answer, sizeof answer - 1) > 0 &&
			strstr(answer, " 101 ") && strstr(answer, "\r\n\r\n"),
		"get a WebSocket");
}

void web_client_connect(struct web_client *client, uint16_t port, SSL_CTX *tls)
{
	struct sockaddr_in name = {.sin_family = AF_INET,
				   .sin_port = htons(port),
				   .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	struct timeval timeout = {.tv_sec = 10};

	client->socket = socket(AF_INET, SOCK_STREAM, 0);
	require(client->socket >= 0 &&
			connect(client->socket, (struct sockaddr *)&name, sizeof name) == 0,
		"connect to the gateway");
	setsockopt(client->socket, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
	setsockopt(client->socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
	client->stream = BIO_new_socket(client->socket, BIO_CLOSE);
	if (tls)
		client->stream = BIO_push(BIO_new_ssl(tls, true), client->stream);
	upgrade(client);
}

/* The mask is zeros, which the gateway applies like any other. */
void web_client_send(struct web_client *client, const struct address *node, struct bytes datagram)
{
	uint8_t frame[DATAGRAM_BYTES_MAX];
	struct writer writer = writer_of(frame, sizeof frame);

	write_u8(&writer, FINAL_BINARY);
	write_u8(&writer, (uint8_t)(MASKED | (ADDRESS_BYTES + datagram.size)));
	write_u32(&writer, 0);
	write_bytes(&writer, node->ip, sizeof node->ip);
	write_u16(&writer, node->port);
	write_bytes(&writer, datagram.data, datagram.size);
	int size = (int)writer_size(&writer);
	require(BIO_write(client->stream, frame, size) == size, "send a message");
}

void web_client_receive(struct web_client *client, void *datagram, size_t size)
{
	uint8_t frame[LONG_HEAD_BYTES + ADDRESS_BYTES + DATAGRAM_BYTES_MAX] = {0};
	size_t whole = LONG_HEAD_BYTES + ADDRESS_BYTES + size;

	for (size_t got = 0, more; got < whole; got += more)
		require(BIO_read_ex(client->stream, frame + got, whole - got, &more),
			"receive a message");
	require(frame[0] == FINAL_BINARY &&
			(size_t)(frame[2] << 8 | frame[3]) == ADDRESS_BYTES + size,
		"make sense of a message");
	memcpy(datagram, frame + whole - size, size);
}
