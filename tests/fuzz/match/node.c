/* An engine's host, which checks what the engine sends and what it keeps. */
#include "rooms/migration/takeover.h"
#include "tests/fuzz/match/match.h"

enum { SEATS = PLAYER_COUNT + 1, BURSTS_MAX = 1000 };

static unsigned index_of(const struct node *node)
{
	return (unsigned)(node - node->match->nodes);
}

struct node_addresses node_addresses_of(const struct node *node)
{
	return (struct node_addresses){
		1, {address_from_ipv4((uint8_t[]){203, 0, 113, index_of(node)}, 7700)}};
}

struct room *node_room(const struct node *node)
{
	return room_find(node->engine, INSTANCE);
}

static void send_batch(void *context, const struct send_batch *batch)
{
	struct node *node = context;
	struct match *match = node->match;
	for (unsigned i = 0; i < batch->datagram_count; i++) {
		const struct outbound *outbound = &batch->datagrams[i];
		uint8_t datagram[DATAGRAM_BYTES_MAX];
		struct writer writer = writer_of(datagram, sizeof datagram);
		write_bytes(&writer, outbound->head, outbound->head_size);
		for (unsigned j = 0; outbound->body != NO_BODY && j < 2; j++) {
			const struct slice *slice = &batch->bodies[outbound->body].slices[j];
			write_bytes(&writer, slice->data, slice->size);
		}
		REQUIRE(outbound->head_size > 0 && !writer.failed);

		struct address to = outbound->to.address;
		struct packet *packet = packet_new(index_of(node), to, writer_bytes(&writer));
		if (match->surface->downwards && to.ip[15] < PLAYER_COUNT)
			packet = forger_intercept(&match->players[to.ip[15]], packet);
		match_carry(match, packet, true);
	}
}

static struct chunk acquire_chunk(void *context)
{
	struct node *node = context;
	if (node->match->options & WITH_SCARCITY && node->chunks_out)
		return (struct chunk){0};
	REQUIRE(++node->chunks_out <= CHUNKS_PER_ROOM);
	uint8_t *data = aligned_alloc(64, LOG_PAGE_BYTES);
	return (struct chunk){data, data};
}

static void release_chunk(void *context, void *handle)
{
	((struct node *)context)->chunks_out--;
	free(handle);
}

void node_boot(struct node *node)
{
	uint8_t boot = (uint8_t)(++node->boots * NODE_COUNT + index_of(node));
	struct engine_config config = {.boot_id = boot,
				       .max_rooms = 1,
				       .max_seats = SEATS,
				       .history_mb = 4,
				       .keys = node->match->keys,
				       .entropy = {boot},
				       .counters = &node->counters};
	struct engine_host host = {.context = node,
				   .send = send_batch,
				   .tell_control = control_receive,
				   .chunk_acquire = acquire_chunk,
				   .chunk_release = release_chunk};
	node->engine = engine_new(&config, &host, node->match->now_us);
	REQUIRE(node->engine);
}

/* Once the room and the hearings are gone, all that was taken must be back. */
void node_stop(struct node *node)
{
	struct engine *engine = node->engine;
	if (node_room(node))
		room_destroy(node_room(node));
	takeover_release_all(engine);

	REQUIRE(engine->free_scratch.free == engine->free_scratch.count);
	REQUIRE(engine->history.extents.free == engine->history.extents.count);
	REQUIRE(engine->free_seats.free == engine->free_seats.count);
	REQUIRE(engine->cells.returned_count == engine->cells.untouched);
	REQUIRE(!node->chunks_out && !node->counters.players && !node->counters.rooms);
	engine_free(engine);
}

static void receive_bogus(struct node *node, struct inbound *datagram)
{
	struct engine *engine = node->engine;
	const struct packet *last_sent = node->match->down;
	uint8_t seats[SEATS * sizeof(struct seat)], details[SEATS * sizeof(struct seat_detail)];
	memcpy(seats, engine->seats, sizeof seats);
	memcpy(details, engine->details, sizeof details);

	engine_receive(engine, datagram, 1, node->match->now_us);
	REQUIRE(!memcmp(seats, (void *)engine->seats, sizeof seats));
	REQUIRE(!memcmp(details, (void *)engine->details, sizeof details));
	struct join join;
	REQUIRE(node->match->down == last_sent || datagram->data[0] == DATAGRAM_PING ||
		(datagram->data[0] == DATAGRAM_JOIN &&
		 join_read(&join, (struct bytes){datagram->data, datagram->size}) ==
			 JOIN_OTHER_VERSION));
}

void node_receive(struct node *node, struct packet **packets, unsigned count)
{
	struct inbound batch[RECEIVE_BATCH_MAX];
	for (unsigned i = 0; i < count; i++) {
		batch[i] = (struct inbound){
			packets[i]->data, packets[i]->size, {.address = packets[i]->client}};
		engine_expect(node->engine, &batch[i]);
	}
	if (packets[0]->bogus)
		receive_bogus(node, batch);
	else
		engine_receive(node->engine, batch, count, node->match->now_us);
}

void node_advance(struct node *node)
{
	uint64_t now_us = node->match->now_us;
	for (unsigned bursts = 0; engine_deadline(node->engine) <= now_us; bursts++) {
		REQUIRE(bursts < BURSTS_MAX);
		engine_advance(node->engine, now_us);
	}
}
