#include "gateway/quic/quic_port.h"

#include <errno.h>
#include <linux/filter.h>
#include <sodium.h>
#include <stdlib.h>

#include "common/array.h"
#include "gateway/core/sockets.h"

enum { LONG_HEADER = 0x80, SHORT_HEADER_ID_AT = 1, LONG_HEADER_ID_AT = 6 };

static struct webtransport_list *bucket_of(struct quic_port *port, const uint8_t *id)
{
	uint32_t bits;
	memcpy(&bits, id + 1, sizeof bits);
	return &port->buckets[bits % QUIC_BUCKETS];
}

static struct webtransport *find(struct quic_port *port, const ngtcp2_version_cid *ids)
{
	if (ids->dcidlen != QUIC_ID_BYTES)
		return NULL;
	struct webtransport *at = LIST_FIRST(bucket_of(port, ids->dcid));
	while (at && memcmp(at->name, ids->dcid, sizeof at->name) != 0)
		at = LIST_NEXT(at, bucket);
	return at;
}

static void send_answer(struct udp_port *udp, const struct udp_packet *question, ngtcp2_ssize size)
{
	struct udp_packet *answer = udp_port_next(udp);
	answer->peer = question->peer;
	answer->local = question->local;
	answer->size = (size_t)size;
	udp->queued += size > 0;
}

static void offer_version(struct udp_port *udp, const struct udp_packet *packet,
			  const ngtcp2_version_cid *ids)
{
	static const uint32_t VERSION = NGTCP2_PROTO_VER_V1;
	send_answer(udp, packet,
		    ngtcp2_pkt_write_version_negotiation(udp_port_next(udp)->data, UDP_BYTES_MAX, 0,
							 ids->scid, ids->scidlen, ids->dcid,
							 ids->dcidlen, &VERSION, 1));
}

/* The id that it gives the client leads back to this thread, and names the connection to come. */
static void send_retry(struct quic_port *port, const struct udp_packet *packet,
		       const ngtcp2_pkt_hd *head)
{
	struct udp_port *udp = &port->server.udp;
	uint8_t token[NGTCP2_CRYPTO_MAX_RETRY_TOKENLEN];
	ngtcp2_cid id = {.datalen = QUIC_ID_BYTES};
	randombytes_buf(id.data, id.datalen);
	id.data[0] = (uint8_t)port->server.worker->index;
	ngtcp2_ssize size = ngtcp2_crypto_generate_retry_token(
		token, port->token_key, sizeof port->token_key, head->version, &packet->peer.any,
		socket_name_size(&packet->peer), &id, &head->dcid, uv_hrtime());
	if (size > 0)
		send_answer(udp, packet,
			    ngtcp2_crypto_write_retry(udp_port_next(udp)->data, UDP_BYTES_MAX,
						      head->version, &head->scid, &id, &head->dcid,
						      token, (size_t)size));
}

/* Nothing is kept, and no signature made, for an address that has not answered a Retry. */
static struct webtransport *admit(struct quic_port *port, const struct udp_packet *packet)
{
	const struct config *config = port->server.worker->config;
	ngtcp2_pkt_hd head;
	ngtcp2_cid first_id;
	if (!handshake_budget_allows(&port->handshakes, uv_hrtime()) ||
	    ngtcp2_accept(&head, packet->data, packet->size) != 0)
		return NULL;
	ngtcp2_vec token = quic_token_of(&head);
	if (!token.len || token.base[0] != NGTCP2_CRYPTO_TOKEN_MAGIC_RETRY) {
		send_retry(port, packet, &head);
		return NULL;
	}
	if (ngtcp2_crypto_verify_retry_token(
		    &first_id, token.base, token.len, port->token_key, sizeof port->token_key,
		    head.version, &packet->peer.any, socket_name_size(&packet->peer), &head.dcid,
		    config->gateway.handshake_s * NGTCP2_SECONDS, uv_hrtime()) != 0)
		return NULL;
	return webtransport_new(&port->server, bucket_of(port, head.dcid.data), packet, &head,
				&first_id);
}

