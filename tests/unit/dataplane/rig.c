#include "tests/unit/dataplane/rig.h"

#include <rte_eth_ring.h>
#include <rte_ethdev.h>
#include <rte_ip.h>
#include <rte_udp.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "dataplane/dpdk/eal.h"

/* Addresses set aside for benchmarks. Each host has one of 65,536, and a port. */
#define RELAY_IP RTE_IPV4(198U, 18, 0, 2)
#define FIRST_HOST_IP RTE_IPV4(198U, 19, 0, 0)
enum { FIRST_HOST_PORT = 40000 };

struct __rte_aligned(2) __attribute__((packed)) headers
{
	struct rte_ether_hdr ethernet;
	struct rte_ipv4_hdr ip;
	struct rte_udp_hdr udp;
};

void rig_abort(const char *what, const char *file, int line)
{
	fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
	_exit(EXIT_FAILURE);
}

static void require_success(bool succeeded, const struct error *error)
{
	if (!succeeded)
		rig_abort(error->text, __FILE__, __LINE__);
}

void rig_init(struct rig *rig)
{
	REQUIRE(sodium_init() >= 0);
	*rig = (struct rig){.now_us = US_PER_S, .keys.count = 1};
	rig->keys.keys[0] = fleet_key_from_secret((const uint8_t[KEY_BYTES]){1});

	struct error error;
	require_success(config_load(&rig->config, "/dev/null", CONFIG_FOR_CLI, &error), &error);
	/* To DPDK this kind means no device at all: the rig brings its own. */
	rig->config.dataplane.device.kind = DEVICE_SOCKET;
	rig->config.dataplane.cores.count = 1;
	rig->config.dataplane.hugepages = false;
	rig->config.dataplane.max_rooms = 8;
	rig->config.dataplane.max_players = 512;
	rig->config.dataplane.history_mb = 64;
	uint32_t ip = htobe32(RELAY_IP);
	memcpy(rig->config.dataplane.address.ip, &ip, sizeof ip);
}

static void start_dpdk(struct config *config)
{
	char *folder = strcpy(config->node.run_dir, "/tmp/tickrelay-XXXXXX"); /* NOLINT: it fits */
	REQUIRE(mkdtemp(folder));
	struct error error;
	bool started = eal_start(config, &error);
	rmdir(folder);
	require_success(started, &error);
}

static struct rte_ring *new_ring(void)
{
	static unsigned made;
	char name[RTE_RING_NAMESIZE];
	snprintf(name, sizeof name, "rig-%u", made++);
	struct rte_ring *ring =
		rte_ring_create(name, RIG_RING_SLOTS, SOCKET_ID_ANY, RING_F_SP_ENQ | RING_F_SC_DEQ);
	REQUIRE(ring);
	return ring;
}

void rig_start(struct rig *rig)
{
	static bool dpdk_runs;
	if (!dpdk_runs)
		start_dpdk(&rig->config);
	dpdk_runs = true;

	unsigned cores = rig->config.dataplane.cores.count;
	for (unsigned i = 0; i < cores; i++) {
		rig->rx[i] = new_ring();
		rig->tx[i] = new_ring();
	}
	int port = rte_eth_from_rings(rig->rx[0]->name, rig->rx, cores, rig->tx, cores, 0);
	REQUIRE(port >= 0);
	rig_start_on(rig, (uint16_t)port);
}

void rig_start_on(struct rig *rig, uint16_t port)
{
	unsigned cores = rig->config.dataplane.cores.count;
	struct error error;
	rig->device = dpdk_device_adopt(&port, &rig->config, &error);
	require_success(rig->device, &error);
	struct config for_engines = rig->config;
	for_engines.dataplane.hugepages = rig->prefault;
	for_engines.lines[CONFIG_dataplane_hugepages] = 1;
	for (unsigned i = 0; i < cores; i++) {
		struct worker *worker = &rig->workers[i];
		require_success(worker_open(worker, rig->device->queues[i], &error), &error);
		REQUIRE(worker_start_engine(worker, i, &for_engines, &rig->keys, rig->now_us));
		worker->control_listens = true;
	}
}

static void empty(struct rte_ring *ring)
{
	void *frame;
	while (rte_ring_dequeue(ring, &frame) == 0)
		rte_pktmbuf_free(frame);
}

