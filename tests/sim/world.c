/* The engine's host, and the loop that moves time on. */
#include "tests/sim/world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/numbers.h"

void world_fail(const struct world *world, const char *file, int line, const char *what)
{
	fprintf(stderr, "%s:%d: seed %" PRIu64 ": failed: %s\n", file, line, world->seed, what);
	for (unsigned i = 0; i < world->match_count; i++) {
		const struct room_message *room = &world->matches[i]->description;
		fprintf(stderr, "  room %u: %u Hz, %u frames, %s (%s)\n", i, room->settings.tick_hz,
			world->matches[i]->frames_sealed, room_state_name(room->state),
			reason_name(room->reason));
	}
	for (unsigned i = 0; i < world->player_count; i++) {
		const struct player *player = world->players[i];
		tickrelay_info info = player_info(player);
		fprintf(stderr,
			"  seat %u: state %d (%s), at frame %u, %u inputs queued, %u reconnects\n",
			player->seat, info.state, reason_name(player->reason), player->next_frame,
			info.inputs_queued, info.reconnects);
	}
	abort();
}

static struct player *player_at(struct world *world, const struct address *address)
{
	unsigned index = address->ip[15];
	return index < world->player_count ? world->players[index] : NULL;
}

static void send_batch(void *context, const struct send_batch *batch)
{
	struct world *world = context;
	unsigned users[SEND_BATCH_MAX] = {0};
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
		struct player *player = player_at(world, &outbound->to.address);
		if (player)
			path_send(&player->down, &world->random, world->now_us,
				  outbound->to.address, writer_bytes(&writer));
	}
	for (unsigned i = 0; i < batch->body_count; i++)
		CHECK(world, users[i] == batch->bodies[i].users);
}

static bool tell_control(void *context, struct bytes head, struct bytes tail)
{
	static uint8_t message[MESSAGE_BYTES_MAX];
	struct writer writer = writer_of(message, sizeof message);
	write_bytes(&writer, head.data, head.size);
	write_bytes(&writer, tail.data, tail.size);
	return control_receive(context, writer_bytes(&writer));
}

static struct chunk acquire_chunk(void *context)
{
	struct world *world = context;
	if (random_chance(&world->random, world->chunk_shortage))
		return (struct chunk){0};
	uint8_t *data = aligned_alloc(64, LOG_PAGE_BYTES);
	world->chunks_out++;
	CHECK(world, world->chunks_out <= CHUNKS_PER_ROOM * (world->match_count + 1));
	return (struct chunk){memset(data, 0xa5, LOG_PAGE_BYTES), data};
}

static void release_chunk(void *context, void *handle)
{
	struct world *world = context;
	world->chunks_out--;
	free(handle);
}

struct world *world_new(uint64_t seed)
{
	struct world *world = calloc(1, sizeof *world);
	world->seed = world->random = seed;
	/* Soon after the start, the engine's 32-bit milliseconds wrap. */
	world->now_us = MS((UINT64_C(1) << 32) - random_between(&world->random, 500, 8000));

	struct engine_config config = {.max_rooms = WORLD_ROOMS_MAX,
				       .max_seats = 512,
				       .history_mb = 64,
				       .counters = &world->counters};
	for (size_t i = 0; i < KEY_BYTES; i++)
		config.entropy[i] = (uint8_t)random_next(&world->random);
	world->keys = config.keys = (struct fleet_keys){1, {fleet_key_from_secret(config.entropy)}};
	struct engine_host host = {world, send_batch, tell_control, acquire_chunk, release_chunk};
	world->engine = engine_new(&config, &host, world->now_us);
	CHECK(world, world->engine);
	return world;
}

void world_free(struct world *world)
{
	engine_free(world->engine);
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

void world_inject(struct world *world, struct address from, struct bytes datagram)
{
	uint8_t *copy = malloc(datagram.size + 1);
	struct inbound inbound = {
		memcpy(copy, datagram.data, datagram.size), datagram.size, {from, {0}}};
	engine_receive(world->engine, &inbound, 1, world->now_us);
	free(copy);
}

static void deliver_uplinks(struct world *world)
{
	struct packet *packets[RECEIVE_BATCH_MAX];
	struct inbound batch[RECEIVE_BATCH_MAX];
	unsigned count = 0;
	for (unsigned i = 0; i < world->player_count; i++) {
		while (count < RECEIVE_BATCH_MAX &&
		       (packets[count] = path_receive(&world->players[i]->up, world->now_us))) {
			batch[count] = (struct inbound){packets[count]->data,
							packets[count]->size,
							{packets[count]->client, {0}}};
			count++;
		}
	}
	if (count)
		engine_receive(world->engine, batch, count, world->now_us);
	while (count)
		free(packets[--count]);
}

static uint64_t next_moment(const struct world *world)
{
	uint64_t next_us = engine_deadline(world->engine);
	for (unsigned i = 0; i < world->player_count; i++)
		next_us = least(next_us, least(player_deadline(world->players[i]),
					       path_deadline(&world->players[i]->up)));
	return most(next_us, world->now_us);
}

void world_run(struct world *world, uint64_t duration_us)
{
	uint64_t end_us = world->now_us + duration_us;
	unsigned turns_without_time = 0;
	for (uint64_t next_us; (next_us = next_moment(world)) <= end_us;) {
		turns_without_time = next_us == world->now_us ? turns_without_time + 1 : 0;
		CHECK(world, turns_without_time < 1000);
		world->now_us = next_us;
		deliver_uplinks(world);
		if (engine_advance(world->engine, world->now_us))
			for (unsigned i = 0; i < world->match_count; i++)
				ledger_note_seals(world->matches[i]);
		for (unsigned i = 0; i < world->player_count; i++)
			if (player_deadline(world->players[i]) <= world->now_us)
				player_pump(world->players[i]);
	}
	world->now_us = end_us;
}
