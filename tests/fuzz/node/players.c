#include "client/c/include/tickrelay.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/node/engine.h"

enum { CLIENTS_MAX = 3, EXCHANGES = 3 };

/* A player's port is its index plus one. */
static struct player {
	tickrelay_client *client;
	uint16_t seat;
	uint8_t turns;
} players[CLIENTS_MAX];
static unsigned player_count;

void players_add(uint16_t seat)
{
	tickrelay_options options = TICKRELAY_INIT(tickrelay_options);
	char ticket[TICKET_TEXT_BYTES_MAX];
	if (player_count == CLIENTS_MAX || !hosted_write_ticket(seat, ticket))
		return;
	struct player *player = &players[player_count++];
	*player = (struct player){.seat = seat};
	REQUIRE(tickrelay_new(&player->client, ticket, &options) == TICKRELAY_OK);
}

void players_deliver(void *context, const struct send_batch *batch)
{
	(void)context;
	for (unsigned i = 0; i < batch->datagram_count; i++) {
		const struct outbound *outbound = &batch->datagrams[i];
		unsigned index = outbound->to.address.port - 1U;
		uint8_t buffer[DATAGRAM_BYTES_MAX];
		struct writer datagram = writer_of(buffer, sizeof buffer);

		write_bytes(&datagram, outbound->head, outbound->head_size);
		for (unsigned half = 0; outbound->body != NO_BODY && half < 2; half++) {
			const struct slice *slice = &batch->bodies[outbound->body].slices[half];
			write_bytes(&datagram, slice->data, slice->size);
		}
		REQUIRE(!datagram.failed);
		if (index < player_count)
			tickrelay_receive(players[index].client, buffer, writer_size(&datagram),
					  node_now_us());
	}
}

/* The client refuses what the room's mode or the seat's role has no use for. */
static void act(struct player *player)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	tickrelay_message message = TICKRELAY_INIT(tickrelay_message);
	uint32_t avatar = TICKRELAY_AVATAR(player->seat);
	float position[2] = {player->turns, player->turns};

	while (tickrelay_next_event(player->client, &event))
		continue;
	message.channel = player->turns++ % (TICKRELAY_LATEST + 1);
	message.data = (tickrelay_bytes){&player->turns, sizeof player->turns};
	tickrelay_send_message(player->client, &message);
	tickrelay_send_input(player->client, position, sizeof position);
	tickrelay_spawn(player->client, avatar, player->seat, 0);
	tickrelay_set(player->client, avatar, 0, position, sizeof position);
}

static void transmit(unsigned index)
{
	uint8_t data[TICKRELAY_DATAGRAM_MAX];
	struct peer from = {address_from_ipv4((uint8_t[]){192, 0, 2, 9}, (uint16_t)(index + 1)),
			    .link = {0}};
	tickrelay_address to;
	for (size_t size;
	     (size = tickrelay_transmit(players[index].client, data, &to, node_now_us()));)
		hosted_receive((struct inbound){data, size, from});
}

void players_play(void)
{
	for (unsigned i = 0; i < player_count; i++) {
		act(&players[i]);
		for (unsigned exchange = 0; exchange < EXCHANGES; exchange++)
			transmit(i);
	}
}

void players_free(void)
{
	while (player_count)
		tickrelay_free(players[--player_count].client);
}
