/* The bots' verdict must notice each way in which a relay could wrong them. */
#include "client/bots/judge.h"

#include "client/bots/game.h"
#include "tests/unit/common/scratch.h"

enum { SEAT = 3, SENT = 4, DROPPED = -1, CHANGED = -2, END = -3 };

/* `seen` lists the indices of the inputs that appear. */
static struct bots_verdict judge(uint32_t input_bytes, const int *seen)
{
	struct ledger ledger = {.seat = SEAT, .input_bytes = input_bytes, .sent = SENT};
	for (; *seen != END; seen++) {
		uint8_t input[TICKRELAY_INPUT_MAX];
		game_make_input(input, input_bytes, SEAT,
				*seen < 0 ? ledger.next : (uint32_t)*seen);
		input[input_bytes - 1] ^= *seen == CHANGED ? 0x80 : 0;
		tickrelay_entry entry = {.seat = SEAT, .data = {input, input_bytes}};
		entry.type =
			*seen == DROPPED ? TICKRELAY_ENTRY_INPUT_DROPPED : TICKRELAY_ENTRY_INPUT;
		ledger_note(&ledger, &entry);
	}
	struct bots_verdict verdict = {0};
	ledger_close(&ledger, &verdict);
	return verdict;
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
			struct bots_verdict verdict = judge(SIZES[size], CASES[i].seen);
			assert_int_equal(verdict.inputs_sent, SENT);
			assert_int_equal(verdict.inputs_lost, CASES[i].lost);
			assert_int_equal(verdict.inputs_misplaced, CASES[i].misplaced);
			assert_int_equal(verdict.inputs_dropped, CASES[i].dropped);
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
	agreement_free(&agreement);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_input_is_accounted_for),
		cmocka_unit_test(one_changed_byte_breaks_a_rooms_agreement),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
