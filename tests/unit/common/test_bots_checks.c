/* The bots' results must notice each way in which a relay could wrong them. */
#include "cli/bots/checks.h"

#include <stdlib.h>
#include <string.h>

#include "cli/bots/game.h"
#include "cli/bots/message_tracker.h"
#include "cli/bots/world.h"
#include "tests/unit/common/scratch.h"

enum { SEAT = 3, SENT = 4, DROPPED = -1, CHANGED = -2, END = -3 };

/* `seen` lists the indices of the inputs that appear. */
static struct bots_results check_inputs(uint32_t input_bytes, const int *seen)
{
	struct input_tracker inputs = {.seat = SEAT, .input_bytes = input_bytes, .sent = SENT};
	for (; *seen != END; seen++) {
		uint8_t input[TICKRELAY_INPUT_MAX];
		game_make_input(input, input_bytes, SEAT,
				*seen < 0 ? inputs.next : (uint32_t)*seen);
		input[input_bytes - 1] ^= *seen == CHANGED ? 0x80 : 0;
		tickrelay_entry entry = {.seat = SEAT, .data = {input, input_bytes}};
		entry.type =
			*seen == DROPPED ? TICKRELAY_ENTRY_INPUT_DROPPED : TICKRELAY_ENTRY_INPUT;
		input_tracker_note(&inputs, &entry);
	}
	struct bots_results results = {0};
	input_tracker_close(&inputs, &results);
	return results;
}

static void every_input_is_accounted_for(void **state)
{
	(void)state;
	static const struct {
		uint64_t lost, misplaced, dropped;
		int seen[6];
	} CASES[] = {
		{0, 0, 0, {0, 1, 2, 3, END}},
		{1, 0, 0, {0, 2, 3, END}},
		{2, 0, 0, {0, 1, END}},
		{0, 1, 0, {0, 1, 1, 2, 3, END}},
		{1, 1, 0, {0, 2, 1, 3, END}},
		{0, 1, 0, {0, 1, 2, 3, 4, END}},
		{1, 1, 0, {0, CHANGED, 2, 3, END}},
		{0, 0, 1, {0, DROPPED, 2, 3, END}},
	};
	static const uint32_t SIZES[] = {1, 13, TICKRELAY_INPUT_MAX};
	for (size_t size = 0; size < COUNT(SIZES); size++)
		for (size_t i = 0; i < COUNT(CASES); i++) {
			struct bots_results results = check_inputs(SIZES[size], CASES[i].seen);
			assert_int_equal(results.inputs_sent, SENT);
			assert_int_equal(results.inputs_lost, CASES[i].lost);
			assert_int_equal(results.inputs_misplaced, CASES[i].misplaced);
			assert_int_equal(results.inputs_dropped, CASES[i].dropped);
		}
}

static uint64_t hash_after(const uint8_t *input, size_t size)
{
	struct game game = {0};
	game_apply(&game, &(tickrelay_entry){.data = {input, size}});
	return game.hash;
}

static void one_changed_byte_breaks_a_rooms_agreement(void **state)
{
	(void)state;
	uint8_t input[21] = {0};
	struct agreement agreement = {0};
	assert_int_equal(agreement_check(&agreement, 9, hash_after(input, sizeof input)), AGREED);
	assert_int_equal(agreement_check(&agreement, 5000, 1), AGREED);
	assert_int_equal(agreement_check(&agreement, 9, hash_after(input, sizeof input)), AGREED);
	assert_false(agreement.broken);
	for (size_t i = 0; i < sizeof input; i++) {
		input[i] = 1;
		assert_int_equal(agreement_check(&agreement, 9, hash_after(input, sizeof input)),
				 DISAGREED);
		input[i] = 0;
	}
	assert_true(agreement.broken);
	free(agreement.hashes);
}

static struct bots_results check_messages(tickrelay_channel channel, uint32_t excused,
					  const int *seen)
{
	struct message_tracker tracker = {.sender = 15, .channel = channel, .excused = excused};
	uint8_t sent[SENT][PAYLOAD_BYTES_MAX];
	size_t sizes[SENT];
	for (; tracker.sent < SENT; tracker.sent++)
		sizes[tracker.sent] = message_tracker_write(&tracker, sent[tracker.sent]);
	for (; *seen != END; seen++) {
		int index = *seen == CHANGED ? 1 : *seen;
		sent[index][sizes[index] - 1] ^= *seen == CHANGED;
		message_tracker_note(&tracker, (tickrelay_bytes){sent[index], sizes[index]});
	}
	bool all_in = message_tracker_is_complete(&tracker);
	struct bots_results results = {0};
	message_tracker_close(&tracker, &results);
	assert_int_equal(all_in, !results.messages_lost);
	return results;
}

