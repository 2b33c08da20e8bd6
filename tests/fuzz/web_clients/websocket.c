/* One WebSocket to the real gateway, whose datagrams are checked and never sent. */
#include "gateway/tcp/websocket.h"

#include <fnmatch.h>
#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/node_list.h"
#include "gateway/core/forward.h"
#include "gateway/tcp/accept.h"
#include "protocol/bundle.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/node/clock.h"
#include "tests/fuzz/scratch.h"
#include "tests/fuzz/web_clients/web_clients.h"

/* Too few frames to count as a flood. */
enum { MESSAGES_PER_S = 10, FRAMES_MAX = 24, TURNS = 6 };

/* RFC 6455 */
enum { CONTINUATION, TEXT, BINARY, PING = 9, FIN = 0x80, MASKED = 0x80, LONG_SIZE = 126 };
enum { SWITCHING_PROTOCOLS = 101 };

static struct gateway gateway;
static struct gateway_worker worker = {&gateway, .config = &gateway.config};
static struct address game_ports[2];

/* What the gateway should have made of the frames so far. */
static struct {
	bool ended, within_message, datagram_due;
	unsigned messages;
	size_t size;
	uint8_t message[GATEWAY_MESSAGE_BYTES_MAX];
} expected;

static struct address addressee(void)
{
	struct reader message = reader_of(expected.message, expected.size);
	struct address address;
	read_into(&message, address.ip, sizeof address.ip);
	address.port = read_u16(&message);
	return address;
}

static bool is_addressed_to(const struct address *address)
{
	struct address wanted = addressee();
	return memcmp(address, &wanted, sizeof wanted) == 0;
}

/* Nothing flushes the thread's bundles, so they are still there to be seen. */
static void check_forwarded(void)
{
	REQUIRE(worker.nodes.queued == expected.datagram_due);
	if (!expected.datagram_due)
		return;
	const struct udp_packet *packet = &worker.nodes.out[0];
	struct address node = socket_name_to_address(&packet->peer);
	struct reader bundle = bundle_open((struct bytes){packet->data, packet->size});
	struct routed_datagram sent;
	REQUIRE(is_addressed_to(&node) && bundle_read(&bundle, &sent) && !reader_left(&bundle));
	REQUIRE(sent.datagram.size == expected.size - MESSAGE_ADDRESS_BYTES);
	REQUIRE(memcmp(sent.datagram.data, expected.message + MESSAGE_ADDRESS_BYTES,
		       sent.datagram.size) == 0);
	expected.datagram_due = false;
	worker.nodes.queued = 0;
}

static void start(void)
{
	static const char SETTINGS[] = "[node]\nrun_dir = .\n[gateway]\n"
				       "origins = https://game.example, https://*.cdn.example\n";
	static struct scratch_path path;
	struct error error;

	(void)signal(SIGPIPE, SIG_IGN);
	path = scratch_write("gateway.conf",
			     (struct bytes){(const uint8_t *)SETTINGS, strlen(SETTINGS)});
	REQUIRE(config_load(&gateway.config, path.text, CONFIG_FOR_GATEWAY, &error));
	gateway.config.gateway.datagrams_per_s = MESSAGES_PER_S;
	game_ports[0] = address_from_ipv4((uint8_t[]){192, 0, 2, 1}, 7700);
	game_ports[1] = (struct address){{0x20, 0x01, 0x0d, 0xb8, [15] = 2}, 7701};
	REQUIRE(node_list_write(&gateway.config, game_ports, 2, &error));
	targets_refresh(&worker.targets, &gateway.config, 0);
	REQUIRE(uv_loop_init(&worker.loop) == 0 && forward_start(&worker, &error) &&
		websocket_start(&worker, &error));
}

/* libwebsockets spins until a timer that is less than a millisecond away is due. */
static void let_gateway_work(void)
{
	node_clock_creeps = true;
	for (unsigned turn = 0; turn < TURNS; turn++)
		uv_run(&worker.loop, UV_RUN_NOWAIT);
	node_clock_creeps = false;
}

static bool is_allowed(const char *origin)
{
	return !*origin || strcmp(origin, "https://game.example") == 0 ||
	       (strlen(origin) < CONFIG_TEXT_BYTES &&
		fnmatch("https://?*.cdn.example", origin, 0) == 0);
}