void rig_stop_workers(struct rig *rig)
{
	for (unsigned i = 0; i < rig->config.dataplane.cores.count; i++) {
		worker_stop_engine(&rig->workers[i], rig->now_us);
		worker_close(&rig->workers[i]);
	}
}

bool rig_close(struct rig *rig)
{
	unsigned cores = rig->config.dataplane.cores.count;
	for (unsigned i = 0; i < cores; i++) {
		empty(rig->rx[i]);
		empty(rig->tx[i]);
	}
	bool whole = rig->device->close(rig->device);
	for (unsigned i = 0; i < cores; i++) {
		rte_ring_free(rig->rx[i]);
		rte_ring_free(rig->tx[i]);
	}
	return whole;
}

struct rte_mbuf *rig_hoard(const struct rig *rig, enum pool_kind kind)
{
	struct rte_mbuf *chain = NULL;
	for (struct rte_mbuf *next;
	     (next = rte_pktmbuf_alloc(rig_queue(rig, 0)->pools.of[kind]));) {
		next->next = chain;
		chain = next;
	}
	return chain;
}

size_t rig_drain_reports(struct rig *rig, unsigned core)
{
	size_t size = byte_ring_size(&rig->workers[core].reports);
	byte_ring_consume(&rig->workers[core].reports, size);
	return size;
}

static void ask_for_room(struct rig *rig, unsigned core, const struct room_settings *settings,
			 const struct schema *schema, unsigned players)
{
	static uint32_t serial;
	static uint8_t buffer[IPC_BYTES_MAX];
	uint8_t schema_buffer[SCHEMA_BYTES_MAX];
	struct writer encoded = writer_of(schema_buffer, sizeof schema_buffer);
	if (settings->mode == MODE_STATE)
		schema_write(&encoded, schema);
	struct ipc_create create = {.settings = *settings,
				    .seat_count = (uint16_t)players,
				    .schema_size = (uint16_t)writer_size(&encoded)};
	randombytes_buf(create.identity.instance, sizeof create.identity.instance);
	randombytes_buf(create.identity.secret, sizeof create.identity.secret);
	snprintf(create.identity.name, sizeof create.identity.name, "room-%u", ++serial);

	struct writer writer = writer_of(buffer, sizeof buffer);
	ipc_begin(&writer, IPC_CREATE, core, serial);
	write_bytes(&writer, &create, sizeof create);
	write_bytes(&writer, schema_buffer, create.schema_size);
	for (unsigned i = 0; i < players; i++) {
		struct seat_request seat = {.role = TICKRELAY_PLAYER};
		snprintf(seat.name, sizeof seat.name, "player-%u", i);
		write_bytes(&writer, &seat, sizeof seat);
	}
	REQUIRE(byte_ring_push(&rig->workers[core].commands, ipc_finish(&writer),
			       (struct bytes){0}));
}

static struct reader await_answer(struct rig *rig, unsigned core)
{
	worker_poll(&rig->workers[core], rig->now_us);
	struct bytes reports = byte_ring_peek(&rig->workers[core].reports);
	struct reader reader = reader_of(reports.data, reports.size);
	for (;;) {
		struct ipc_header header;
		read_into(&reader, &header, sizeof header);
		REQUIRE(!reader.failed && header.type != IPC_ERROR);
		if (header.request)
			return reader;
		read_bytes(&reader, header.size - sizeof header);
	}
}

void rig_create_room(struct rig *rig, unsigned core, const struct room_settings *settings,
		     const struct schema *schema, unsigned players, struct ticket *tickets)
{
	ask_for_room(rig, core, settings, schema, players);
	struct reader answer = await_answer(rig, core);
	struct ipc_room room;
	read_into(&answer, &room, sizeof room);
	for (unsigned i = 0; i < players; i++) {
		struct seat_report seat;
		read_into(&answer, &seat, sizeof seat);
		struct ticket *ticket = &tickets[i];
		*ticket = (struct ticket){.node_count = 1, .room = "room", .player = "player"};
		ticket->nodes[0] = config_public_address(&rig->config);
		ticket->pass = (struct pass){rig->keys.keys[0].id, {0}, seat.seat, seat.generation};
		memcpy(ticket->pass.instance, room.identity.instance, INSTANCE_BYTES);
		seat_key_derive(ticket->seat_key, &rig->keys.keys[0], &ticket->pass);
	}
	REQUIRE(!answer.failed);
	rig_drain_reports(rig, core);
}

