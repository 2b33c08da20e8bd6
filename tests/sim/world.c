/* The engine's host, and the loop that moves time on. */
#include "tests/sim/world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/numbers.h"
#include "rooms/room/engine_state.h"
#include "tests/sim/disk.h"
#include "tests/sim/fleet.h"

void world_fail(const struct world *world, const char *file, int line, const char *what)
{
	fprintf(stderr, "%s:%d: seed %" PRIu64 ": failed: %s\n", file, line, world->seed, what);
	for (unsigned i = 0; i < world->match_count; i++) {
		const struct ipc_room *room = &world->matches[i]->description;
		fprintf(stderr, "  room %u: %u Hz, %u frames, %s (%s)\n", i, room->settings.tick_hz,
			world->matches[i]->frames_sealed, room_state_name(room->state),
			reason_name(room->reason));
	}
	for (unsigned i = 0; i < min(world->player_count, ACTORS_MAX); i++) {
		const struct player *player = world->players[i];
		tickrelay_info info = player_info(player);
		fprintf(stderr,
			"  seat %u: epoch %u, state %d (%s), at frame %u, %u inputs queued, %u "
			"reconnects\n",
			player->seat, info.epoch, info.state, reason_name(player->reason),
			player->next_frame, info.inputs_queued, info.reconnects);
	}
	abort();
}

struct player *world_player_at(struct world *world, const struct address *address)
{
	unsigned index = address->ip[14] << 8 | address->ip[15];
	return index < world->player_count ? world->players[index] : NULL;
}

static bool gets_out(struct node *node)
{
	node->outputs_left -= node->outputs_left > 0;
	return node->outputs_left != 0;
}

static void send_batch(void *context, const struct send_batch *batch)
{
	struct node *node = context;
	struct world *world = node->world;
	unsigned users[SEND_BATCH_MAX] = {0};
	world->sender = node;
	world->datagrams_sent += batch->datagram_count;
	for (unsigned i = 0; i < batch->datagram_count; i++) {
		const struct outbound *outbound = &batch->datagrams[i];
		uint8_t datagram[DATAGRAM_BYTES_MAX];
		struct writer writer = writer_of(datagram, sizeof datagram);
		write_bytes(&writer, outbound->head, outbound->head_size);
		if (outbound->body != NO_BODY) {
			const struct slice *slices = batch->bodies[outbound->body].slices;
			write_bytes(&writer, slices[0].data, slices[0].size);
			write_bytes(&writer, slices[1].data, slices[1].size);
			CHECK(world, slices[0].size > 0);
			users[outbound->body]++;
		}
		CHECK(world, !writer.failed);
		if (world->tap)
			world->tap(world, &outbound->to.address, writer_bytes(&writer));
		struct player *player = world_player_at(world, &outbound->to.address);
		if (gets_out(node) && player && world->now_us >= player->cut_until_us[node->index])
			path_send(&player->down, &world->random, world->now_us,
				  outbound->to.address, writer_bytes(&writer));
	}
	for (unsigned i = 0; i < batch->body_count; i++)
		CHECK(world, users[i] == batch->bodies[i].users);
}

static bool tell_control(void *context, struct bytes head, struct bytes tail)
{
	static uint8_t message[IPC_BYTES_MAX];
	struct writer writer = writer_of(message, sizeof message);
	write_bytes(&writer, head.data, head.size);
	write_bytes(&writer, tail.data, tail.size);
	return !gets_out(context) || control_receive(context, writer_bytes(&writer));
}

static size_t control_backlog(void *context)
{
	return ((struct node *)context)->world->control_backlog;
}

static struct chunk acquire_chunk(void *context)
{
	struct world *world = ((struct node *)context)->world;
	if (random_chance(&world->random, world->chunk_shortage))
		return (struct chunk){0};
	uint8_t *data = aligned_alloc(64, LOG_PAGE_BYTES);
	world->chunks_out++;
	CHECK(world, world->chunks_out <= CHUNKS_PER_ROOM * WORLD_ROOMS_MAX);
	return (struct chunk){memset(data, 0xa5, LOG_PAGE_BYTES), data};
}

static void release_chunk(void *context, void *handle)
{
	struct world *world = ((struct node *)context)->world;
	world->chunks_out--;
	free(handle);
}

void node_boot(struct node *node)
{
	struct world *world = node->world;
	struct engine_config config = {.boot_id = random_next(&world->random),
				       .max_rooms = WORLD_ROOMS_MAX,
				       .max_seats = world->max_seats,
				       .history_mb = world->history_mb,
				       .keys = world->keys,
				       .counters = &world->counters};
	for (size_t i = 0; i < KEY_BYTES; i++)
		config.entropy[i] = (uint8_t)random_next(&world->random);
	struct engine_host host = {node,          send_batch,   tell_control, control_backlog,
				   acquire_chunk, release_chunk};
	node->boot_id = config.boot_id;
	node->outputs_left = -1;
	node->engine = engine_new(&config, &host, world->now_us);
	CHECK(world, node->engine);
}

void node_crash(struct node *node)
{
	node->outputs_left = 0;
	node_unfill(node);
	engine_free(node->engine);
	node->engine = NULL;
}

void node_fill(struct node *node)
{
	for (uint32_t slot; node->engine && extents_take(&node->engine->free_rooms, 1, &slot);)
		node->filled_slots |= 1U << slot;
}

void node_unfill(struct node *node)
{
	for (uint32_t slot = 0; slot < WORLD_ROOMS_MAX; slot++)
		if (node->filled_slots >> slot & 1)
			extents_give_back(&node->engine->free_rooms, slot, 1);
	node->filled_slots = 0;
}

