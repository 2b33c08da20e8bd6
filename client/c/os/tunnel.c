#include "client/c/os/tunnel.h"

#include <sodium.h>

#include "client/c/base/websocket.h"
#include "protocol/gateway.h"
#include "protocol/numbers.h"

enum {
	ADDRESS_BYTES = sizeof(struct address),
	/* A dead machine refuses nothing, so at first each address has less than a slow link needs.
	 */
	FIRST_OPEN_US = 3 * US_PER_S,
	OPEN_US = 20 * US_PER_S,
	OPEN_DOUBLINGS_MAX = 3,
	/* TCP can take minutes to notice that the network has changed. */
	SILENCE_US = 4 * US_PER_S,
	FIRST_RETRY_US = 100 * US_PER_MS,
	RETRY_DOUBLINGS_MAX = 5,
};

#define NO_UDP "no answer over UDP, which may be blocked, and "
#define NO_ANSWER "the relay answers neither over UDP nor through the gateway"

static unsigned count_addresses(const struct ticket *ticket)
{
	unsigned count = 0;
	for (unsigned i = 0; i < ticket->gateway_count; i++)
		count += ticket->hints[i].address_count;
	return count;
}

void tunnel_close(struct tunnel *tunnel)
{
	if (tunnel->state != TUNNEL_CLOSED)
		platform_tcp_close(tunnel->descriptor);
	tunnel->state = TUNNEL_CLOSED;
}

/* Each address is tried at once; after that the pauses grow, and differ between players. */
static void fail(struct tunnel *tunnel, const char *problem, uint64_t now_us)
{
	unsigned rounds = ++tunnel->failures / (unsigned)max(count_addresses(tunnel->ticket), 1);
	uint32_t pause_us = rounds ? FIRST_RETRY_US << min(rounds, RETRY_DOUBLINGS_MAX) : 0;
	tunnel->unopened += tunnel->state != TUNNEL_OPEN;
	tunnel_close(tunnel);
	tunnel->attempts++;
	tunnel->problem = problem;
	tunnel->retry_us = now_us + pause_us / 2 + randombytes_uniform(pause_us / 2);
}

/* For connecting, and again for the upgrade. It doubles with each round in which none has opened.
 */
static uint64_t open_timeout_us(const struct tunnel *tunnel)
{
	unsigned count = count_addresses(tunnel->ticket);
	return count > 1 ? min((uint64_t)FIRST_OPEN_US
				       << min(tunnel->unopened / count, OPEN_DOUBLINGS_MAX),
			       OPEN_US)
			 : OPEN_US;
}

static void start(struct tunnel *tunnel, uint64_t now_us)
{
	const struct ticket *ticket = tunnel->ticket;
	unsigned count = count_addresses(ticket), gateway = 0;
	if (!count) {
		tunnel->problem = NO_UDP "the ticket has no gateway's address";
		return;
	}
	unsigned index = tunnel->attempts % count;
	while (index >= ticket->hints[gateway].address_count)
		index -= ticket->hints[gateway++].address_count;
	const struct address *address = &ticket->hints[gateway].addresses[index];
	tickrelay_address to = {.port = address->port};
	memcpy(to.ip, address->ip, sizeof to.ip);
	if (tunnel->nat64 && ip_is_ipv4(to.ip))
		to = nat64_translate(tunnel->nat64, &to);
	if (!platform_tcp_open(&tunnel->descriptor, &to)) {
		fail(tunnel, NO_UDP "the gateway is down, or cannot be reached", now_us);
		return;
	}
	struct writer request = writer_of(tunnel->out, sizeof tunnel->out);
	websocket_write_request(&request, ticket->gateways[gateway]);
	tunnel->out_size = writer_size(&request);
	tunnel->in_start = tunnel->in_end = 0;
	tunnel->state = TUNNEL_CONNECTING;
	tunnel->give_up_us = now_us + open_timeout_us(tunnel);
	if (!tunnel->problem)
		tunnel->problem = NO_UDP "the gateway did not open";
}

static void lose(struct tunnel *tunnel, uint64_t now_us)
{
	fail(tunnel,
	     tunnel->state == TUNNEL_CONNECTING ? NO_UDP "the gateway is down, or cannot be reached"
						: NO_UDP "the gateway closed the connection",
	     now_us);
}

void tunnel_flush(struct tunnel *tunnel, uint64_t now_us)
{
	size_t size = tunnel->out_size;
	if (tunnel->state == TUNNEL_CLOSED || !size)
		return;
	enum platform_result result = platform_tcp_send(tunnel->descriptor, tunnel->out, &size);
	if (result == PLATFORM_BROKEN)
		lose(tunnel, now_us);
	if (result != PLATFORM_DONE)
		return;
	tunnel->out_size -= size;
	memmove(tunnel->out, tunnel->out + size, tunnel->out_size);
	if (tunnel->state == TUNNEL_CONNECTING) {
		tunnel->state = TUNNEL_UPGRADING;
		tunnel->give_up_us = now_us + open_timeout_us(tunnel);
	}
}

