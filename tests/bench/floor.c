/*
 * The floor: the least that an authenticated player-tick can cost on DPDK with libsodium's calls.
 * In: find the seat, check a tag over two inputs, keep one. Out: hash the new frame, sum the body,
 * and give each seat a tagged header chained to one shared slice. It has no protocol, timer or
 * driver. Prints one JSON object.
 *
 *	bench-floor EAL-OPTIONS -- ROOMS SEATS FRAMES-PER-DATAGRAM
 */
#include <rte_eal.h>
#include <rte_ip.h>
#include <rte_mbuf.h>
#include <sodium.h>
#include <stdlib.h>

#include "protocol/limits.h"
#include "tests/bench/stopwatch.h"

enum {
	WIRE_BYTES = 42,
	HEAD_BYTES = 16,
	INPUT_BYTES = 16,
	PRIVATE_BYTES = WIRE_BYTES + HEAD_BYTES + TAG_BYTES,
	LOG_BYTES = 8192,
	BURST = 32,
	SETTLING_PASSES = 4,
	PASSES = 60,
};

struct __rte_cache_aligned seat {
	uint8_t wire[WIRE_BYTES], key[crypto_shorthash_KEYBYTES], input[INPUT_BYTES];
	uint32_t packets;
};

static unsigned room_count, room_size, depth;
static struct seat *seats;
static uint32_t *arrivals;
static struct rte_mbuf **logs;
static struct rte_mempool *packet_pool, *slice_pool;
static volatile uint64_t tags_seen;
static struct stopwatch watch;

static void require(bool condition, const char *complaint)
{
	if (!condition)
		rte_exit(EXIT_FAILURE, "%s\n", complaint);
}

static uint8_t *payload_of(struct rte_mbuf *packet)
{
	return rte_pktmbuf_mtod_offset(packet, uint8_t *, WIRE_BYTES);
}

static struct seat *sender_of(struct rte_mbuf *packet)
{
	uint32_t number;
	memcpy(&number, payload_of(packet), sizeof number);
	return &seats[number];
}

static void take_burst(struct rte_mbuf **packets)
{
	for (unsigned i = 0; i < BURST; i++) {
		rte_prefetch0(sender_of(packets[i]));
		rte_prefetch0(&sender_of(packets[i])->packets);
	}
	for (unsigned i = 0; i < BURST; i++) {
		struct seat *seat = sender_of(packets[i]);
		const uint8_t *payload = payload_of(packets[i]);
		uint64_t tag;
		crypto_shorthash((uint8_t *)&tag, payload, HEAD_BYTES + 2 * INPUT_BYTES, seat->key);
		tags_seen += tag;
		memcpy(seat->input, payload + HEAD_BYTES, INPUT_BYTES);
		seat->packets++;
	}
	rte_pktmbuf_free_bulk(packets, BURST);
}

static uint64_t time_way_in(void)
{
	uint64_t ns = 0;
	for (unsigned done = 0; done + BURST <= room_count * room_size; done += BURST) {
		struct rte_mbuf *packets[BURST];
		require(!rte_pktmbuf_alloc_bulk(packet_pool, packets, BURST), "out of mbufs");
		for (unsigned i = 0; i < BURST; i++)
			memcpy(payload_of(packets[i]), &arrivals[done + i], sizeof *arrivals);
		stopwatch_lap(&watch);
		take_burst(packets);
		ns += stopwatch_lap(&watch);
	}
	return ns;
}

static void write_header(struct rte_mbuf *packet, const struct seat *seat,
			 const uint8_t digest[DIGEST_BYTES], uint16_t body_sum)
{
	uint8_t *head = payload_of(packet), claim[HEAD_BYTES + DIGEST_BYTES];
	memcpy(head - WIRE_BYTES, seat->wire, WIRE_BYTES);
	memcpy(head, &seat->packets, sizeof seat->packets);
	memcpy(claim, head, HEAD_BYTES);
	memcpy(claim + HEAD_BYTES, digest, DIGEST_BYTES);
	crypto_shorthash(head + HEAD_BYTES, claim, sizeof claim, seat->key);
	uint16_t checksum = body_sum + rte_raw_cksum(head, HEAD_BYTES + TAG_BYTES);
	memcpy(head - sizeof checksum, &checksum, sizeof checksum);
}

