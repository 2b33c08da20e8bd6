/* Random messages under random faults: of one relay for odd seeds, and of a fleet for even ones. */
#include <inttypes.h>

#include "client/c/core/client.h"
#include "rooms/room/room.h"
#include "tests/sim/faults.h"
#include "tests/sim/messages/oracle.h"
#include "tests/sim/seeds.h"

static struct {
	uint64_t sent, received, full, losses, slow_readers, drains, failovers, quiet_crashes;
} totals;

static struct room_settings pick_settings(struct world *world)
{
	struct room_settings settings = room_settings_default();
	settings.tick_hz = PICK(world, 5, 15, 15, 30, 60);
	settings.encrypt = random_chance(&world->random, 0.3);
	settings.spectator_delay_ms = PICK(world, 0, 1000);
	settings.history_kb = 16384;
	settings.start_timeout_ms = 3000;
	settings.empty_timeout_ms = 600000;
	settings.away_after_ms = PICK(world, 2000, 5000);
	settings.held_kinds = PICK(world, 0, 0, 2);
	settings.mail_queue_kb = PICK(world, 128, 512, 4096);
	settings.mail_bytes_per_s = PICK(world, 65536, 262144);
	return settings;
}

static void add_player(struct match *match, uint16_t seat)
{
	struct world *world = match->world;
	struct behaviour behaviour = REFERENCE_BEHAVIOUR;
	behaviour.pump_interval_us = PICK(world, 0, 0, 16667);
	struct impairment link = faults_pick_link(world);
	struct player *player = player_add(match, seat, &behaviour, &link);
	player->up.impairment = faults_pick_link(world);
	oracle_watch(player);
}

static struct player *any_player(struct world *world)
{
	return world->players[random_between(&world->random, 0, world->player_count - 1)];
}

static void send_some(struct world *world)
{
	struct player *player = any_player(world);
	uint16_t seat = any_player(world)->seat;
	tickrelay_message message = {
		.channel = PICK(world, TICKRELAY_ORDERED, TICKRELAY_UNORDERED, TICKRELAY_LATEST),
		.to = PICK(world, TICKRELAY_TO_EVERYONE, TICKRELAY_TO_EVERYONE, TICKRELAY_TO_SEATS),
		.seats = &seat,
		.seat_count = 1,
		.kind = (uint8_t)PICK(world, 0, 1, 2, 3),
		.at_once = random_chance(&world->random, 0.3),
		.data.size = PICK(world, TAGGED_BYTES_MIN, 20, 20, 300, 1020, 1021, 1024),
	};
	if (message.channel != TICKRELAY_LATEST && random_chance(&world->random, 0.1))
		message.data.size = PICK(world, 2044, 5000, 30000, TICKRELAY_MESSAGE_MAX);
	unsigned count = random_chance(&world->random, 0.02) && message.data.size <= 1024 ? 300 : 1;
	while (count--)
		totals.full += oracle_send(player, message) == TICKRELAY_FULL;
}

/* A reader that was put out comes back, as a game would. */
static void play(struct world *world, uint64_t duration_us, bool sending)
{
	for (uint64_t end_us = world->now_us + duration_us; world->now_us < end_us;) {
		world_run(world, MS(random_between(&world->random, 1, 60)));
		if (sending)
			send_some(world);
		struct player *player = any_player(world);
		if (player->closed && !player->evicted &&
		    player->reason == TICKRELAY_REASON_TOO_SLOW)
			player_restart(player, true);
	}
}

static bool is_settled(const struct world *world)
{
	if ((world->fleet && !fleet_is_steady(world->fleet)) || !oracle_is_settled())
		return false;
	for (unsigned i = 0; i < world->player_count; i++) {
		const struct player *player = world->players[i];
		if (!player->closed && !player->evicted && !channels_is_flushed(player->client))
			return false;
	}
	return true;
}

static void settle(struct world *world)
{
	for (unsigned tries = 0; tries < 600 && !is_settled(world); tries++)
		play(world, MS(300), false);
	CHECK(world, is_settled(world));
}

/* A client is told of a loss only if there is a cause, or it could be told so of everything. */
static void judge_losses(struct world *world)
{
	const struct core_counters *counters = &world->counters;
	bool caused = counters->slow_readers || counters->messages_unclaimed || counters->forks ||
		      (world->fleet && world->fleet->failovers);
	for (unsigned i = 0; i < world->session_count; i++) {
		const struct receiver *receiver = &message_oracle.receivers[i];
		CHECK(world, caused || receiver->losses <= world->sessions[i].restarted);
		totals.losses += receiver->losses;
		totals.received += receiver->received;
	}
}

static void finish(struct match *match)
{
	struct world *world = match->world;
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		world->nodes[i].outputs_left = -1;
	if (world->fleet)
		faults_reboot_nodes(world, 1);
	settle(world);
	judge_losses(world);
	/* Once all is well, all channels work for everybody, whatever went before. */
	for (unsigned i = 0; i < 2 * world->player_count; i++)
		oracle_send(world->players[i / 2],
			    (tickrelay_message){.channel = i % 2, .data.size = 2000});
	settle(world);
	CHECK(world, world->counters.drops[DROP_MALFORMED] == 0);
}

static bool is_present(const struct player *player)
{
	return !player->closed && !player->evicted;
}

