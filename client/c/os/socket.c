/* The thin layer that carries one client's datagrams: over UDP, or else through a gateway. */
#include <sodium.h>
#include <stdlib.h>

#include "client/c/base/carrier_choice.h"
#include "client/c/core/log.h"
#include "client/c/core/ticket.h"
#include "client/c/os/tunnel.h"
#include "client/c/os/udp.h"
#include "protocol/datagram.h"
#include "protocol/numbers.h"

enum {
	/* So that a flood can't keep the game inside a pump. */
	RECEIVES_PER_PUMP_MAX = 1024,
	TIMEOUT_MS_MAX = 1000,
	/* The game waits on one descriptor, so the other is looked at this often while it matters.
	 */
	OTHER_CARRIER_MS = 10,
	/* Bounds what a step of the wall clock can do. */
	AGE_US_MAX = 100 * US_PER_MS,
	/* The room's relay and its standby, by both families. */
	PINGED_MAX = 4,
};

struct tickrelay_socket {
	tickrelay_client *client;
	struct udp udp;
	struct tunnel tunnel;
	struct carrier_choice choice;
	uint64_t ping_token;
	tickrelay_address pinged[PINGED_MAX]; /* where the client has sent since the last pings */
	unsigned pinged_count;
	bool owes_udp_ping;
	uint64_t told_us; /* the time that the client was last given */
	tickrelay_carrier logged_carrier;
	const char *logged_problem;
};

tickrelay_status tickrelay_socket_open(tickrelay_socket **created, tickrelay_client *client)
{
	struct udp udp;
	*created = NULL;
	if (!udp_open(&udp))
		return TICKRELAY_SYSTEM_ERROR;
	tickrelay_socket *socket = *created = calloc(1, sizeof *socket);
	if (!socket) {
		udp_close(&udp);
		return TICKRELAY_NO_MEMORY;
	}
	socket->client = client;
	socket->udp = udp;
	socket->tunnel.ticket = client_ticket(client);
	randombytes_buf(&socket->ping_token, sizeof socket->ping_token);
	return TICKRELAY_OK;
}

void tickrelay_socket_close(tickrelay_socket *socket)
{
	if (!socket)
		return;
	udp_close(&socket->udp);
	tunnel_close(&socket->tunnel);
	free(socket);
}

static void send_on(tickrelay_socket *socket, tickrelay_carrier carrier, struct bytes datagram,
		    const tickrelay_address *to)
{
	socket->tunnel.nat64 = socket->udp.needs_nat64 ? &socket->udp.nat64 : NULL;
	if (carrier == TICKRELAY_UDP)
		udp_send(&socket->udp, datagram, to);
	else
		tunnel_send(&socket->tunnel, datagram, to, socket->told_us);
}

/* Those say nothing of the way to the relay. */
static bool is_direct(struct bytes datagram)
{
	return datagram.size && datagram.data[0] == DATAGRAM_DIRECT;
}

/* By its arrival, or the wait for this pump would count as the link's. */
static void deliver(tickrelay_socket *socket, tickrelay_carrier carrier, struct bytes datagram,
		    uint64_t age_us)
{
	uint64_t now_us = platform_now_us(), token;
	bool is_pong = tickrelay_pong_read(datagram.data, datagram.size, &token);
	socket->told_us = now_us - min(min(age_us, AGE_US_MAX), now_us - socket->told_us);
	if (!is_direct(datagram))
		socket->owes_udp_ping |= carrier_choice_note_heard(
			&socket->choice, carrier, is_pong && token == socket->ping_token, now_us);
	if (!is_pong)
		tickrelay_receive(socket->client, datagram.data, datagram.size, socket->told_us);
}

static void receive_all(tickrelay_socket *socket)
{
	uint8_t buffer[DATAGRAM_BYTES_MAX + 1];
	struct bytes datagram = {.data = buffer};
	uint64_t age_us;
	unsigned left = RECEIVES_PER_PUMP_MAX;
	for (; left && udp_receive(&socket->udp, buffer, &datagram.size, &age_us); left--)
		if (datagram.size)
			deliver(socket, TICKRELAY_UDP, datagram, age_us);
	for (left = RECEIVES_PER_PUMP_MAX;
	     left && tunnel_receive(&socket->tunnel, &datagram, socket->told_us); left--)
		deliver(socket, TICKRELAY_TCP, datagram, 0);
}