static void on_packet(void *context, struct udp_packet *packet)
{
	struct quic_port *port = context;
	ngtcp2_version_cid ids;
	if (!packet->size || packet->size > UDP_BYTES_MAX)
		return;
	int failure =
		ngtcp2_pkt_decode_version_cid(&ids, packet->data, packet->size, QUIC_ID_BYTES);
	if (failure && failure != NGTCP2_ERR_VERSION_NEGOTIATION)
		return;
	if (ids.version && ids.version != NGTCP2_PROTO_VER_V1) {
		if (packet->size >= NGTCP2_MAX_UDP_PAYLOAD_SIZE)
			offer_version(&port->server.udp, packet, &ids);
		return;
	}
	struct webtransport *webtransport = find(port, &ids);
	if (webtransport && webtransport->connection.route) {
		webtransport_receive(webtransport, packet);
		return;
	}
	uint64_t began_ns = uv_hrtime();
	if (!webtransport && !(webtransport = admit(port, packet)))
		return;
	webtransport_receive(webtransport, packet);
	handshake_budget_charge(&port->handshakes, began_ns, uv_hrtime());
}

/* By an id's first byte, so that a client whose address changes stays with its thread. */
static bool steer(int socket, unsigned thread_count)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, LONG_HEADER, 0, 2),
		BPF_STMT(BPF_LD | BPF_B | BPF_ABS, LONG_HEADER_ID_AT),
		BPF_STMT(BPF_JMP | BPF_JA, 1),
		BPF_STMT(BPF_LD | BPF_B | BPF_ABS, SHORT_HEADER_ID_AT),
		BPF_STMT(BPF_ALU | BPF_MOD | BPF_K, thread_count),
		BPF_STMT(BPF_RET | BPF_A, 0),
	};
	struct sock_fprog program = {COUNT_OF(rules), rules};
	return setsockopt(socket, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program, sizeof program) ==
	       0;
}

/* Each client must be answered from the address that it sent to. */
static bool ask_for_destinations(int socket)
{
	return setsockopt(socket, IPPROTO_IPV6, IPV6_RECVPKTINFO, &(int){true}, sizeof(int)) == 0 ||
	       setsockopt(socket, IPPROTO_IP, IP_PKTINFO, &(int){true}, sizeof(int)) == 0;
}

bool quic_port_start(struct gateway_worker *worker, struct error *error)
{
	const struct address *address = &worker->config->gateway.bind;
	char shown[ADDRESS_TEXT_BYTES];
	struct quic_port *port = worker->quic = calloc(1, sizeof *port);
	unsigned capacity = worker->config->gateway.max_connections + REFUSED_MAX + 1;
	if (!port || sodium_init() < 0 ||
	    !deadlines_init(&port->server.deadlines, &worker->loop, capacity,
			    webtransport_deadline_due) ||
	    gnutls_priority_init(&port->server.priorities, QUIC_TLS_PRIORITIES, NULL))
		return fail(error, "WebTransport did not start");
	randombytes_buf(port->token_key, sizeof port->token_key);
	port->server.worker = worker;
	port->server.udp.received = on_packet;
	port->server.udp.context = port;
	port->server.udp.send_failures = &worker->counters.drops.send_failed;
	address_format(address, shown);
	int socket = socket_open_shared(SOCK_DGRAM, address, worker->index == 0);
	return (udp_port_start(&port->server.udp, &worker->loop, socket) &&
		steer(socket, worker->gateway->worker_count) && ask_for_destinations(socket)) ||
	       config_fail(
		       worker->config, CONFIG_gateway_bind, error,
		       "cannot take UDP at %s: %s; choose another port, or set webtransport = no",
		       shown, strerror(errno));
}
