/* A client's transport, which checks how the client behaves on it. */
#include "tests/fuzz/match/match.h"

enum { BURST_MAX = 1000, ROUNDS_MAX = 16, EVENTS_MAX = 100000 };

static void write_ticket(const struct player *player, const struct room *room, char *text)
{
	const struct match *match = player->match;
	struct ticket ticket = {
		.pass = {.key_id = match->keys.keys[0].id,
			 .seat = player->seat,
			 .generation = room->details[player->seat].generation},
		.node_count = 1,
		.nodes = {node_addresses_of(match->owner).addresses[0]},
	};
	memcpy(ticket.pass.instance, INSTANCE, INSTANCE_BYTES);
	seat_key_derive(ticket.seat_key, &match->keys.keys[0], &ticket.pass);
	ticket_encode(&ticket, text);
}

void player_join(struct player *player, bool resumes)
{
	const struct room *room = node_room(player->match->owner);
	char ticket[TICKET_TEXT_BYTES_MAX];
	if (!room)
		return;
	write_ticket(player, room, ticket);
	tickrelay_options options = {.size = sizeof options,
				     .resume = resumes,
				     .manual_ready = player->match->options & WITH_LOADING &&
						     player->seat != BYSTANDER,
				     .from_frame = player->next_frame,
				     .from_fingerprint = resumes ? player->fingerprint : 0,
				     .playout_ms = player->match->options & WITH_DELAYS ? 100 : 0};
	/* The last client's JOIN may still be on its way, and displace this one's. */
	player->match->disturbed |= player->client != NULL;
	tickrelay_session_free(player->session);
	player->session = NULL;
	tickrelay_free(player->client);
	REQUIRE(tickrelay_new(&player->client, ticket, &options) == TICKRELAY_OK);
	if (player->match->options & WITH_SESSIONS && !resumes && player->seat != BYSTANDER)
		session_start(player);
	player->knows_next_frame = resumes;
	player->came_late = room->head.frame > 0;
	player->came_after_overflow = room->engine->counters->slow_readers > 0;
	player->closed = false;
}

void player_receive(struct player *player, const struct packet *packet)
{
	tickrelay_client *client = player->client;
	if (!client || packet->client.port != player->address.port)
		return;
	enum client_phase phase = client->phase;
	uint32_t epoch = client->epoch;
	uint8_t connection[offsetof(struct relay_connection, download.arrived)];
	memcpy(connection, &client->connection, sizeof connection);

	tickrelay_receive(client, packet->data, packet->size, player->match->now_us);
	if (packet->bogus) {
		REQUIRE(client->phase == phase && client->epoch == epoch);
		REQUIRE(!memcmp(connection, (void *)&client->connection, sizeof connection));
	}
}

static void take_events(struct player *player)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	for (unsigned count = 0; tickrelay_next_event(player->client, &event); count++) {
		REQUIRE(count < EVENTS_MAX);
		game_take_event(player, &event);
	}
	tickrelay_info info = TICKRELAY_INIT(tickrelay_info);
	tickrelay_get_info(player->client, &info);
	player->came_late &= info.state != TICKRELAY_LIVE;
}

static void transmit(struct player *player)
{
	struct match *match = player->match;
	uint8_t datagram[TICKRELAY_DATAGRAM_MAX];
	tickrelay_address to;
	size_t size;
	for (unsigned count = 0;
	     (size = tickrelay_transmit(player->client, datagram, &to, match->now_us)); count++) {
		REQUIRE(count < BURST_MAX && size <= sizeof datagram);
		struct packet *packet =
			packet_new(to.ip[15], player->address, (struct bytes){datagram, size});
		if (!match->surface->downwards)
			packet = forger_intercept(player, packet);
		match_carry(match, packet, false);
	}
}

void player_pump(struct player *player)
{
	unsigned rounds = 0;
	do {
		REQUIRE(rounds++ < ROUNDS_MAX); /* or a game that sleeps until the deadline spins */
		if (player->session)
			session_update(player);
		take_events(player);
		transmit(player);
	} while (tickrelay_deadline(player->client) <= player->match->now_us);

	tickrelay_info info = TICKRELAY_INIT(tickrelay_info);
	tickrelay_get_info(player->client, &info);
	REQUIRE(info.progress >= 0 && info.progress <= 1);
}
