#include "tests/bench/link/enet_network.h"

#include <enet/enet.h>
#include <stdlib.h>

#include "protocol/numbers.h"

struct enet_network network;

void network_impair(const struct impairment *link)
{
	for (unsigned seat = 0; seat < SEATS; seat++)
		network.up[seat].impairment = network.down[seat].impairment = *link;
}

void network_open(struct trial *trial, uint64_t seed)
{
	network = (struct enet_network){.now_us = SECONDS(1), .random = seed, .trial = trial};
	network_impair(&(struct impairment){.delay_us = trial->link.delay_us});
}

void network_close(void)
{
	for (unsigned seat = 0; seat < SEATS; seat++) {
		path_clear(&network.up[seat]);
		path_clear(&network.down[seat]);
	}
}

uint64_t network_deadline(void)
{
	uint64_t next_us = NEVER;
	for (unsigned seat = 0; seat < SEATS; seat++)
		next_us = min(next_us, min(path_deadline(&network.up[seat]),
					   path_deadline(&network.down[seat])));
	return next_us;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

enet_uint32 enet_time_get(void)
{
	return (enet_uint32)(network.now_us / US_PER_MS);
}

ENetSocket enet_socket_create(ENetSocketType type)
{
	return network.socket_count++;
}

int enet_socket_set_option(ENetSocket socket, ENetSocketOption option, int value)
{
	return 0;
}

void enet_socket_destroy(ENetSocket socket)
{
}

int enet_socket_send(ENetSocket socket, const ENetAddress *to, const ENetBuffer *buffers,
		     size_t count)
{
	uint8_t datagram[ENET_PROTOCOL_MAXIMUM_MTU];
	struct writer writer = writer_of(datagram, sizeof datagram);
	for (size_t i = 0; i < count; i++)
		write_bytes(&writer, buffers[i].data, buffers[i].dataLength);
	if (socket == RELAY_SOCKET)
		trial_note_downlink(network.trial, &network.counts[to->port], network.frames_sealed,
				    writer_size(&writer));
	path_send(socket == RELAY_SOCKET ? &network.down[to->port] : &network.up[socket],
		  &network.random, network.now_us, (struct address){.port = (uint16_t)socket},
		  writer_bytes(&writer));
	return (int)writer_size(&writer);
}

int enet_socket_receive(ENetSocket socket, ENetAddress *from, ENetBuffer *buffers, size_t count)
{
	struct packet *packet =
		socket == RELAY_SOCKET ? NULL : path_receive(&network.down[socket], network.now_us);
	for (unsigned seat = 0; socket == RELAY_SOCKET && !packet && seat < SEATS; seat++)
		packet = path_receive(&network.up[seat], network.now_us);
	if (!packet)
		return 0;
	int size = (int)packet->size;
	*from = (ENetAddress){.port = packet->client.port};
	memcpy(buffers[0].data, packet->data, packet->size);
	free(packet);
	return size;
}
