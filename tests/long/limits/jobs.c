/*
 * Usage: limits-jobs JOB SIZE
 * Does one job with the real engine and clients in the simulator, for callgrind to count.
 */
#include <stdio.h>
#include <stdlib.h>
#include <valgrind/callgrind.h>

#include "tests/sim/scenario.h"

enum { MESSAGE_COUNT = 50, MAP_SIDE = 1000 };

static const struct schema POSITIONS = {
	.count = 1,
	.spawners = PARTY_EVERYONE,
	.properties = {{"position", TYPE_F32, PARTY_OWNER, PARTY_EVERYONE, 2, 0, MAP_SIDE}},
};

struct counter {
	tickrelay_event_type type;
	unsigned count;
};

static void count_event(struct player *player, const tickrelay_event *event)
{
	struct counter *counter = player->game;
	counter->count += event->type == counter->type;
}

static void watch(struct player *player, struct counter *counter)
{
	player->game = counter;
	player->on_event = count_event;
}

static struct player *join(struct match *match, uint16_t seat)
{
	return player_add(match, seat, &IDLE_BEHAVIOUR, &CLEAN_LINK);
}

static void seat_players(struct world *world, unsigned players)
{
	struct room_settings settings = room_settings_default_state(players);
	CALLGRIND_TOGGLE_COLLECT;
	CHECK(world, match_create_state(world, &settings, &POSITIONS, players));
}

/* From the players' vote to a late joiner who has loaded it. */
static void pass_snapshot(struct world *world, unsigned bytes)
{
	struct room_settings settings = room_settings_default();
	struct behaviour behaviour = IDLE_BEHAVIOUR;
	settings.snapshot_kb = (uint32_t)divide_up(bytes, 1024);
	behaviour.snapshot_bytes = bytes;
	struct match *match = scenario_match(world, &settings, 2, &behaviour);
	world_run(world, MS(settings.snapshot_interval_ms - 1000));

	CALLGRIND_TOGGLE_COLLECT;
	RUN_UNTIL(world, world->counters.snapshots_kept, SECONDS(25));
	struct player *late_joiner = scenario_late_joiner(match, "late", ROLE_PLAYER, &behaviour);
	RUN_UNTIL(world, late_joiner->snapshots_loaded, SECONDS(25));
}

static void send_messages(struct world *world, unsigned bytes)
{
	static const uint8_t TEXT[TICKRELAY_MESSAGE_MAX];
	static struct counter read = {.type = TICKRELAY_EVENT_MESSAGE};
	struct room_settings settings = room_settings_default();
	tickrelay_message message = {sizeof message, TICKRELAY_ORDERED, .data = {TEXT, bytes}};
	scenario_match(world, &settings, 2, &IDLE_BEHAVIOUR);
	watch(world->players[1], &read);

	CALLGRIND_TOGGLE_COLLECT;
	for (unsigned sent = 0; sent < MESSAGE_COUNT; sent++) {
		CHECK(world, !tickrelay_send_message(world->players[0]->client, &message));
		RUN_UNTIL(world, read.count > sent, SECONDS(5));
	}
}

static bool spawn(struct player *player, unsigned number)
{
	uint32_t id = TICKRELAY_ENTITY_ID(player->seat, number);
	float at[] = {(float)(number % MAP_SIDE), 1};
	return !tickrelay_spawn(player->client, id, player->seat, 0) &&
	       !tickrelay_set(player->client, id, 0, at, sizeof at);
}

/* For the same time at any size: one player spawns them, one watches, and one comes late. */
static void share_entities(struct world *world, unsigned entities)
{
	static struct counter early = {.type = TICKRELAY_EVENT_ENTER},
			      late = {.type = TICKRELAY_EVENT_ENTER};
	struct room_settings settings = room_settings_default_state(3);
	settings.entities = settings.entities_per_seat = entities;
	settings.input_bytes_per_s = settings.view_bytes_per_s = 1 << 20;
	struct match *match = match_create_state(world, &settings, &POSITIONS, 3);
	struct player *owner = join(match, 0);
	watch(join(match, 1), &early);
	world_run(world, SECONDS(1));

	CALLGRIND_TOGGLE_COLLECT;
	for (unsigned number = 0; number < entities; number++)
		CHECK(world, spawn(owner, number));
	world_run(world, SECONDS(6));
	watch(join(match, 2), &late);
	world_run(world, SECONDS(2));
	CHECK(world, early.count == entities && late.count == entities);
}

static const struct job {
	const char *name;
	void (*run)(struct world *world, unsigned size);
} JOBS[] = {
	{"players", seat_players},
	{"snapshot", pass_snapshot},
	{"messages", send_messages},
	{"entities", share_entities},
	{0},
};

int main(int argc, char **argv)
{
	for (const struct job *job = JOBS; argc == 3 && job->name; job++) {
		if (strcmp(job->name, argv[1]) != 0)
			continue;
		struct world *world = world_new(1);
		world_enlarge(world);
		job->run(world, (unsigned)strtoul(argv[2], NULL, 10));
		CALLGRIND_TOGGLE_COLLECT;
		world_free(world);
		return EXIT_SUCCESS;
	}
	(void)fputs("Usage: limits-jobs players|snapshot|messages|entities SIZE\n", stderr);
	return EXIT_FAILURE;
}