bool node_has_space(const struct node *node)
{
	return node->engine && node->engine->free_rooms.free;
}

struct node *node_after(const struct node *node, unsigned steps)
{
	return &node->world->nodes[(node->index + steps) % WORLD_NODES_MAX];
}

struct node_addresses node_addresses_of(const struct node *node)
{
	return (struct node_addresses){
		1, {address_from_ipv4((const uint8_t[]){203, 0, 113, node->index}, 7700)}};
}

struct world *world_new(uint64_t seed)
{
	struct world *world = calloc(1, sizeof *world);
	world->seed = world->random = seed;
	world->disk = disk_new(world);
	world->grain_us = 1;
	world->max_seats = 512;
	world->history_mb = 64;
	/* Soon after the start, the engine's 32-bit milliseconds wrap. */
	world->now_us = MS((UINT64_C(1) << 32) - random_between(&world->random, 500, 8000));
	world->keys = (struct fleet_keys){
		1, {fleet_key_from_secret((const uint8_t[KEY_BYTES]){(uint8_t)seed})}};
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		world->nodes[i] = (struct node){.world = world, .index = i};
	node_boot(&world->nodes[0]);
	return world;
}

void world_enlarge(struct world *world)
{
	CHECK(world, !world->match_count);
	world->grain_us = MS(1);
	world->max_seats = 2 * WORLD_SEATS_MAX;
	world->history_mb = 512;
	node_crash(&world->nodes[0]);
	node_boot(&world->nodes[0]);
}

void world_free(struct world *world)
{
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		node_crash(&world->nodes[i]);
	free(world->fleet);
	disk_free(world->disk);
	CHECK(world, world->chunks_out == 0);
	CHECK(world, world->counters.players == 0 && world->counters.rooms == 0);
	for (unsigned i = 0; i < world->player_count; i++)
		player_free(world->players[i]);
	for (unsigned i = 0; i < world->match_count; i++) {
		free(world->matches[i]->frames);
		free(world->matches[i]);
	}
	free(world);
}

void node_inject(struct node *node, struct address from, struct bytes datagram)
{
	uint8_t *copy = malloc(datagram.size + 1);
	struct inbound inbound = {
		memcpy(copy, datagram.data, datagram.size), datagram.size, {.address = from}};
	engine_receive(node->engine, &inbound, 1, node->world->now_us);
	free(copy);
}

void world_inject(struct world *world, struct address from, struct bytes datagram)
{
	node_inject(&world->nodes[0], from, datagram);
}

static void deliver(struct node *node, struct packet **packets, unsigned count)
{
	struct inbound batch[RECEIVE_BATCH_MAX];
	unsigned taken = 0;
	for (unsigned i = 0; i < count; i++)
		if (packets[i]->node == node->index)
			batch[taken++] = (struct inbound){packets[i]->data,
							  packets[i]->size,
							  {.address = packets[i]->client}};
	if (taken)
		engine_receive(node->engine, batch, taken, node->world->now_us);
}

static void run_nodes(struct world *world)
{
	struct packet *packets[RECEIVE_BATCH_MAX];
	unsigned count = 0;
	for (unsigned i = 0; i < world->player_count; i++)
		while (count < RECEIVE_BATCH_MAX &&
		       (packets[count] = path_receive(&world->players[i]->up, world->now_us)))
			count++;
	for (struct node *node = world->nodes; node < world->nodes + WORLD_NODES_MAX; node++) {
		if (!node->engine)
			continue;
		uint64_t sent_before = world->datagrams_sent;
		deliver(node, packets, count);
		if (engine_advance(node->engine, world->now_us))
			for (unsigned i = 0; i < world->match_count; i++)
				log_check_note_seals(world->matches[i]);
		world->largest_turn = max(world->largest_turn, world->datagrams_sent - sent_before);
		if (!node->outputs_left)
			node_crash(node);
	}
	while (count)
		free(packets[--count]);
}

static uint64_t next_moment(const struct world *world)
{
	uint64_t nodes_us = disk_deadline(world->disk),
		 players_us = world->fleet ? fleet_deadline(world->fleet) : NEVER;
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		if (world->nodes[i].engine)
			nodes_us = min(nodes_us, engine_deadline(world->nodes[i].engine));
	for (unsigned i = 0; i < world->player_count; i++) {
		nodes_us = min(nodes_us, path_deadline(&world->players[i]->up));
		players_us = min(players_us, player_deadline(world->players[i]));
	}
	uint64_t next_us = min(max(nodes_us, world->starved_until_us), players_us);
	if (next_us <= world->now_us || next_us == NEVER)
		return max(next_us, world->now_us);
	return divide_up(next_us, world->grain_us) * world->grain_us;
}

void world_run(struct world *world, uint64_t duration_us)
{
	uint64_t end_us = world->now_us + duration_us;
	unsigned turns_without_time = 0;
	for (uint64_t next_us; (next_us = next_moment(world)) <= end_us;) {
		turns_without_time = next_us == world->now_us ? turns_without_time + 1 : 0;
		CHECK(world, turns_without_time < 1000);
		world->now_us = next_us;
		if (world->now_us >= world->starved_until_us) {
			disk_step(world->disk);
			run_nodes(world);
		}
		if (world->fleet && world->now_us >= fleet_deadline(world->fleet))
			fleet_step(world->fleet);
		for (unsigned i = 0; i < world->player_count; i++)
			if (player_deadline(world->players[i]) <= world->now_us)
				player_pump(world->players[i]);
	}
	world->now_us = end_us;
}