static void queue(struct tunnel *tunnel, enum websocket_opcode opcode, struct bytes payload)
{
	struct writer rest =
		writer_of(tunnel->out + tunnel->out_size, sizeof tunnel->out - tunnel->out_size);
	websocket_write_frame(&rest, opcode, payload);
	tunnel->out_size += rest.failed ? 0 : writer_size(&rest);
}

void tunnel_send(struct tunnel *tunnel, struct bytes datagram, const tickrelay_address *to,
		 uint64_t now_us)
{
	if (tunnel->state != TUNNEL_CLOSED && now_us > tunnel->give_up_us)
		fail(tunnel,
		     tunnel->state == TUNNEL_OPEN ? NO_ANSWER : NO_UDP "the gateway did not open",
		     now_us);
	if (tunnel->state == TUNNEL_CLOSED && now_us >= tunnel->retry_us)
		start(tunnel, now_us);
	if (tunnel->out_size > sizeof tunnel->out / 2)
		tunnel_flush(tunnel, now_us);
	if (tunnel->state != TUNNEL_OPEN)
		return;
	uint8_t buffer[ADDRESS_BYTES + DATAGRAM_BYTES_MAX];
	struct writer message = writer_of(buffer, sizeof buffer);
	write_bytes(&message, to->ip, sizeof to->ip);
	write_u16(&message, to->port);
	write_bytes(&message, datagram.data, datagram.size);
	queue(tunnel, WEBSOCKET_BINARY, writer_bytes(&message));
	tunnel->give_up_us = min(tunnel->give_up_us, now_us + SILENCE_US);
}

static const char *explain_close(struct bytes payload)
{
	switch (payload.size < 2 ? 0 : payload.data[0] << 8 | payload.data[1]) {
	case GATEWAY_ADDRESS_FULL:
		return NO_UDP "the gateway refuses: too many connections from this address";
	case GATEWAY_FULL:
		return NO_UDP "the gateway refuses: too many connections";
	default:
		return NO_UDP "the gateway closed the connection";
	}
}

static bool read_more(struct tunnel *tunnel, uint64_t now_us)
{
	tunnel->in_end -= tunnel->in_start;
	memmove(tunnel->in, tunnel->in + tunnel->in_start, tunnel->in_end);
	tunnel->in_start = 0;
	size_t size = sizeof tunnel->in - tunnel->in_end;
	enum platform_result result =
		size ? platform_tcp_receive(tunnel->descriptor, tunnel->in + tunnel->in_end, &size)
		     : PLATFORM_BROKEN;
	if (result == PLATFORM_BROKEN)
		lose(tunnel, now_us);
	tunnel->in_end += result == PLATFORM_DONE ? size : 0;
	return result == PLATFORM_DONE;
}

/* The answer to the upgrade counts as a frame with no opcode. */
static enum websocket_result read_frame(struct tunnel *tunnel, struct websocket_frame *frame)
{
	struct reader stream =
		reader_of(tunnel->in + tunnel->in_start, tunnel->in_end - tunnel->in_start);
	*frame = (struct websocket_frame){0};
	enum websocket_result result = tunnel->state == TUNNEL_OPEN
					       ? websocket_read_frame(&stream, frame)
					       : websocket_read_response(&stream);
	tunnel->in_start = tunnel->in_end - reader_left(&stream);
	if (result == WEBSOCKET_READ && tunnel->state != TUNNEL_OPEN) {
		tunnel->state = TUNNEL_OPEN;
		tunnel->unopened = 0;
		tunnel->problem = tunnel->failures ? tunnel->problem : NO_ANSWER;
		tunnel->give_up_us = UINT64_MAX;
	}
	return result;
}

/* So that a flood of frames without datagrams can't keep the game inside a pump. */
enum { READS_MAX = 256 };

bool tunnel_receive(struct tunnel *tunnel, struct bytes *datagram, uint64_t now_us)
{
	for (unsigned i = 0; i < READS_MAX && tunnel->state >= TUNNEL_UPGRADING; i++) {
		struct websocket_frame frame;
		enum websocket_result result = read_frame(tunnel, &frame);
		if (result == WEBSOCKET_BAD) {
			fail(tunnel, NO_UDP "the gateway's address takes no WebSocket without TLS",
			     now_us);
		} else if (result == WEBSOCKET_INCOMPLETE) {
			if (!read_more(tunnel, now_us))
				break;
		} else if (frame.opcode == WEBSOCKET_CLOSE) {
			fail(tunnel, explain_close(frame.payload), now_us);
		} else if (frame.opcode == WEBSOCKET_PING) {
			queue(tunnel, WEBSOCKET_PONG, frame.payload);
		} else if (frame.opcode == WEBSOCKET_BINARY && frame.payload.size > ADDRESS_BYTES) {
			*datagram = (struct bytes){frame.payload.data + ADDRESS_BYTES,
						   frame.payload.size - ADDRESS_BYTES};
			tunnel->failures = 0;
			tunnel->problem = NULL;
			tunnel->give_up_us = UINT64_MAX;
			return true;
		}
	}
	return false;
}
