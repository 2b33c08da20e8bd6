/*
 * No address that has proved nothing gets more bytes than it sent. Each datagram of real clients is
 * also sent from a victim's address, just before the original, as only a forger on the path could.
 */
#include "protocol/bundle.h"
#include "protocol/handshake.h"
#include "tests/sim/scenario.h"

enum { STEP_US = 5000 };

/* What the victim has been sent. */
static struct {
	size_t bytes;
	uint32_t types; /* a bit for each */
} victim;

static struct address victim_address(void)
{
	return address_from_ipv4((const uint8_t[]){198, 51, 255, 255}, 53);
}

static void note_reflection(struct world *world, const struct address *to, struct bytes datagram)
{
	if (world_player_at(world, to))
		return;
	victim.bytes += datagram.size;
	victim.types |= 1U << datagram.data[0];
}

static void watch_victim(struct world *world)
{
	victim.bytes = victim.types = 0;
	world->tap = note_reflection;
}

static void forge(struct node *node, struct bytes datagram)
{
	node_inject(node, victim_address(), datagram);
	assert_in_range(victim.bytes, 0, datagram.size);
	victim.bytes = 0;
}

static void run_with_forger(struct world *world, uint64_t duration_us)
{
	for (uint64_t end_us = world->now_us + duration_us; world->now_us < end_us;) {
		for (unsigned i = 0; i < world->player_count; i++)
			for (const struct packet *packet = world->players[i]->up.first;
			     packet && packet->arrival_us <= world->now_us + STEP_US;
			     packet = packet->next)
				if (world->nodes[packet->node].engine)
					forge(&world->nodes[packet->node],
					      (struct bytes){packet->data, packet->size});
		world_run(world, STEP_US);
		assert_int_equal(victim.bytes, 0);
	}
}

/* Gives the types of the answers. */
static uint32_t forge_every_type(struct world *world, uint8_t version)
{
	struct room_settings settings = room_settings_default();
	scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	watch_victim(world);
	uint8_t datagram[DATAGRAM_BYTES_MAX + 1] = {0, version, CRYPTO_SUITE};
	for (unsigned type = 0; type <= UINT8_MAX; type++) {
		datagram[0] = (uint8_t)type;
		for (size_t size = 0; size <= sizeof datagram; size += size < 200 ? 1 : 91)
			forge(world->nodes, (struct bytes){datagram, size});
	}
	return victim.types;
}

static void only_a_ping_is_answered_without_a_ticket(void **state)
{
	assert_int_equal(forge_every_type(*state, PROTOCOL_VERSION), 1U << DATAGRAM_PONG);
}

static void and_a_join_of_another_version(void **state)
{
	assert_int_equal(forge_every_type(*state, PROTOCOL_VERSION + 1),
			 1U << DATAGRAM_PONG | 1U << DATAGRAM_VERSIONS);
}

static void a_bundle_of_pings_gets_one_smaller_packet(void **state)
{
	struct world *world = *state;
	const uint8_t ping[PING_BYTES] = {DATAGRAM_PING};
	uint8_t buffer[BUNDLE_BYTES_MAX];
	struct writer bundle = bundle_begin(buffer);
	for (uint32_t route = 1; bundle_has_space(&bundle, sizeof ping); route++) {
		bundle_write_head(&bundle, route, sizeof ping);
		write_bytes(&bundle, ping, sizeof ping);
	}
	watch_victim(world);
	forge(world->nodes, writer_bytes(&bundle));
	assert_int_equal(victim.types, 1U << DATAGRAM_BUNDLE);
	assert_int_equal(world->datagrams_sent, 1);
}

static void joins_of_another_version_are_answered_at_a_limited_rate(void **state)
{
	enum { JOINS = 100000 };
	struct world *world = *state;
	const uint8_t join[HANDSHAKE_BYTES_MAX] = {DATAGRAM_JOIN, PROTOCOL_VERSION + 1};
	watch_victim(world);
	for (unsigned i = 0; i < JOINS; i++)
		forge(world->nodes, (struct bytes){join, sizeof join});
	assert_int_equal(world->counters.drops[DROP_UNKNOWN_VERSION], JOINS);
	assert_in_range(world->datagrams_sent, 1, JOINS / 4);
}

static void joins_history_snapshots_keys_and_closes_go_only_to_the_player(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.encrypt = 1;
	settings.snapshot_kb = 64;
	settings.snapshot_interval_ms = 2000;
	struct behaviour behaviour = REFERENCE_BEHAVIOUR;
	behaviour.snapshot_bytes = 50000;
	struct match *match = scenario_match(world, &settings, 3, &behaviour);
	watch_victim(world);
	run_with_forger(world, SECONDS(4));

	struct player *late = scenario_late_joiner(match, "late", ROLE_PLAYER, &behaviour);
	late->down.impairment.loss = 0.2;
	match_command(match, IPC_KICK, 2);
	player_cut_off(world->players[2], MS(500));
	run_with_forger(world, SECONDS(6));
	assert_int_equal(late->snapshots_loaded, 1);
	assert_true(world->players[2]->closed);

	player_restart(world->players[2], false);
	run_with_forger(world, SECONDS(1));
	assert_true(world->counters.drops[DROP_JOIN_REFUSED]);
	assert_int_equal(victim.types, 1U << DATAGRAM_CHALLENGE | 1U << DATAGRAM_PROBE);
}

static void a_token_moves_a_seat_only_to_the_address_that_it_was_sent_to(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	struct player *player = world->players[0];
	watch_victim(world);
	player_change_address(player);
	RUN_UNTIL(world, player->down.first && player->down.first->data[0] == DATAGRAM_PROBE,
		  SECONDS(1));
	run_with_forger(world, MS(500));
	assert_int_equal(world->counters.roams, 0);
	assert_int_equal(victim.types, 1U << DATAGRAM_PROBE);
	RUN_UNTIL(world, world->counters.roams, SECONDS(1));
	assert_int_equal(victim.bytes, 0);
}

static void a_drain_and_a_takeover_reflect_no_more(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.start_timeout_ms = 0;
	/* So much that its evidence takes more than one summons. */
	struct match *match = match_create(world, &settings, 40, METADATA_BYTES_MAX);
	struct fleet *fleet = fleet_start(match, 3);
	struct player *player = player_add(match, 0, &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	watch_victim(world);
	run_with_forger(world, SECONDS(3));
	fleet_drain(fleet, &world->nodes[1]);
	run_with_forger(world, SECONDS(4));
	node_crash(match->owner);
	run_with_forger(world, SECONDS(6));
	assert_int_equal(player_info(player).epoch, 3);
	assert_int_equal(victim.types,
			 1U << DATAGRAM_CHALLENGE | 1U << DATAGRAM_PROBE | 1U << DATAGRAM_SUMMONS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(only_a_ping_is_answered_without_a_ticket),
		SCENARIO(and_a_join_of_another_version),
		SCENARIO(a_bundle_of_pings_gets_one_smaller_packet),
		SCENARIO(joins_of_another_version_are_answered_at_a_limited_rate),
		SCENARIO(joins_history_snapshots_keys_and_closes_go_only_to_the_player),
		SCENARIO(a_token_moves_a_seat_only_to_the_address_that_it_was_sent_to),
		SCENARIO(a_drain_and_a_takeover_reflect_no_more),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
