#include "gateway/core/forward.h"

#include <errno.h>

#include "gateway/core/sockets.h"
#include "protocol/bundle.h"

enum { FLOOD_FACTOR = 4 };

/* Dropping costs time too, so a client that goes far beyond its rate is not listened to. */
bool forward_admit(struct connection *connection)
{
	const struct gateway_worker *worker = connection->worker;
	uint64_t now_ms = uv_now(&worker->loop);
	if (now_ms >= connection->second_ends_ms) {
		connection->second_ends_ms = now_ms + MS_PER_S;
		connection->messages = connection->fragments = 0;
	}
	if (++connection->fragments > FLOOD_FACTOR * worker->config->gateway.datagrams_per_s)
		connection_end(connection, CLOSE_flood);
	return !connection->closing;
}

static struct writer rest_of(struct udp_packet *bundle)
{
	return writer_of(bundle->data + bundle->size, BUNDLE_BYTES_MAX - bundle->size);
}

/* Only a node's newest bundle takes more, so that its datagrams keep their order. */
static struct udp_packet *bundle_for(struct udp_port *port, const struct address *node, size_t size)
{
	union socket_name name = socket_name_of(node);
	for (unsigned i = port->queued; i--;) {
		if (memcmp(&port->out[i].peer.ipv6, &name.ipv6, sizeof name.ipv6) != 0)
			continue;
		struct writer rest = rest_of(&port->out[i]);
		if (bundle_has_space(&rest, size))
			return &port->out[i];
		break;
	}
	struct udp_packet *bundle = udp_port_next(port);
	struct writer begun = bundle_begin(bundle->data);
	bundle->peer = name;
	bundle->size = writer_size(&begun);
	port->queued++;
	return bundle;
}

void forward_up(struct connection *connection, struct bytes message)
{
	struct gateway_worker *worker = connection->worker;
	struct gateway_counters *counters = &worker->counters;
	struct reader reader = reader_of(message.data, message.size);
	struct address node;

	read_into(&reader, node.ip, sizeof node.ip);
	node.port = read_u16(&reader);
	struct bytes datagram = read_rest(&reader);

	if (++connection->messages > worker->config->gateway.datagrams_per_s) {
		counters->drops.rate_limited++;
	} else if (reader.failed || !datagram.size) {
		counters->drops.too_short++;
	} else if (!targets_find(&worker->targets, &node)) {
		counters->drops.foreign_target++;
	} else {
		struct udp_packet *bundle = bundle_for(&worker->nodes, &node, datagram.size);
		struct writer rest = rest_of(bundle);
		bundle_write_head(&rest, connection->route, datagram.size);
		write_bytes(&rest, datagram.data, datagram.size);
		bundle->size += writer_size(&rest);
		counters->up_datagrams++;
		counters->up_bytes += datagram.size;
		connection_keep_alive(connection);
	}
}

static void send_to_client(struct gateway_worker *worker, const struct address *node,
			   const struct routed_datagram *routed)
{
	struct gateway_counters *counters = &worker->counters;
	struct connection *connection = routes_find(&worker->routes, routed->route);
	uint8_t buffer[SEND_HEADROOM + GATEWAY_MESSAGE_BYTES_MAX];
	struct writer message = writer_of(buffer + SEND_HEADROOM, GATEWAY_MESSAGE_BYTES_MAX);

	write_bytes(&message, node->ip, sizeof node->ip);
	write_u16(&message, node->port);
	write_bytes(&message, routed->datagram.data, routed->datagram.size);
	if (!connection || connection->closing) {
		counters->drops.no_route++;
	} else if (!connection->carrier->send(connection, message.start, writer_size(&message))) {
		counters->drops.slow_reader++;
	} else {
		counters->down_datagrams++;
		counters->down_bytes += routed->datagram.size;
	}
}

static void forward_down(void *context, struct udp_packet *packet)
{
	struct gateway_worker *worker = context;
	struct address node = socket_name_to_address(&packet->peer);
	struct target *target = targets_find(&worker->targets, &node);
	if (!target) {
		worker->counters.drops.foreign_source++;
		return;
	}
	target->last_seen_ms = uv_now(&worker->loop);
	struct reader bundle =
		bundle_open((struct bytes){packet->data, min(packet->size, UDP_BYTES_MAX)});
	for (struct routed_datagram routed; bundle_read(&bundle, &routed);)
		send_to_client(worker, &node, &routed);
	worker->counters.drops.too_long += bundle.failed;
}

bool forward_start(struct gateway_worker *worker, struct error *error)
{
	worker->nodes.received = forward_down;
	worker->nodes.context = worker;
	worker->nodes.send_failures = &worker->counters.drops.send_failed;
	return (routes_init(&worker->routes, worker->config->gateway.max_connections) &&
		udp_port_start(&worker->nodes, &worker->loop, socket_open(SOCK_DGRAM))) ||
	       fail(error, "cannot open a UDP socket: %s", strerror(errno));
}
