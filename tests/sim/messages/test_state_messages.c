/* The audiences that only a state room has, and the largest room. */
#include "tests/sim/messages/fixture.h"

static const struct schema MAP = {
	.count = 1,
	.spawners = PARTY_EVERYONE,
	.cell_size = 10,
	.properties = {{"position", TYPE_F32, PARTY_OWNER, PARTY_EVERYONE, 2, 0, 1000}},
};

static unsigned received[STATE_PLAYERS_MAX], losses;

static void count_messages(struct player *player, const tickrelay_event *event)
{
	received[player->seat] += event->type == TICKRELAY_EVENT_MESSAGE;
	losses += event->type == TICKRELAY_EVENT_MESSAGES_LOST;
}

static struct match *open_room(struct world *world, unsigned players, bool host)
{
	struct room_settings settings = room_settings_default_state(players);
	settings.host = host;
	struct match *match = match_create_state(world, &settings, &MAP, players);
	assert_non_null(match);
	memset(received, 0, sizeof received);
	losses = 0;
	for (unsigned seat = 0; seat < players; seat++)
		player_add(match, (uint16_t)seat, &IDLE_BEHAVIOUR, &CLEAN_LINK)->on_event =
			count_messages;
	for (unsigned seat = 0; seat < players; seat++)
		RUN_UNTIL(world, player_info(world->players[seat]).state != TICKRELAY_JOINING,
			  SECONDS(20));
	return match;
}

static void say(struct player *player, tickrelay_audience to, size_t size)
{
	static const uint8_t ZEROS[2000];
	tickrelay_message message = {.size = sizeof message, .to = to, .data = {ZEROS, size}};
	assert_int_equal(tickrelay_send_message(player->client, &message), TICKRELAY_OK);
}

static void a_message_to_those_nearby_reaches_only_them(void **state)
{
	struct world *world = *state;
	open_room(world, 3, false);
	world_run(world, SECONDS(1));
	for (uint16_t seat = 0; seat < 3; seat++) {
		tickrelay_client *client = world->players[seat]->client;
		const float position[] = {(const float[]){55, 65, 500}[seat], 55};
		assert_int_equal(tickrelay_spawn(client, TICKRELAY_AVATAR(seat), seat, 0),
				 TICKRELAY_OK);
		tickrelay_set(client, TICKRELAY_AVATAR(seat), 0, position, sizeof position);
	}
	world_run(world, SECONDS(1));
	say(world->players[0], TICKRELAY_TO_NEARBY, 0);
	/* This room elects none. */
	say(world->players[0], TICKRELAY_TO_HOST, 0);
	world_run(world, SECONDS(1));
	assert_true(!received[0] && received[1] == 1 && !received[2]);
	assert_int_equal(losses, 1);
}

static void a_message_to_the_host_waits_for_the_election(void **state)
{
	struct world *world = *state;
	open_room(world, 3, true);
	for (unsigned seat = 0; seat < 3; seat++)
		say(world->players[seat], TICKRELAY_TO_HOST, 10);
	RUN_UNTIL(world, received[0] + received[1] + received[2] == 3, SECONDS(5));
	world_run(world, SECONDS(1));
	assert_int_equal(received[player_info(world->players[0]).host], 3);
	assert_int_equal(losses, 0);
}

static void
the_largest_room_keeps_a_message_once_and_opens_queues_only_for_its_audience(void **state)
{
	struct world *world = *state;
	world_enlarge(world);
	struct room *room = match_room(open_room(world, STATE_PLAYERS_MAX, false));
	say(world->players[0], TICKRELAY_TO_AUTHORITY, 10);
	RUN_UNTIL(world, losses, SECONDS(1));
	assert_in_range(room->messages->heap.in_scratch, 0, 4 * LOG_PAGE_BYTES);

	say(world->players[0], TICKRELAY_TO_EVERYONE, 2000);
	RUN_UNTIL(world, world->counters.messages, SECONDS(1));
	assert_in_range(room->messages->outgoing.used, 2000, 2100 + 64 * STATE_PLAYERS_MAX);
	for (unsigned seat = 1; seat < STATE_PLAYERS_MAX; seat++)
		RUN_UNTIL(world, received[seat] == 1, MS(200));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_message_to_those_nearby_reaches_only_them),
		SCENARIO(a_message_to_the_host_waits_for_the_election),
		SCENARIO(
			the_largest_room_keeps_a_message_once_and_opens_queues_only_for_its_audience),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
