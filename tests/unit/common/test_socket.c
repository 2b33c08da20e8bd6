/* The socket layer over loopback, around a stand-in client that sends on request and counts. */
#include "client/c/include/tickrelay.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "client/c/core/log.h"
#include "client/c/core/ticket.h"
#include "client/c/os/nat64.h"
#include "tests/unit/common/scratch.h"

enum { TIMEOUT_MS = 10000 };

struct tickrelay_client {
	tickrelay_address relay;
	bool has_datagram;
	size_t bytes_received;
	uint64_t deadline_us;
};

void client_log(const tickrelay_client *client, const char *format, ...)
{
	(void)client, (void)format;
}

const struct ticket *client_ticket(const tickrelay_client *client)
{
	static const struct ticket WITHOUT_GATEWAYS;
	(void)client;
	return &WITHOUT_GATEWAYS;
}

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

struct tickrelay_session {
	tickrelay_client *client;
};

/* Answers whatever has come. */
tickrelay_status tickrelay_session_update(tickrelay_session *session, uint64_t now_us)
{
	(void)now_us;
	session->client->has_datagram = session->client->bytes_received > 0;
	return TICKRELAY_TOO_LARGE;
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
		print_message("# this host has no IPv6 sockets, or none on loopback\n");
		skip();
	}
	assert_int_equal(getsockname(descriptor, (struct sockaddr *)&name, &size), 0);
	address->port = ntohs(name.sin6_port);
	return descriptor;
}

static void await(int descriptor)
{
	assert_int_equal(poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, TIMEOUT_MS), 1);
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

static void an_update_sees_what_has_come_and_its_input_leaves_at_once(void **state)
{
	(void)state;
	tickrelay_client client = {.relay = IPV4};
	int relay = listen_on(&client.relay);
	tickrelay_socket *socket;
	assert_int_equal(tickrelay_socket_open(&socket, &client), TICKRELAY_OK);
	struct sockaddr_in6 player = knock(socket, &client, relay);
	assert_int_equal(sendto(relay, "", 1, 0, (struct sockaddr *)&player, sizeof player), 1);
	await(tickrelay_socket_descriptor(socket));

	assert_int_equal(tickrelay_socket_update(socket, &(tickrelay_session){&client}),
			 TICKRELAY_TOO_LARGE);
	await(relay);
	tickrelay_socket_close(socket);
	close(relay);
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

static void a_closed_sockets_number_is_left_to_its_new_owner(void **state)
{
	(void)state;
	tickrelay_client client = {.relay = IPV4};
	int relay = listen_on(&client.relay), file = open("/dev/null", O_RDONLY);
	tickrelay_socket *socket;
	assert_int_equal(tickrelay_socket_open(&socket, &client), TICKRELAY_OK);

	int taken = dup2(file, tickrelay_socket_descriptor(socket));
	answer(socket, relay, knock(socket, &client, relay), 7);
	assert_int_equal(client.bytes_received, 7);
	tickrelay_socket_close(socket);
	assert_int_equal(close(taken), 0);

	close(file);
	close(relay);
}

static tickrelay_address parsed(const char *text)
{
	tickrelay_address address = {.port = 7700};
	assert_int_equal(inet_pton(AF_INET6, text, address.ip), 1);
	return address;
}

static void nat64_prefixes_of_each_length_are_learned(void **state)
{
	(void)state;
	/* The address of ipv4only.arpa, and then that of 192.0.2.33. */
	static const char *const CASES[][2] = {
		{"2001:db8:c000:aa::", "2001:db8:c000:221::"},
		{"2001:db8:1c0:0:ab::", "2001:db8:1c0:2:21::"},
		{"2001:db8:122:c000:0:aa00::", "2001:db8:122:c000:2:2100::"},
		{"2001:db8:122:3c0:0:ab::", "2001:db8:122:3c0:0:221::"},
		{"2001:db8:122:344:c0:0:aa00:0", "2001:db8:122:344:c0:2:2100:0"},
		{"2001:db8:122:344::192.0.0.171", "2001:db8:122:344::192.0.2.33"},
		{"2001:db8:c000:aa::192.0.0.170", "2001:db8:c000:aa::192.0.2.33"},
	};
	tickrelay_address relay = parsed("::ffff:192.0.2.33");
	for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
		struct nat64 nat64 = NAT64_WELL_KNOWN;
		tickrelay_address answer = parsed(CASES[i][0]), expected = parsed(CASES[i][1]);
		assert_true(nat64_learn(&nat64, answer.ip));
		assert_false(nat64_learn(&nat64, parsed("::ffff:192.0.0.170").ip));
		assert_false(nat64_learn(&nat64, parsed("2001:db8::1").ip));
		tickrelay_address translated = nat64_translate(&nat64, &relay);
		assert_memory_equal(&translated, &expected, sizeof expected);
	}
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
		cmocka_unit_test(an_update_sees_what_has_come_and_its_input_leaves_at_once),
		cmocka_unit_test(a_broken_socket_is_replaced_and_loses_nothing),
		cmocka_unit_test(a_closed_sockets_number_is_left_to_its_new_owner),
		cmocka_unit_test(nat64_prefixes_of_each_length_are_learned),
		cmocka_unit_test(the_timeout_follows_the_deadline),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