static void tick_room(struct rte_mbuf *log, const struct seat *members, unsigned pass)
{
	unsigned frame_size = room_size * INPUT_BYTES, body_size = depth * frame_size;
	unsigned offset = pass % 2 * frame_size;
	uint8_t *body = (uint8_t *)log->buf_addr + offset, *frame = body + body_size - frame_size;
	for (unsigned i = 0; i < room_size; i++)
		memcpy(frame + i * INPUT_BYTES, members[i].input, INPUT_BYTES);
	uint8_t digest[DIGEST_BYTES];
	crypto_generichash(digest, sizeof digest, frame, frame_size, NULL, 0);
	uint16_t body_sum = rte_raw_cksum(body, body_size);

	struct rte_mbuf *packets[PLAYERS_MAX], *slice = rte_pktmbuf_alloc(slice_pool);
	require(slice && !rte_pktmbuf_alloc_bulk(packet_pool, packets, room_size), "out of mbufs");
	rte_pktmbuf_attach(slice, log);
	slice->data_off = offset;
	slice->pkt_len = slice->data_len = body_size;
	rte_mbuf_refcnt_set(slice, room_size);
	for (unsigned i = 0; i < room_size; i++) {
		write_header(packets[i], &members[i], digest, body_sum);
		packets[i]->data_len = PRIVATE_BYTES;
		packets[i]->pkt_len = PRIVATE_BYTES + body_size;
		packets[i]->next = slice;
		packets[i]->nb_segs = 2;
	}
	rte_pktmbuf_free_bulk(packets, room_size);
}

static uint64_t time_way_out(unsigned pass)
{
	stopwatch_lap(&watch);
	for (unsigned room = 0; room < room_count; room++)
		tick_room(logs[room], &seats[room * room_size], pass);
	return stopwatch_lap(&watch);
}

static void populate(void)
{
	unsigned players = room_count * room_size;
	packet_pool = rte_pktmbuf_pool_create("packets", 8191, 256, 0, 4096, SOCKET_ID_ANY);
	slice_pool = rte_pktmbuf_pool_create("slices", 8191, 256, 0, 0, SOCKET_ID_ANY);
	struct rte_mempool *log_pool =
		rte_pktmbuf_pool_create("logs", room_count, 0, 0, LOG_BYTES, SOCKET_ID_ANY);
	seats = aligned_alloc(RTE_CACHE_LINE_SIZE, players * sizeof *seats);
	arrivals = calloc(players, sizeof *arrivals);
	logs = calloc(room_count, sizeof(struct rte_mbuf *));
	require(packet_pool && slice_pool && log_pool && seats && arrivals && logs &&
			!rte_pktmbuf_alloc_bulk(log_pool, logs, room_count),
		"out of memory");
	randombytes_buf(seats, players * sizeof *seats);
	for (uint32_t player = 0; player < players; player++) {
		uint32_t place = randombytes_uniform(player + 1);
		arrivals[player] = arrivals[place];
		arrivals[place] = player;
	}
}

int main(int argc, char **argv)
{
	int taken = rte_eal_init(argc, argv);
	require(taken >= 0 && argc == taken + 4 && sodium_init() >= 0,
		"usage: bench-floor EAL-OPTIONS -- ROOMS SEATS FRAMES-PER-DATAGRAM");
	room_count = strtoul(argv[taken + 1], NULL, 10);
	room_size = strtoul(argv[taken + 2], NULL, 10);
	depth = strtoul(argv[taken + 3], NULL, 10);
	require(room_count && room_size && room_size <= PLAYERS_MAX && depth &&
			(depth + 1) * room_size * INPUT_BYTES <= LOG_BYTES,
		"no such room fits the floor's log");
	populate();

	double costs[SETTLING_PASSES + PASSES];
	for (unsigned pass = 0; pass < SETTLING_PASSES + PASSES; pass++) {
		uint64_t in_ns = time_way_in();
		costs[pass] = (double)(in_ns + time_way_out(pass)) / room_count / room_size;
	}
	printf("{\"rooms\": %u, \"seats\": %u, ", room_count, room_size);
	print_costs("ns", costs + SETTLING_PASSES, PASSES);
	printf("}\n");
	return rte_eal_cleanup();
}