static void note_relay(tickrelay_socket *socket, const tickrelay_address *to)
{
	for (unsigned i = 0; i < socket->pinged_count; i++)
		if (memcmp(&socket->pinged[i], to, sizeof *to) == 0)
			return;
	socket->pinged_count = (unsigned)min(socket->pinged_count + 1, PINGED_MAX);
	socket->pinged[socket->pinged_count - 1] = *to;
}

static void send_pings(tickrelay_socket *socket, unsigned carriers)
{
	uint8_t ping[TICKRELAY_PING_BYTES];
	if (!carriers || !socket->pinged_count)
		return;
	tickrelay_ping_write(ping, socket->ping_token);
	for (unsigned carrier = 0; carrier < CARRIERS; carrier++)
		for (unsigned i = 0; carriers & 1U << carrier && i < socket->pinged_count; i++)
			send_on(socket, carrier, (struct bytes){ping, sizeof ping},
				&socket->pinged[i]);
	socket->pinged_count = 0;
	socket->owes_udp_ping = false;
}

static void log_changes(tickrelay_socket *socket)
{
	const char *problem = tickrelay_socket_problem(socket);
	if (problem && problem != socket->logged_problem)
		client_log(socket->client, "%s", problem);
	if (socket->choice.current != socket->logged_carrier)
		client_log(socket->client, "now on %s",
			   socket->choice.current == TICKRELAY_UDP ? "UDP"
								   : "TCP, through a gateway");
	socket->logged_problem = problem;
	socket->logged_carrier = socket->choice.current;
}

static void send_all(tickrelay_socket *socket)
{
	uint8_t datagram[TICKRELAY_DATAGRAM_MAX];
	tickrelay_address to;
	uint64_t now_us = socket->told_us = platform_now_us();
	bool has_sent = false;
	for (size_t size; (size = tickrelay_transmit(socket->client, datagram, &to, now_us));) {
		if (is_direct((struct bytes){datagram, size})) {
			udp_send(&socket->udp, (struct bytes){datagram, size}, &to);
			continue;
		}
		send_on(socket, socket->choice.current, (struct bytes){datagram, size}, &to);
		note_relay(socket, &to);
		has_sent = true;
	}
	unsigned carriers = has_sent ? carrier_choice_note_sent(&socket->choice, now_us) : 0;
	/* Without a gateway there is nothing to choose. */
	if (socket->tunnel.ticket->gateway_count)
		send_pings(socket, carriers | (unsigned)socket->owes_udp_ping << TICKRELAY_UDP);
	tunnel_flush(&socket->tunnel, now_us);
	if (!carrier_choice_needs_tcp(&socket->choice, now_us))
		tunnel_close(&socket->tunnel);
	log_changes(socket);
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

tickrelay_carrier tickrelay_socket_carrier(const tickrelay_socket *socket)
{
	return socket->choice.current;
}

const char *tickrelay_socket_problem(const tickrelay_socket *socket)
{
	if (!carrier_choice_is_silent(&socket->choice, socket->told_us))
		return NULL;
	if (socket->tunnel.problem)
		return socket->tunnel.problem;
	return "the relay did not answer over UDP: it is down, or this network blocks UDP";
}

bool tickrelay_socket_needs_nat64(const tickrelay_socket *socket)
{
	return socket->udp.needs_nat64;
}

tickrelay_status tickrelay_socket_set_nat64(tickrelay_socket *socket, const uint8_t ip[16])
{
	return nat64_learn(&socket->udp.nat64, ip) ? TICKRELAY_OK : TICKRELAY_INVALID;
}

static bool waits_on_tcp(const tickrelay_socket *socket)
{
	return socket->choice.current == TICKRELAY_TCP && socket->tunnel.state == TUNNEL_OPEN;
}

tickrelay_descriptor tickrelay_socket_descriptor(const tickrelay_socket *socket)
{
	return waits_on_tcp(socket) ? socket->tunnel.descriptor : socket->udp.socket.descriptor;
}

int tickrelay_socket_timeout_ms(const tickrelay_socket *socket)
{
	const struct tunnel *tunnel = &socket->tunnel;
	uint64_t deadline_us = tickrelay_deadline(socket->client), now_us = platform_now_us();
	bool is_unwatched =
		tunnel->state != TUNNEL_CLOSED && (!waits_on_tcp(socket) || tunnel->out_size);
	if (deadline_us <= now_us)
		return 0;
	return (int)min((deadline_us - now_us - 1) / US_PER_MS + 1,
			is_unwatched ? OTHER_CARRIER_MS : TIMEOUT_MS_MAX);
}

uint64_t tickrelay_now_us(void)
{
	return platform_now_us();
}
