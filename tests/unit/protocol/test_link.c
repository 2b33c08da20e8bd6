#include "protocol/link.h"
#include "tests/unit/protocol/checks.h"

enum { ONE_WAY_STAMPS = 120, HELD_STAMPS = 77, PEER_CLOCK = 40000 };

static enum arrival_order arrive(struct link *link, uint32_t packet)
{
	struct link_head head = {packet, LINK_ORIGIN, LINK_ORIGIN, 0, 0};
	return link_receive(link, &head, 0);
}

TEST(nothing_up_to_the_origin_is_accepted)
{
	struct link link = link_start(0);
	assert_int_equal(arrive(&link, LINK_ORIGIN + 1), ARRIVAL_NEWEST);
	for (uint32_t packet = 0; packet <= LINK_ORIGIN + 1; packet++)
		assert_int_equal(arrive(&link, packet), ARRIVAL_REPLAYED);
}

TEST(a_late_packet_is_accepted_once_within_the_window)
{
	const uint32_t newest[] = {LINK_ORIGIN + 65, 65536 + 40, UINT32_C(1) << 31, UINT32_MAX};
	for (size_t i = 0; i < sizeof newest / sizeof *newest; i++) {
		struct link link = link_start(0);
		assert_int_equal(arrive(&link, newest[i]), ARRIVAL_NEWEST);
		assert_int_equal(arrive(&link, newest[i] - 64), ARRIVAL_REPLAYED);
		for (uint32_t age = 1; age < 64; age++) {
			assert_int_equal(arrive(&link, newest[i] - age), ARRIVAL_LATE);
			assert_int_equal(arrive(&link, newest[i] - age), ARRIVAL_REPLAYED);
		}
		assert_int_equal(link.received, LINK_ORIGIN + 64);
	}
}

TEST(no_jump_lets_a_packet_in_twice)
{
	for (uint32_t jump = 2; jump < 200; jump++) {
		struct link link = link_start(0);
		arrive(&link, LINK_ORIGIN + 1);
		assert_int_equal(arrive(&link, LINK_ORIGIN + 1 + jump), ARRIVAL_NEWEST);
		assert_int_equal(arrive(&link, LINK_ORIGIN + 1), ARRIVAL_REPLAYED);
		assert_int_equal(arrive(&link, LINK_ORIGIN + jump), ARRIVAL_LATE);
	}
}

TEST(packet_numbers_do_not_wrap)
{
	struct link link = link_start(0);
	arrive(&link, UINT32_MAX);
	assert_int_equal(arrive(&link, 0), ARRIVAL_REPLAYED);
}

/* The peer's clock differs from ours, and it holds each packet for a while before it answers. */
static void converse(struct link *ours, struct link *peer, unsigned packets, unsigned lose_every)
{
	for (unsigned i = 1; i <= packets; i++) {
		uint16_t now = (uint16_t)(ours->sent * 500);
		struct link_head head = link_send(ours, now);
		if (lose_every && i % lose_every == 0)
			continue;
		link_receive(peer, &head, now + PEER_CLOCK + ONE_WAY_STAMPS);
		head = link_send(peer, now + PEER_CLOCK + ONE_WAY_STAMPS + HELD_STAMPS);
		link_receive(ours, &head, now + 2 * ONE_WAY_STAMPS + HELD_STAMPS);
	}
}

TEST(estimates_hold_across_every_16_bit_wrap)
{
	struct link ours = link_start(300000), peer = link_start(0);
	converse(&ours, &peer, 140001, 10);
	assert_in_range(ours.rtt_us, 59990, 60010);
	assert_in_range(ours.jitter_us, 0, 20);
	assert_in_range(ours.loss, LOSS_ONE * 9 / 100, LOSS_ONE * 11 / 100);
	assert_int_equal(ours.acked, ours.sent);
	assert_int_equal(ours.acked - ours.delivered, 14000);
	assert_int_equal(peer.loss, 0);
}

TEST(one_loss_makes_a_link_lossy_for_a_while)
{
	struct link ours = link_start(0), peer = link_start(0);
	converse(&ours, &peer, 10, 0);
	assert_false(link_is_lossy(&ours));
	converse(&ours, &peer, 1, 1);
	converse(&ours, &peer, 100, 0);
	assert_true(link_is_lossy(&ours));
	converse(&ours, &peer, 100, 0);
	assert_false(link_is_lossy(&ours));
}

TEST(an_acknowledgement_of_what_was_never_sent_is_ignored)
{
	struct link link = link_start(5000);
	link_send(&link, 0);
	link_receive(&link, &(struct link_head){LINK_ORIGIN + 1, LINK_ORIGIN + 2, 0, 0, 0}, 999);
	assert_int_equal(link.acked, LINK_ORIGIN);
	assert_int_equal(link.rtt_us, 5000);
}

TEST(loss_stays_in_range_whatever_the_peer_claims)
{
	assert_int_equal(loss_update(LOSS_ONE - 1, UINT16_MAX, 0), LOSS_ONE - 1);
	assert_int_equal(loss_update(LOSS_ONE - 1, 1, UINT16_MAX), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_up_to_the_origin_is_accepted),
		cmocka_unit_test(a_late_packet_is_accepted_once_within_the_window),
		cmocka_unit_test(no_jump_lets_a_packet_in_twice),
		cmocka_unit_test(packet_numbers_do_not_wrap),
		cmocka_unit_test(estimates_hold_across_every_16_bit_wrap),
		cmocka_unit_test(one_loss_makes_a_link_lossy_for_a_while),
		cmocka_unit_test(an_acknowledgement_of_what_was_never_sent_is_ignored),
		cmocka_unit_test(loss_stays_in_range_whatever_the_peer_claims),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
