/*
 * The reference workload on ENet over loopback, used as cheaply as ENet can be: unreliable packets
 * that repeat the last input or frame, one shared packet for a room, and one service and one flush
 * a tick for each host. Hosts are small, because every call walks all of a host's peers. It has no
 * authentication, log or replay stream. Every player is an ENet client, and checks every frame.
 */
#include <enet/enet.h>
#include <enet/utility.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/flags.h"
#include "protocol/limits.h"
#include "tests/bench/stopwatch.h"

enum {
	SEATS = 10,
	TICK_HZ = 15,
	INPUT_BYTES = 16,
	FRAME_BYTES = SEATS * INPUT_BYTES,
	ROOMS_PER_HOST = 5,
	PEERS = ROOMS_PER_HOST * SEATS,
	HOSTS_MAX = 400,
	TICKS_MAX = 1000,
	SETTLING_TICKS = 10,
	CONNECT_ROUNDS_MAX = 1000,
};

/* A relay's host with its rooms, and another that holds their players. */
struct pair {
	ENetHost *relay, *players;
	uint8_t frames[ROOMS_PER_HOST][2][FRAME_BYTES];
	ENetPeer *seated[PEERS];
};

static struct pair pairs[HOSTS_MAX];
static uint32_t hosts = 200, ticks = 40, now_ms = 1;
static struct stopwatch watch;

static const struct flag FLAGS[] = {
	{"hosts", "N", "Hosts, of five rooms each (200)", .number = &hosts, 1, HOSTS_MAX},
	{"ticks", "N", "Ticks to measure (40)", .number = &ticks, 1, TICKS_MAX},
	{0},
};

static void require(bool condition, const char *complaint)
{
	if (!condition) {
		fprintf(stderr, "bench-enet: %s\n", complaint);
		exit(EXIT_FAILURE);
	}
}

static unsigned take_connections(struct pair *pair)
{
	unsigned count = 0;
	ENetEvent event;
	while (enet_host_service(pair->players, &event, 0) > 0)
		continue;
	for (; enet_host_service(pair->relay, &event, 0) > 0; count++) {
		require(event.type == ENET_EVENT_TYPE_CONNECT, "a player left while joining");
		event.peer->data = &pair->seated[event.data];
		pair->seated[event.data] = event.peer;
		/* Or ENet drops unreliable packets whenever the round trip varies. */
		enet_peer_throttle_configure(event.peer, ENET_PEER_PACKET_THROTTLE_INTERVAL, 1, 0);
	}
	return count;
}

static void connect_pair(struct pair *pair)
{
	ENetAddress loopback = {.host = ENET_HOST_TO_NET_32(INADDR_LOOPBACK)};
	pair->relay = enet_host_create(&loopback, PEERS, 1, 0, 0);
	pair->players = enet_host_create(&loopback, PEERS, 1, 0, 0);
	require(pair->relay && pair->players, "cannot open a host; raise ulimit -n");
	for (unsigned player = 0; player < PEERS; player++)
		enet_host_connect(pair->players, &pair->relay->address, 1, player);
	for (unsigned round = 0, joined = 0; joined < PEERS; round++) {
		require(round < CONNECT_ROUNDS_MAX, "players could not connect");
		joined += take_connections(pair);
	}
	take_connections(pair);
	take_connections(pair);
}

static uint8_t input_of(unsigned player, unsigned tick)
{
	return (uint8_t)(player + tick);
}

static void send_inputs(struct pair *pair, unsigned tick)
{
	for (unsigned player = 0; player < PEERS; player++) {
		ENetPacket *packet = enet_packet_create(NULL, 2 * INPUT_BYTES, 0);
		memset(packet->data, input_of(player, tick - 1), INPUT_BYTES);
		memset(packet->data + INPUT_BYTES, input_of(player, tick), INPUT_BYTES);
		require(!enet_peer_send(&pair->players->peers[player], 0, packet), "cannot send");
	}
	enet_host_flush(pair->players);
}

