/* The thin layer that carries one client's datagrams over a UDP socket. */
#include <stdlib.h>
#include <string.h>

#include "client/c/os/nat64.h"
#include "client/c/os/platform.h"
#include "protocol/address.h"
#include "protocol/numbers.h"

enum {
	/* A ticket's nodes and standbys, each also through NAT64. */
	RELAYS_MAX = 4 * TICKET_ADDRESSES_MAX,
	/* So that a flood can't keep the game inside a pump. */
	RECEIVES_PER_PUMP_MAX = 1024,
	TIMEOUT_MS_MAX = 1000,
	/* Bounds what a step of the wall clock can do. */
	AGE_US_MAX = 100 * US_PER_MS,
};

struct tickrelay_socket {
	tickrelay_client *client;
	struct platform_udp udp;
	/* The addresses last sent to, which alone are listened to. */
	tickrelay_address relays[RELAYS_MAX];
	unsigned relays_noted;
	struct nat64 nat64;
	bool needs_nat64;
	uint64_t told_us; /* the time that the client was last given */
};

tickrelay_status tickrelay_socket_open(tickrelay_socket **socket, tickrelay_client *client)
{
	*socket = NULL;
	struct platform_udp udp;
	if (!platform_udp_open(&udp))
		return TICKRELAY_SYSTEM_ERROR;
	*socket = malloc(sizeof **socket);
	if (!*socket) {
		platform_udp_close(&udp);
		return TICKRELAY_NO_MEMORY;
	}
	**socket = (tickrelay_socket){.client = client, .udp = udp, .nat64 = NAT64_WELL_KNOWN};
	return TICKRELAY_OK;
}

void tickrelay_socket_close(tickrelay_socket *socket)
{
	if (socket)
		platform_udp_close(&socket->udp);
	free(socket);
}

static bool is_relay(const tickrelay_socket *socket, const tickrelay_address *address)
{
	for (unsigned i = 0; i < RELAYS_MAX && i < socket->relays_noted; i++)
		if (socket->relays[i].port == address->port &&
		    memcmp(socket->relays[i].ip, address->ip, sizeof address->ip) == 0)
			return true;
	return false;
}

/* The new socket comes first, so that a failure leaves the old one for the next pump to retry. */
static void reopen(tickrelay_socket *socket)
{
	struct platform_udp fresh;
	if (!platform_udp_open(&fresh))
		return;
	platform_udp_close(&socket->udp);
	socket->udp = fresh;
}

static void receive_all(tickrelay_socket *socket)
{
	for (unsigned i = 0; i < RECEIVES_PER_PUMP_MAX; i++) {
		uint8_t datagram[TICKRELAY_DATAGRAM_MAX + 1];
		size_t size = sizeof datagram;
		tickrelay_address from;
		uint64_t age_us;
		enum platform_result result =
			platform_udp_receive(&socket->udp, datagram, &size, &from, &age_us);
		if (result == PLATFORM_BROKEN)
			reopen(socket);
		if (result != PLATFORM_DONE)
			return;
		/* By its arrival, or the wait for this pump would count as the link's. */
		uint64_t now_us = platform_now_us();
		socket->told_us = now_us - min(min(age_us, AGE_US_MAX), now_us - socket->told_us);
		if (size <= TICKRELAY_DATAGRAM_MAX && is_relay(socket, &from))
			tickrelay_receive(socket->client, datagram, size, socket->told_us);
	}
}

/* False if this host has no route there. */
static bool send_to(tickrelay_socket *socket, const uint8_t *datagram, size_t size,
		    const tickrelay_address *to)
{
	enum platform_result result = platform_udp_send(&socket->udp, datagram, size, to);
	if (result == PLATFORM_BROKEN) {
		reopen(socket);
		result = platform_udp_send(&socket->udp, datagram, size, to);
	}
	if (result == PLATFORM_DONE && !is_relay(socket, to))
		socket->relays[socket->relays_noted++ % RELAYS_MAX] = *to;
	return result != PLATFORM_NO_ROUTE;
}

/* IPv4 is tried each time, so that a change of network is followed at once. */
static void send_to_ipv4(tickrelay_socket *socket, const uint8_t *datagram, size_t size,
			 const tickrelay_address *to)
{
	socket->needs_nat64 = !send_to(socket, datagram, size, to);
	if (socket->needs_nat64) {
		tickrelay_address translated = nat64_translate(&socket->nat64, to);
		send_to(socket, datagram, size, &translated);
	}
}

static void send_all(tickrelay_socket *socket)
{
	uint8_t datagram[TICKRELAY_DATAGRAM_MAX];
	tickrelay_address to;
	uint64_t now_us = socket->told_us = platform_now_us();
	for (size_t size; (size = tickrelay_transmit(socket->client, datagram, &to, now_us));) {
		if (ip_is_ipv4(to.ip))
			send_to_ipv4(socket, datagram, size, &to);
		else
			send_to(socket, datagram, size, &to);
	}
}

void tickrelay_socket_pump(tickrelay_socket *socket)
{
	receive_all(socket);
	send_all(socket);
}

tickrelay_status tickrelay_socket_update(tickrelay_socket *socket, tickrelay_session *session)
{
	receive_all(socket);
	tickrelay_status status = tickrelay_session_update(session, platform_now_us());
	send_all(socket);
	return status;
}

bool tickrelay_socket_needs_nat64(const tickrelay_socket *socket)
{
	return socket->needs_nat64;
}

tickrelay_status tickrelay_socket_set_nat64(tickrelay_socket *socket, const uint8_t ip[16])
{
	return nat64_learn(&socket->nat64, ip) ? TICKRELAY_OK : TICKRELAY_INVALID;
}

tickrelay_descriptor tickrelay_socket_descriptor(const tickrelay_socket *socket)
{
	return socket->udp.descriptor;
}

int tickrelay_socket_timeout_ms(const tickrelay_socket *socket)
{
	uint64_t deadline_us = tickrelay_deadline(socket->client), now_us = platform_now_us();
	if (deadline_us <= now_us)
		return 0;
	uint64_t wait_ms = (deadline_us - now_us - 1) / US_PER_MS + 1;
	return wait_ms < TIMEOUT_MS_MAX ? (int)wait_ms : TIMEOUT_MS_MAX;
}

uint64_t tickrelay_now_us(void)
{
	return platform_now_us();
}
