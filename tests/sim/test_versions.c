/* A relay of another release: it is named as such, though nothing proves what it says. */
#include "client/c/core/client.h"
#include "tests/sim/scenario.h"

enum { STEP_US = 5000, NONCE_END = 1 + NONCE_BYTES };

static void name_a_later_version(struct packet *answer)
{
	answer->data[NONCE_END] = PROTOCOL_VERSION + 1;
}

/* The relay takes the player's JOINs for another version's, and `edit` alters its answers. */
static void run_estranged(struct player *player, void (*edit)(struct packet *),
			  uint64_t duration_us)
{
	struct world *world = player->match->world;
	for (uint64_t end_us = world->now_us + duration_us;
	     world->now_us < end_us && !player->closed; world_run(world, STEP_US)) {
		for (struct packet *packet = player->up.first; packet; packet = packet->next)
			if (packet->data[0] == DATAGRAM_JOIN)
				packet->data[1] = PROTOCOL_VERSION + 1;
		for (struct packet *packet = player->down.first; packet; packet = packet->next)
			if (packet->data[0] == DATAGRAM_VERSIONS)
				edit(packet);
	}
}

static struct player *newcomer(struct world *world)
{
	struct room_settings settings = room_settings_default();
	struct player *player =
		player_add(match_create(world, &settings, 1, 0), 0, &IDLE_BEHAVIOUR, &CLEAN_LINK);
	player->client->options.join_timeout_ms = 10000;
	return player;
}

static tickrelay_reason outcome_with(struct world *world, void (*edit)(struct packet *))
{
	struct player *player = newcomer(world);
	run_estranged(player, edit, SECONDS(9));
	assert_false(player->closed);
	run_estranged(player, edit, SECONDS(2));
	return player->reason;
}

static void a_join_that_times_out_names_the_mismatch(void **state)
{
	assert_string_equal(tickrelay_reason_name(outcome_with(*state, name_a_later_version)),
			    "version_mismatch");
}

static void guess_the_nonce(struct packet *answer)
{
	name_a_later_version(answer);
	memset(answer->data + 1, 0, NONCE_BYTES);
}

static void name_our_version(struct packet *answer)
{
	answer->data[NONCE_END] = PROTOCOL_VERSION;
}

static void cut_short(struct packet *answer)
{
	name_a_later_version(answer);
	answer->size = NONCE_END + 1;
}

static void a_hint_needs_the_nonce_and_a_whole_list_without_our_version(void **state)
{
	assert_int_equal(outcome_with(*state, guess_the_nonce), TICKRELAY_REASON_UNREACHABLE);
	assert_int_equal(outcome_with(*state, name_our_version), TICKRELAY_REASON_UNREACHABLE);
	assert_int_equal(outcome_with(*state, cut_short), TICKRELAY_REASON_UNREACHABLE);
}

static void a_signed_answer_outweighs_the_hint(void **state)
{
	struct world *world = *state;
	struct player *player = newcomer(world);
	run_estranged(player, name_a_later_version, SECONDS(1));
	assert_true(player->client->primary.other_version);
	RUN_UNTIL(world, player->client->primary.challenged_us, SECONDS(1));
	node_crash(player->match->owner);
	RUN_UNTIL(world, player->closed, SECONDS(10));
	assert_int_equal(player->reason, TICKRELAY_REASON_UNREACHABLE);
}

static struct player *crash_owner(struct world *world)
{
	struct room_settings settings = room_settings_default();
	node_crash(scenario_fleet(world, &settings, 1)->match->owner);
	return world->players[0];
}

static void a_standby_of_another_version_is_named(void **state)
{
	struct player *player = crash_owner(*state);
	run_estranged(player, name_a_later_version, SECONDS(130));
	assert_int_equal(player->reason, TICKRELAY_REASON_VERSION_MISMATCH);
}

static void hold_a_later_checkpoint(struct player *player)
{
	player->client->recovery_log.usable.data[0] = 2;
}

static void a_later_checkpoint_is_not_taken_for_a_forgery(void **state)
{
	struct world *world = *state;
	crash_owner(world)->tamper = hold_a_later_checkpoint;
	RUN_UNTIL(world, world->counters.evidence_too_new, SECONDS(10));
	assert_int_equal(world->counters.evidence_rejected + world->counters.adoptions, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(a_join_that_times_out_names_the_mismatch),
		SCENARIO(a_hint_needs_the_nonce_and_a_whole_list_without_our_version),
		SCENARIO(a_signed_answer_outweighs_the_hint),
		SCENARIO(a_standby_of_another_version_is_named),
		SCENARIO(a_later_checkpoint_is_not_taken_for_a_forgery),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