static void relay(struct pair *pair)
{
	ENetEvent event;
	for (int more = enet_host_service(pair->relay, &event, 0); more > 0;
	     more = enet_host_check_events(pair->relay, &event)) {
		require(event.type == ENET_EVENT_TYPE_RECEIVE, "a player left");
		size_t player = (size_t)((ENetPeer **)event.peer->data - pair->seated);
		memcpy(pair->frames[player / SEATS][1] + player % SEATS * INPUT_BYTES,
		       event.packet->data + INPUT_BYTES, INPUT_BYTES);
		enet_packet_destroy(event.packet);
	}
	for (unsigned room = 0; room < ROOMS_PER_HOST; room++) {
		ENetPacket *packet = enet_packet_create(pair->frames[room], 2 * FRAME_BYTES, 0);
		for (unsigned seat = 0; seat < SEATS; seat++)
			enet_peer_send(pair->seated[room * SEATS + seat], 0, packet);
		memcpy(pair->frames[room][0], pair->frames[room][1], FRAME_BYTES);
	}
	enet_host_flush(pair->relay);
}

static bool is_right(const ENetPacket *packet, size_t room, unsigned tick)
{
	bool right = packet->dataLength == 2 * FRAME_BYTES;
	for (unsigned i = 0; right && i < 2 * FRAME_BYTES; i++)
		right = packet->data[i] == input_of(room * SEATS + i / INPUT_BYTES % SEATS,
						    tick - 1 + i / FRAME_BYTES);
	return right;
}

/* Returns how many players got the right frames. */
static unsigned check_frames(struct pair *pair, unsigned tick)
{
	unsigned right = 0;
	for (ENetEvent event; enet_host_service(pair->players, &event, 0) > 0;) {
		require(event.type == ENET_EVENT_TYPE_RECEIVE, "the relay left");
		right += is_right(event.packet, (event.peer - pair->players->peers) / SEATS, tick);
		enet_packet_destroy(event.packet);
	}
	return right;
}

/* Returns the relay's nanoseconds for each player. Time is virtual, so pings keep their rate. */
static double play_tick(unsigned tick, uint64_t *right)
{
	uint64_t ns = 0;
	now_ms += US_PER_MS / TICK_HZ;
	for (struct pair *pair = pairs; pair < pairs + hosts; pair++) {
		enet_time_set(now_ms);
		send_inputs(pair, tick);
		stopwatch_lap(&watch);
		relay(pair);
		ns += stopwatch_lap(&watch);
		*right += check_frames(pair, tick);
	}
	return (double)ns / hosts / PEERS;
}

int main(int argc, char **argv)
{
	static const struct usage USAGE = {
		.command = "bench-enet",
		.summary = "Measures a player-tick in a relay made with ENet, on loopback.",
		.flags = FLAGS,
	};
	struct arguments arguments;
	flags_parse(&arguments, &USAGE, argc, argv);
	require(enet_initialize() == 0, "ENet did not start");
	for (uint32_t i = 0; i < hosts; i++) {
		enet_time_set(1);
		connect_pair(&pairs[i]);
		now_ms = ENET_MAX(now_ms, enet_time_get());
	}

	static double costs[TICKS_MAX];
	uint64_t right = 0;
	for (unsigned tick = 0; tick < SETTLING_TICKS; tick++)
		play_tick(tick, &right);
	right = 0;
	for (unsigned tick = 0; tick < ticks; tick++)
		costs[tick] = play_tick(SETTLING_TICKS + tick, &right);
	double share = (double)right / hosts / PEERS / ticks;
	require(share >= 0.99, "players missed frames, or got wrong ones");

	printf("{\"rooms\": %u, \"seats\": %u, \"verifying_clients\": %u, \"frames_right\": %.4f, ",
	       hosts * ROOMS_PER_HOST, SEATS, hosts * PEERS, share);
	print_costs("ns", costs, ticks);
	printf("}\n");
	for (uint32_t i = 0; i < hosts; i++) {
		enet_host_destroy(pairs[i].relay);
		enet_host_destroy(pairs[i].players);
	}
	enet_deinitialize();
	return EXIT_SUCCESS;
}
