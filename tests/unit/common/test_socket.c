/* The socket layer over loopback, around a stand-in client that sends on request and counts. */
#include "client/include/tickrelay.h"

#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/common/scratch.h"

enum { PATIENCE_MS = 10000 };

struct tickrelay_client {
	tickrelay_address relay;
	bool has_datagram;
	size_t bytes_received;
	uint64_t deadline_us;
};

void tickrelay_receive(tickrelay_client *client, const void *datagram, size_t size, uint64_t now_us)
{
	(void)datagram, (void)now_us;
	client->bytes_received += size;
}

size_t tickrelay_transmit(tickrelay_client *client, uint8_t datagram[TICKRELAY_DATAGRAM_MAX],
			  tickrelay_address *to, uint64_t now_us)
{
	(void)now_us;
	size_t size = client->has_datagram;
	client->has_datagram = false;
	datagram[0] = 0;
	*to = client->relay;
	return size;
}

uint64_t tickrelay_deadline(const tickrelay_client *client)
{
	return client->deadline_us;
}

static const tickrelay_address IPV4 = {.ip = {[10] = 0xff, 0xff, 127, 0, 0, 1}};
static const tickrelay_address IPV6 = {.ip = {[15] = 1}};

static int listen_on(tickrelay_address *address)
{
	struct sockaddr_in6 name = {.sin6_family = AF_INET6};
	memcpy(&name.sin6_addr, address->ip, sizeof address->ip);
	socklen_t size = sizeof name;
	int descriptor = socket(AF_INET6, SOCK_DGRAM, 0);
	if (descriptor < 0 || bind(descriptor, (struct sockaddr *)&name, size) != 0) {
		print_message("this host has no IPv6 sockets, or none on loopback\n");
		skip();
	}
	assert_int_equal(getsockname(descriptor, (struct sockaddr *)&name, &size), 0);
	address->port = ntohs(name.sin6_port);
	return descriptor;
}

static void await(int descriptor)
{
	assert_int_equal(poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, PATIENCE_MS), 1);
}

/* Has the client send, and returns where the relay saw it come from. */
static struct sockaddr_in6 knock(tickrelay_socket *socket, tickrelay_client *client, int relay)
{
	client->has_datagram = true;
	tickrelay_socket_pump(socket);
	await(relay);
	struct sockaddr_in6 from;
	socklen_t size = sizeof from;
	uint8_t byte;
	assert_int_equal(recvfrom(relay, &byte, 1, 0, (struct sockaddr *)&from, &size), 1);
	return from;
}

static void answer(tickrelay_socket *socket, int sender, struct sockaddr_in6 to, size_t size)
{
	static const uint8_t ZEROS[2 * TICKRELAY_DATAGRAM_MAX];
	assert_int_equal(sendto(sender, ZEROS, size, 0, (struct sockaddr *)&to, sizeof to), size);
	await(tickrelay_socket_descriptor(socket));
	tickrelay_socket_pump(socket);
}

static void only_the_relays_datagrams_get_through(void **state)
{
	tickrelay_client client = {.relay = *(const tickrelay_address *)*state};
	tickrelay_address other = client.relay;
	int relay = listen_on(&client.relay), stranger = listen_on(&other);
	tickrelay_socket *socket;
	assert_int_equal(tickrelay_socket_open(&socket, &client), TICKRELAY_OK);

	struct sockaddr_in6 player = knock(socket, &client, relay);
	answer(socket, stranger, player, 7);
	answer(socket, relay, player, TICKRELAY_DATAGRAM_MAX + 1);
	answer(socket, relay, player, TICKRELAY_DATAGRAM_MAX);
	assert_int_equal(client.bytes_received, TICKRELAY_DATAGRAM_MAX);

	tickrelay_socket_close(socket);
	close(relay);
	close(stranger);
}

static void a_broken_socket_is_replaced_and_loses_nothing(void **state)
{
	(void)state;
	tickrelay_client client = {.relay = IPV4};
	int relay = listen_on(&client.relay);
	tickrelay_socket *socket;
	assert_int_equal(tickrelay_socket_open(&socket, &client), TICKRELAY_OK);

	shutdown(tickrelay_socket_descriptor(socket), SHUT_RDWR);
	answer(socket, relay, knock(socket, &client, relay), 7);
	assert_int_equal(client.bytes_received, 7);

	tickrelay_socket_close(socket);
	close(relay);
}

static void the_timeout_follows_the_deadline(void **state)
{
	(void)state;
	tickrelay_client client = {.deadline_us = tickrelay_now_us()};
	tickrelay_socket *socket;
	assert_int_equal(tickrelay_socket_open(&socket, &client), TICKRELAY_OK);
	assert_int_equal(tickrelay_socket_timeout_ms(socket), 0);
	client.deadline_us = UINT64_MAX;
	assert_int_equal(tickrelay_socket_timeout_ms(socket), 1000);
	tickrelay_socket_close(socket);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		{"over_ipv4", only_the_relays_datagrams_get_through,
		 .initial_state = (void *)&IPV4},
		{"over_ipv6", only_the_relays_datagrams_get_through,
		 .initial_state = (void *)&IPV6},
		cmocka_unit_test(a_broken_socket_is_replaced_and_loses_nothing),
		cmocka_unit_test(the_timeout_follows_the_deadline),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