static bool is_offered(const char *subprotocols)
{
	for (const char *at = subprotocols; (at = strstr(at, GATEWAY_SUBPROTOCOL)); at++)
		if ((at == subprotocols || strchr(", \t", at[-1])) &&
		    strchr(", \t", at[strlen(GATEWAY_SUBPROTOCOL)]))
			return true;
	return false;
}

static bool upgrade(int client, const char *origin, const char *subprotocols)
{
	char answer[512] = "";
	dprintf(client, "GET / HTTP/1.1\r\nHost: here\r\nUpgrade: websocket\r\n"
			"Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
			"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n");
	send_header(client, "Origin", origin);
	send_header(client, "Sec-WebSocket-Protocol", subprotocols);
	dprintf(client, "\r\n");
	let_gateway_work();
	long code = read(client, answer, sizeof answer - 1) > 0 ? status_code_of(answer) : 0;
	const struct connection *connection = LIST_FIRST(&worker.connections);
	bool upgraded = code == SWITCHING_PROTOCOLS && connection && connection->route;

	REQUIRE(!upgraded || (is_allowed(origin) && is_offered(subprotocols)));
	REQUIRE(upgraded || !is_allowed(origin) || strcmp(subprotocols, GATEWAY_SUBPROTOCOL) != 0);
	return upgraded;
}

/* Its mask is all zeros. */
static void send_frame(int client, uint8_t first_byte, struct bytes payload)
{
	uint8_t head[8] = {first_byte, MASKED | (uint8_t)payload.size};
	size_t head_size = sizeof head - sizeof(uint16_t);
	if (payload.size >= LONG_SIZE) {
		head[1] = MASKED | LONG_SIZE;
		head[2] = (uint8_t)(payload.size >> 8);
		head[3] = (uint8_t)payload.size;
		head_size = sizeof head;
	}
	struct iovec pieces[] = {{head, head_size}, {(void *)payload.data, payload.size}};
	REQUIRE(writev(client, pieces, 2) == (ssize_t)(head_size + payload.size));
	let_gateway_work();
}

static void expect(uint8_t opcode, bool final, struct bytes payload)
{
	if (opcode != CONTINUATION)
		expected.size = 0;
	expected.ended = opcode == TEXT || expected.size + payload.size > GATEWAY_MESSAGE_BYTES_MAX;
	if (expected.ended)
		return;
	memcpy(expected.message + expected.size, payload.data, payload.size);
	expected.size += payload.size;
	expected.within_message = !final;
	expected.datagram_due =
		final && ++expected.messages <= MESSAGES_PER_S &&
		expected.size > MESSAGE_ADDRESS_BYTES &&
		(is_addressed_to(&game_ports[0]) || is_addressed_to(&game_ports[1]));
}

static void try_frame(int client, uint8_t flags, struct bytes payload)
{
	uint8_t type = flags & FRAME_TEXT ? TEXT : BINARY;
	uint8_t opcode = expected.within_message ? CONTINUATION : type;
	bool final = flags & FRAME_FINAL;

	if (flags & FRAME_AFTER_PING)
		send_frame(client, FIN | PING, (struct bytes){0});
	expect(opcode, final, payload);
	send_frame(client, final ? FIN | opcode : opcode, payload);

	const struct connection *connection = LIST_FIRST(&worker.connections);
	check_forwarded();
	REQUIRE(expected.ended == (!connection || connection->closing));
}

void request_gateway(const char *origin, const char *subprotocols, struct reader *frames)
{
	struct address peer = address_from_ipv4((uint8_t[]){192, 0, 2, 9}, 1);
	struct part frame;
	int ends[2];

	if (!worker.clear_host)
		start();
	memset(&expected, 0, sizeof expected);
	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	accept_client(&worker, ends[1], &peer);
	expected.ended = !upgrade(ends[0], origin, subprotocols);
	for (unsigned i = 0; i < FRAMES_MAX && !expected.ended && read_part(frames, &frame); i++)
		try_frame(ends[0], frame.kind, read_rest(&frame.body));
	close(ends[0]);
	let_gateway_work();
	REQUIRE(!gateway.admission.connection_count && !gateway.admission.networks);
}