/* Whether every seat that is given out has a client, which can say what it sent. */
static bool is_everyone_live(const struct match *match)
{
	const struct world *world = match->world;
	unsigned held = 0, live = 0;
	for_each_seat (seat, match_room(match))
		held += seat_is_held(seat);
	for (unsigned i = 0; i < world->player_count; i++)
		live += is_present(world->players[i]) &&
			player_info(world->players[i]).state == TICKRELAY_LIVE;
	return held == live;
}

static unsigned count_losses(const struct world *world)
{
	unsigned losses = 0;
	for (unsigned i = 0; i < world->session_count; i++)
		losses += message_oracle.receivers[i].losses;
	return losses;
}

/*
 * A crash with nothing on its way is told to nobody, whatever went before. One that catches a
 * message at any stage is told to each reader that misses it, and not only to its sender.
 */
static void crash_when_calm(struct fleet *fleet)
{
	struct world *world = fleet->world;
	for (unsigned i = 0; i < world->player_count; i++) {
		struct path *paths[] = {&world->players[i]->up, &world->players[i]->down};
		for (unsigned way = 0; way < 2; way++) {
			paths[way]->in_burst = false;
			paths[way]->impairment.burst_start = paths[way]->impairment.loss = 0;
		}
	}
	match_command(fleet->match, IPC_RESUME, 0);
	world_run(world, SECONDS(12));
	if (!fleet_is_steady(fleet) || !fleet->standby || !is_everyone_live(fleet->match))
		return;
	unsigned losses = count_losses(world), failovers = fleet->failovers;
	bool sends = random_chance(&world->random, 0.5) &&
		     !oracle_send(any_player(world), (tickrelay_message){.data.size = 2000});
	world_run(world, MS(random_between(&world->random, 0, 400)));
	node_crash(fleet->match->owner);
	RUN_UNTIL(world, fleet->failovers > failovers, SECONDS(30));
	world_run(world, SECONDS(12));
	CHECK(world, sends || count_losses(world) == losses);
	const struct sent_message *tracked = oracle_last();
	for (unsigned i = 0; sends && i < world->player_count; i++) {
		const struct receiver *receiver = oracle_receiver(world->players[i]);
		if (is_present(world->players[i]) &&
		    (tracked->owed & ~tracked->reached) >> (receiver - message_oracle.receivers) &
			    1)
			CHECK(world, receiver->lost_us >= tracked->sent_us);
	}
	totals.quiet_crashes += !sends;
}

/* Every third is a state room, whose ticks seal no frames and whose handover has more in it. */
static struct match *create_room(struct world *world, const struct room_settings *settings,
				 unsigned players)
{
	static const struct schema SCHEMA = {
		.count = 1,
		.position = NO_PROPERTY,
		.properties = {{"score", TYPE_U8, PARTY_OWNER, PARTY_EVERYONE, 1, 0, 100}},
	};
	if (world->seed % 3)
		return match_create(world, settings, players, 0);
	struct room_settings state_settings = *settings;
	state_settings.spectator_delay_ms = 0;
	return match_create_state(world, &state_settings, &SCHEMA, players);
}

static void run_seed(uint64_t seed)
{
	struct world *world = world_new(seed);
	struct room_settings settings = pick_settings(world);
	unsigned players = PICK(world, 2, 2, 3, 4, 6);
	struct match *match = create_room(world, &settings, players);
	oracle_reset();
	if (settings.held_kinds)
		add_player(match, match_add_seat(match, "referee", ROLE_AUTHORITY, NO_SEAT));
	struct fleet *fleet = seed % 2 ? NULL : fleet_start(match, WORLD_NODES_MAX);
	for (unsigned seat = 0; seat < players; seat++)
		add_player(match, (uint16_t)seat);
	RUN_UNTIL(world,
		  !fleet || recovery_log_claim(&world->players[0]->client->recovery_log).proof,
		  SECONDS(60));

	for (unsigned step = 0; step < 12; step++) {
		play(world, MS(random_between(&world->random, 20, 1500)), true);
		if (!fleet) {
			faults_inject_in_room(match, add_player);
		} else if (seed % 4) {
			faults_reboot_nodes(world, 0.3);
			faults_inject_in_fleet(fleet, add_player);
		} else {
			fleet_drain(fleet, &world->nodes[step % WORLD_NODES_MAX]);
			player_cut_off(any_player(world), MS(PICK(world, 0, 0, 300, 2500)));
		}
	}
	finish(match);
	if (fleet)
		crash_when_calm(fleet);

	totals.sent += message_oracle.sent_count;
	totals.slow_readers += world->counters.slow_readers;
	totals.drains += fleet ? fleet->drains : 0;
	totals.failovers += fleet ? fleet->failovers : 0;
	world_free(world);
}

int main(int argc, char **argv)
{
	uint64_t count = run_seeds(argc, argv, run_seed);
	printf("%" PRIu64 " seeds keep the promises: %" PRIu64 " messages sent, %" PRIu64
	       " received, %" PRIu64 " times full, %" PRIu64 " losses told, %" PRIu64
	       " slow readers, %" PRIu64 " drains, %" PRIu64 " failovers, %" PRIu64
	       " of them with nothing to lose\n",
	       count, totals.sent, totals.received, totals.full, totals.losses, totals.slow_readers,
	       totals.drains, totals.failovers, totals.quiet_crashes);
	return 0;
}
