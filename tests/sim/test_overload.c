/* Floods of joins keep nobody out, and a room that has much to say does not say it at once. */
#include "client/c/core/client.h"
#include "rooms/room/tx.h"
#include "tests/sim/scenario.h"

enum {
	/* About 77,000 a second. */
	FLOOD_US = 13,
	/* Two round trips to join, and one for the history. */
	JOINING_US_MAX = 200 * US_PER_MS,
};

struct flood {
	struct node *node;
	struct handshake handshake;
	struct address from;
	bool completes; /* it answers each challenge, and so connects again and again */
};

static struct flood flood_like(const struct player *player, struct node *node)
{
	struct flood flood = {node, player->client->primary.handshake, player->address, false};
	flood.from.port++;
	return flood;
}

static void take_cookie(struct world *world, const struct address *to, struct bytes datagram)
{
	struct flood *flood = world->tapped;
	if (datagram.data[0] == DATAGRAM_CHALLENGE && !memcmp(to, &flood->from, sizeof *to))
		memcpy(flood->handshake.join.cookie, datagram.data + 1, COOKIE_BYTES);
}

static void run_with_flood(struct flood *flood, uint64_t duration_us)
{
	struct world *world = flood->node->world;
	uint8_t join[HANDSHAKE_BYTES_MAX];
	size_t size = join_write(join, &flood->handshake);
	world->tap = flood->completes ? take_cookie : NULL;
	world->tapped = flood;
	for (uint64_t sent = 0; sent < duration_us / FLOOD_US; sent++) {
		if (flood->completes) {
			uint64_t attempt = sent / 2;
			memcpy(flood->handshake.join.nonce, &attempt, sizeof attempt);
			join_write(join, &flood->handshake);
		}
		node_inject(flood->node, flood->from, (struct bytes){join, size});
		world_run(world, FLOOD_US);
	}
	world->tap = NULL;
}

static struct flood flood_at_a_match(struct world *world)
{
	struct room_settings settings = room_settings_default();
	scenario_match(world, &settings, 2, &REFERENCE_BEHAVIOUR);
	return flood_like(world->players[1], world->nodes);
}

static void assert_keeps_nobody_out(struct flood *flood)
{
	struct world *world = flood->node->world;
	uint64_t longest_us;
	scenario_watch_delay(world->players[0], &longest_us);
	run_with_flood(flood, MS(300));
	struct player *late =
		scenario_late_joiner(world->matches[0], "late", ROLE_PLAYER, &REFERENCE_BEHAVIOUR);
	run_with_flood(flood, JOINING_US_MAX);
	assert_int_equal(player_info(late).state, TICKRELAY_LIVE);
	assert_int_equal(longest_us, CLEAN_LINK.delay_us);
}

static void forged_joins_for_a_room_keep_nobody_out_of_it(void **state)
{
	struct flood flood = flood_at_a_match(*state);
	flood.handshake.seat_key[0]++;
	assert_keeps_nobody_out(&flood);
}

static void a_repeated_join_keeps_nobody_out(void **state)
{
	struct flood flood = flood_at_a_match(*state);
	assert_keeps_nobody_out(&flood);
}

static void a_room_mate_who_connects_without_end_keeps_nobody_out(void **state)
{
	struct world *world = *state;
	struct flood flood = flood_at_a_match(world);
	flood.completes = true;
	world->players[1]->asleep_until_us = NEVER;
	assert_keeps_nobody_out(&flood);
	assert_in_range(world->counters.joins, 20, 60);
}

static void joins_for_no_room_do_not_delay_a_takeover(void **state)
{
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	struct fleet *fleet = scenario_fleet(world, &settings, 1);
	struct flood flood = flood_like(world->players[0], fleet->standby);
	flood.handshake.join.pass.instance[0]++;
	flood.handshake.join.pass.key_id++;
	node_crash(fleet->match->owner);
	run_with_flood(&flood, MS(2500));
	assert_int_equal(world->counters.drops[DROP_RATE_LIMITED], 0);
	assert_int_equal(player_info(world->players[0]).epoch, 2);
}

static void beyond_the_common_rate_other_rooms_keep_their_share(void **state)
{
	struct world *world = *state;
	struct flood flood = flood_at_a_match(world);
	flood.handshake.join.pass.key_id++;
	uint8_t join[HANDSHAKE_BYTES_MAX];
	struct bytes datagram = {join, join_write(join, &flood.handshake)};
	struct room_settings settings = room_settings_default();
	struct player *other = player_add(match_create(world, &settings, 1, 0), 0,
					  &REFERENCE_BEHAVIOUR, &CLEAN_LINK);
	for (unsigned i = 0; i < 30000; i++)
		world_inject(world, flood.from, datagram);
	for (uint64_t us = 0; us < JOINING_US_MAX; us++) {
		world_inject(world, flood.from, datagram);
		world_run(world, 1);
	}
	assert_in_range(world->counters.drops[DROP_UNKNOWN_KEY], 40000, 44000);
	assert_int_equal(player_info(other).state, TICKRELAY_LIVE);
}

static void large_frames_and_checkpoints_leave_in_turns_and_in_time(void **state)
{
	enum { PLAYERS = 64 };
	struct world *world = *state;
	struct room_settings settings = room_settings_default();
	settings.input_bytes_per_s = 32768;
	struct behaviour behaviour = {.inputs_per_tick = 1, .input_bytes = 300};
	struct match *match = match_create(world, &settings, PLAYERS, METADATA_BYTES_MAX / 4);
	fleet_start(match, 2);
	for (unsigned seat = 0; seat < PLAYERS; seat++)
		player_add(match, (uint16_t)seat, &behaviour, &CLEAN_LINK);
	RUN_UNTIL(world, world->players[PLAYERS - 1]->next_frame, SECONDS(1));
	uint64_t longest_us;
	scenario_watch_delay(world->players[PLAYERS - 1], &longest_us);
	world_run(world, MS(500));
	assert_in_range(world->largest_turn, TURN_DATAGRAMS, 3 * TURN_DATAGRAMS);
	assert_in_range(longest_us - CLEAN_LINK.delay_us, TURN_GAP_US, MS(2));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(forged_joins_for_a_room_keep_nobody_out_of_it),
		SCENARIO(a_repeated_join_keeps_nobody_out),
		SCENARIO(a_room_mate_who_connects_without_end_keeps_nobody_out),
		SCENARIO(joins_for_no_room_do_not_delay_a_takeover),
		SCENARIO(beyond_the_common_rate_other_rooms_keep_their_share),
		SCENARIO(large_frames_and_checkpoints_leave_in_turns_and_in_time),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