static void each_channel_is_held_to_its_own_promise(void **state)
{
	(void)state;
	static const struct {
		tickrelay_channel channel;
		uint32_t excused;
		uint64_t lost, misplaced;
		int seen[6];
	} CASES[] = {
		{TICKRELAY_ORDERED, 0, 0, 0, {0, 1, 2, 3, END}},
		{TICKRELAY_ORDERED, 0, 0, 1, {0, 2, 1, 3, END}},
		{TICKRELAY_ORDERED, 0, 1, 0, {0, 1, 2, END}},
		{TICKRELAY_ORDERED, 0, 1, 1, {0, CHANGED, 2, 3, END}},
		{TICKRELAY_ORDERED, 2, 0, 0, {2, 3, END}},
		{TICKRELAY_ORDERED, 2, 1, 0, {0, 3, END}},
		{TICKRELAY_UNORDERED, 0, 0, 0, {3, 0, 2, 1, END}},
		{TICKRELAY_UNORDERED, 0, 0, 1, {3, 0, 2, 1, 0, END}},
		{TICKRELAY_UNORDERED, 0, 1, 0, {3, 0, 1, END}},
		{TICKRELAY_LATEST, 0, 0, 0, {0, 2, END}},
		{TICKRELAY_LATEST, 0, 0, 1, {2, 1, END}},
	};
	for (size_t i = 0; i < COUNT(CASES); i++) {
		struct bots_results results =
			check_messages(CASES[i].channel, CASES[i].excused, CASES[i].seen);
		assert_int_equal(results.messages_lost, CASES[i].lost);
		assert_int_equal(results.messages_misplaced, CASES[i].misplaced);
	}
}

enum { OWN, OWN_FAR, NEAR, GLOBAL_FAR, FAR, REMOVED, THINGS };

static struct bot_entity written[THINGS] = {
	[OWN] = {TICKRELAY_AVATAR(0), 0, .position = {10, 10}, .secret = 5},
	[OWN_FAR] = {TICKRELAY_ENTITY_ID(0, 1), 0, .position = {190, 190}},
	[NEAR] = {TICKRELAY_AVATAR(1), 1, .position = {90, 90}, .secret = 7, .note_size = 2},
	[GLOBAL_FAR] = {TICKRELAY_ENTITY_ID(1, 1), 1, TICKRELAY_GLOBAL, .position = {190, 10}},
	[FAR] = {TICKRELAY_AVATAR(2), 2, .position = {10, 110}},
};

static const char *flaw_in(const struct bot_entity *seen, size_t count, bool is_host)
{
	uint32_t id;
	struct world world = {THINGS / BOTS_ENTITIES_EACH, written};
	const char *mismatch =
		world_check_view(&world, &(struct bot_view){0, is_host, count, seen}, &id);
	return mismatch ? mismatch : "";
}

static void a_view_must_have_exactly_the_entities_in_sight(void **state)
{
	(void)state;
	struct bot_entity seen[THINGS];
	memcpy(seen, written, sizeof seen);
	seen[NEAR].secret = 0;
	seen[REMOVED].id = TICKRELAY_ENTITY_ID(2, 1);
	assert_string_equal(flaw_in(seen, FAR, false), "");
	assert_string_equal(flaw_in(seen, FAR - 1, false), "is missing");
	assert_string_equal(flaw_in(seen, FAR + 1, false), "should not be in sight");
	assert_string_equal(flaw_in(seen, FAR + 1, true), "");
	assert_string_equal(flaw_in(seen, FAR, true), "is missing");
	assert_string_equal(flaw_in(seen, THINGS, true), "should not be in sight");
	seen[REMOVED].id = 1;
	assert_string_equal(flaw_in(seen, THINGS, true), "should not be in sight");
}

static void any_wrong_value_spoils_a_view(void **state)
{
	(void)state;
	static const size_t FIELDS[] = {
		offsetof(struct bot_entity, owner),       offsetof(struct bot_entity, flags),
		offsetof(struct bot_entity, position[0]), offsetof(struct bot_entity, position[1]),
		offsetof(struct bot_entity, score),       offsetof(struct bot_entity, secret),
		offsetof(struct bot_entity, note_size),   offsetof(struct bot_entity, note[1]),
	};
	for (size_t i = 0; i < COUNT(FIELDS); i++) {
		struct bot_entity seen[THINGS];
		memcpy(seen, written, sizeof seen);
		seen[NEAR].secret = 0;
		((uint8_t *)&seen[NEAR])[FIELDS[i]] ^= 7;
		assert_string_not_equal(flaw_in(seen, FAR, false), "");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_input_is_accounted_for),
		cmocka_unit_test(one_changed_byte_breaks_a_rooms_agreement),
		cmocka_unit_test(each_channel_is_held_to_its_own_promise),
		cmocka_unit_test(a_view_must_have_exactly_the_entities_in_sight),
		cmocka_unit_test(any_wrong_value_spoils_a_view),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
