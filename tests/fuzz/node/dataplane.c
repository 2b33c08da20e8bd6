/* The dataplane's side of the socket. */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <signal.h>

#include "control/rooms/link.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/node/node.h"
#include "tests/fuzz/scratch.h"

static struct evconnlistener *listener;

static struct {
	struct bufferevent *socket;
	bool honest; /* nothing has been forged */
	struct bytes greeting, answer;
	enum ipc_type answer_type;
} fake;

static void send_message(enum ipc_type type, uint32_t request, struct bytes body)
{
	struct ipc_header header = {(uint32_t)(sizeof header + body.size), type, 0, request};
	if (!fake.socket)
		return;
	bufferevent_write(fake.socket, &header, sizeof header);
	if (body.size)
		bufferevent_write(fake.socket, body.data, body.size);
}

static void send_stats(void)
{
	struct ipc_stats head = {.uptime_us = node_now_us(), .link_up = true};
	uint8_t buffer[sizeof head + sizeof hosted_counters];
	struct writer body = writer_of(buffer, sizeof buffer);

	hosted_counters.polls++;
	write_bytes(&body, &head, sizeof head);
	write_bytes(&body, &hosted_counters, sizeof hosted_counters);
	send_message(IPC_STATS, 0, writer_bytes(&body));
}

static bool tell_control(void *context, struct bytes head, struct bytes tail)
{
	struct ipc_header header;
	(void)context;
	memcpy(&header, head.data, sizeof header);
	REQUIRE(header.size == head.size + tail.size);
	if (!fake.socket)
		return false;
	if (header.request && fake.answer.data) {
		send_message(fake.answer_type, header.request, fake.answer);
		fake.answer = (struct bytes){0};
		return true;
	}
	bufferevent_write(fake.socket, head.data, head.size);
	if (tail.size)
		bufferevent_write(fake.socket, tail.data, tail.size);
	return true;
}

static void on_readable(struct bufferevent *socket, void *context)
{
	struct evbuffer *input = bufferevent_get_input(socket);
	struct ipc_header header;
	(void)context;
	while (evbuffer_copyout(input, &header, sizeof header) == sizeof header &&
	       evbuffer_get_length(input) >= header.size) {
		struct bytes message = {evbuffer_pullup(input, header.size), header.size};
		hosted_command(message);
		evbuffer_drain(input, header.size);
	}
	hosted_work();
}

static void hang_up(void)
{
	if (fake.socket)
		bufferevent_free(fake.socket);
	fake.socket = NULL;
}

static void on_cut_off(struct bufferevent *socket, short what, void *context)
{
	(void)socket, (void)what, (void)context;
	REQUIRE(!fake.honest);
	hang_up();
}

static void on_connect(struct evconnlistener *from, evutil_socket_t socket, struct sockaddr *peer,
		       int size, void *context)
{
	struct ipc_hello hello = {
		.version = IPC_VERSION,
		.core_count = 1,
		.boot_id = 1,
		.address_count = 1,
		.addresses = {address_from_ipv4((uint8_t[]){192, 0, 2, 1}, 7700)},
	};
	(void)from, (void)peer, (void)size, (void)context;

	hang_up();
	fake.socket = must(bufferevent_socket_new(fuzzed_node.loop, socket, BEV_OPT_CLOSE_ON_FREE));
	bufferevent_setcb(fake.socket, on_readable, NULL, on_cut_off, NULL);
	bufferevent_enable(fake.socket, EV_READ);
	send_message(IPC_HELLO, 0, fake.greeting.data ? fake.greeting : BYTES_OF(hello));
	fake.greeting = (struct bytes){0};
	send_stats();
}

void fake_dataplane_listen(void)
{
	struct sockaddr_un address = scratch_socket(DATAPLANE_SOCKET_NAME);
	(void)signal(SIGPIPE, SIG_IGN);
	listener = evconnlistener_new_bind(fuzzed_node.loop, on_connect, NULL, 0, -1,
					   (struct sockaddr *)&address, sizeof address);
	REQUIRE(listener);
}

void fake_dataplane_restart(void)
{
	hang_up();
	hosted_restart(&fuzzed_node.keys, tell_control);
	memset(&fake, 0, sizeof fake);
	fake.honest = true;
	node_run(0);
}

void fake_dataplane_advance(void)
{
	players_play();
	hosted_work();
	send_stats();
}

void fake_dataplane_command(enum ipc_type type, struct bytes body)
{
	size_t size = sizeof(struct ipc_header) + body.size;
	struct writer message = writer_of(must(malloc(size)), size);
	fake.honest &= type != IPC_SYNC; /* control takes a SYNCED too many amiss */
	ipc_begin(&message, type, 0, 0);
	write_bytes(&message, body.data, body.size);
	hosted_command(ipc_finish(&message));
	free(message.start);
	hosted_work();
}

void fake_dataplane_forge(enum ipc_type type, struct bytes body)
{
	fake.honest = false;
	send_message(type, 0, body);
}

void fake_dataplane_forge_answer(enum ipc_type type, struct bytes body)
{
	fake.honest = false;
	fake.answer_type = type;
	fake.answer = body;
}

void fake_dataplane_forge_greeting(struct bytes hello)
{
	fake.honest = false;
	fake.greeting = hello;
	hang_up();
}

void fake_dataplane_garble(struct bytes stream)
{
	fake.honest = false;
	if (fake.socket && stream.size)
		bufferevent_write(fake.socket, stream.data, stream.size);
}