void rig_tell(struct worker *worker, enum ipc_type type, struct bytes body)
{
	struct ipc_header header = {(uint32_t)(sizeof header + body.size), (uint16_t)type,
				    .core = (uint16_t)worker->index};
	REQUIRE(byte_ring_push(&worker->commands, BYTES_OF(header), body));
}

void rig_set_standby(struct rig *rig, unsigned core, const uint8_t instance[INSTANCE_BYTES])
{
	struct ipc_room_node message = {.node = {.count = 1}};
	message.node.addresses[0] = address_from_ipv4((const uint8_t[]){198, 18, 0, 3}, 7700);
	memcpy(message.instance, instance, INSTANCE_BYTES);
	rig_tell(&rig->workers[core], IPC_STANDBY, BYTES_OF(message));
	worker_poll(&rig->workers[core], rig->now_us);
}

struct rte_mbuf *rig_packet(const struct rig *rig, uint32_t host, unsigned core,
			    struct bytes payload)
{
	const struct dpdk_queue *queue = rig_queue(rig, core);
	struct rte_mbuf *frame =
		rte_pktmbuf_alloc(rig->hosts_pool ?: queue->pools.of[POOL_PACKETS]);
	REQUIRE(frame);
	uint16_t udp_size = (uint16_t)(sizeof(struct rte_udp_hdr) + payload.size);
	struct rte_ipv4_hdr ip = {
		.version_ihl = RTE_IPV4_VHL_DEF,
		.total_length = htobe16(sizeof ip + udp_size),
		.time_to_live = 64,
		.next_proto_id = IPPROTO_UDP,
		.src_addr = htobe32(FIRST_HOST_IP + (host & UINT16_MAX)),
		.dst_addr = htobe32(RELAY_IP),
	};
	ip.hdr_checksum = rte_ipv4_cksum(&ip);
	struct headers headers = {
		.ethernet = {.src_addr = {{2, 0, 0, 0, 0, 1}},
			     .ether_type = htobe16(ETHERNET_IPV4)},
		.ip = ip,
		.udp = {htobe16(FIRST_HOST_PORT + (host >> 16)),
			htobe16(queue->netif.first_port + core), htobe16(udp_size), 0},
	};
	memcpy(&headers.ethernet.dst_addr, queue->netif.mac, MAC_BYTES);

	frame->pkt_len = frame->data_len = (uint16_t)(sizeof headers + payload.size);
	struct writer writer = writer_of(rte_pktmbuf_mtod(frame, void *), frame->data_len);
	write_bytes(&writer, &headers, sizeof headers);
	write_bytes(&writer, payload.data, payload.size);
	return frame;
}

uint32_t rig_host_of(const struct rte_mbuf *frame)
{
	struct headers headers;
	memcpy(&headers, rte_pktmbuf_mtod(frame, void *), sizeof headers);
	return (be32toh(headers.ip.dst_addr) - FIRST_HOST_IP) |
	       (uint32_t)(be16toh(headers.udp.dst_port) - FIRST_HOST_PORT) << 16;
}

void rig_flatten(struct flat_frame *flat, const struct rte_mbuf *frame)
{
	struct writer writer = writer_of(flat->bytes, sizeof flat->bytes);
	unsigned segments = 0, segment_count = frame->nb_segs, size = frame->pkt_len;
	for (const struct rte_mbuf *segment = frame; segment; segment = segment->next, segments++) {
		REQUIRE(segment->data_len);
		write_bytes(&writer, rte_pktmbuf_mtod(segment, void *), segment->data_len);
	}
	flat->size = writer_size(&writer);
	REQUIRE(flat->size == size && segments == segment_count);
}

bool rig_is_sound_udp(const struct flat_frame *flat)
{
	struct headers headers;
	memcpy(&headers, flat->bytes, sizeof headers);
	struct rte_ipv4_hdr ip = headers.ip;
	size_t udp_size = flat->size - offsetof(struct headers, udp);
	uint32_t sum = rte_raw_cksum(flat->bytes + offsetof(struct headers, udp), udp_size) +
		       rte_ipv4_phdr_cksum(&ip, 0);
	return be16toh(ip.total_length) == sizeof ip + udp_size &&
	       be16toh(headers.udp.dgram_len) == udp_size && rte_ipv4_cksum(&ip) == 0 &&
	       headers.udp.dgram_cksum && sum % UINT16_MAX == 0;
}
