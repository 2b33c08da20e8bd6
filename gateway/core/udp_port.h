/* A UDP socket that receives and sends in batches. */
#pragma once

#include <uv.h>

#include "common/socket_name.h"

enum { UDP_BATCH = 64, UDP_BYTES_MAX = 1452 };

struct udp_packet {
	union socket_name peer;
	union socket_name
		local; /* where it came to, or is to leave from; of no family if unknown */
	size_t size;   /* over UDP_BYTES_MAX if it came cut short */
	uint8_t data[UDP_BYTES_MAX];
};

typedef void udp_received(void *context, struct udp_packet *packet);

struct udp_port {
	udp_received *received;
	void *context;
	uint64_t *send_failures;

	int socket;
	uv_poll_t readable;
	unsigned queued;
	struct udp_packet in[UDP_BATCH], out[UDP_BATCH];
};

/* Set the first three fields before. */
bool udp_port_start(struct udp_port *port, uv_loop_t *loop, int socket);

/* Space for a packet. Raising `queued` has it sent with the next flush. */
struct udp_packet *udp_port_next(struct udp_port *port);
void udp_port_flush(struct udp_port *port);

/* What the kernel allows it, as it would be asked for. */
int udp_port_buffer_bytes(const struct udp_port *port);

/* All of a thread's clients share the socket, and a tick's datagrams come in bursts. */
enum { UDP_BUFFER_BYTES = 4 * 1024 * 1024 };
