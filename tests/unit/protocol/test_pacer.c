#include "protocol/pacer.h"
#include "tests/unit/protocol/checks.h"

enum { RTT_US = 20000, START_US = 1000000, UNITS = 10, KBPS = 10000 };

static const struct receipt ONE_GAP = {.next = 2, .gap_count = 1, .gaps = {{2, 3}}};

/* Answers a receipt that names the gap. True if that sent a retransmission. */
static bool resends(struct pacer *pacer, const struct link *link, uint64_t now_us)
{
	struct range resend;
	if (!pacer_next_resend(pacer, link, &ONE_GAP, UNITS, now_us, &resend))
		return false;
	assert_memory_equal(&resend, &ONE_GAP.gaps[0], sizeof resend);
	pacer_note_sent(pacer, PIECE_BYTES, KBPS, now_us);
	pacer_note_resent(pacer, resend);
	return true;
}

TEST(a_lost_repair_goes_again_at_the_first_receipt_after_the_timeout)
{
	struct link link = link_start(RTT_US);
	struct pacer pacer = pacer_start(&link);
	uint64_t timeout_us = link_timeout_us(&link);
	for (uint64_t attempt = 0; attempt < 3; attempt++) {
		uint64_t now_us = START_US + attempt * 2 * timeout_us;
		assert_true(resends(&pacer, &link, now_us));
		assert_false(resends(&pacer, &link, now_us + timeout_us - 1));
	}
}

TEST(a_repair_that_may_be_on_its_way_is_not_repeated)
{
	struct link link = link_start(RTT_US);
	struct pacer pacer = pacer_start(&link);
	uint64_t timeout_us = link_timeout_us(&link);
	struct range resend;
	assert_false(
		pacer_next_resend(&pacer, &link, &(struct receipt){0}, UNITS, START_US, &resend));
	uint64_t resent_us = START_US + timeout_us - 1;
	assert_true(resends(&pacer, &link, resent_us));
	assert_false(resends(&pacer, &link, resent_us + 1));
	assert_false(resends(&pacer, &link, resent_us + timeout_us - 1));
	assert_true(resends(&pacer, &link, resent_us + timeout_us + 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lost_repair_goes_again_at_the_first_receipt_after_the_timeout),
		cmocka_unit_test(a_repair_that_may_be_on_its_way_is_not_repeated),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
