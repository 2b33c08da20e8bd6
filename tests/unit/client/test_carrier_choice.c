/* The choice between UDP and TCP, on links and a clock that the test controls. */
#include "client/c/base/carrier_choice.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "protocol/limits.h"

enum { STEP_MS = 10, SEND_EVERY_MS = 50, IN_FLIGHT_STEPS = 128, ANSWER = 1, PONG = 2 };

static struct network {
	struct carrier_choice choice;
	unsigned now_ms, round_trip_ms, changes;
	bool is_blocked[CARRIERS];
	uint8_t arrivals[IN_FLIGHT_STEPS][CARRIERS];
} network;

static uint8_t *arrivals_at(unsigned ms)
{
	return network.arrivals[ms / STEP_MS % IN_FLIGHT_STEPS];
}

static void send_on(unsigned carrier, uint8_t answer)
{
	if (!network.is_blocked[carrier])
		arrivals_at(network.now_ms + network.round_trip_ms)[carrier] |= answer;
}

static void step(void)
{
	uint64_t now_us = (uint64_t)network.now_ms * US_PER_MS;
	uint8_t *arrived = arrivals_at(network.now_ms);
	for (unsigned carrier = 0; carrier < CARRIERS; arrived[carrier++] = 0)
		if (arrived[carrier] && carrier_choice_note_heard(&network.choice, carrier,
								  arrived[carrier] & PONG, now_us))
			send_on(carrier, PONG);
	if (network.now_ms % SEND_EVERY_MS)
		return;
	send_on(network.choice.current, ANSWER);
	unsigned pings = carrier_choice_note_sent(&network.choice, now_us);
	for (unsigned carrier = 0; carrier < CARRIERS; carrier++)
		if (pings & 1U << carrier)
			send_on(carrier, PONG);
}

static tickrelay_carrier run(unsigned ms)
{
	for (unsigned end_ms = network.now_ms + ms; network.now_ms < end_ms;
	     network.now_ms += STEP_MS) {
		tickrelay_carrier before = network.choice.current;
		step();
		network.changes += network.choice.current != before;
	}
	return network.choice.current;
}

static int set_up(void **state)
{
	(void)state;
	network = (struct network){.now_ms = 1000, .round_trip_ms = 60};
	return 0;
}

static void it_falls_back_within_a_second_and_returns_within_two(void **state)
{
	(void)state;
	assert_int_equal(run(5000), TICKRELAY_UDP);
	assert_int_equal(network.choice.tcp_used_us, 0);
	network.is_blocked[TICKRELAY_UDP] = true;
	assert_int_equal(run(1000), TICKRELAY_TCP);
	network.is_blocked[TICKRELAY_UDP] = false;
	assert_int_equal(run(2000), TICKRELAY_UDP);
	run(3000);
	assert_false(
		carrier_choice_needs_tcp(&network.choice, (uint64_t)network.now_ms * US_PER_MS));
}

static void a_join_without_udp_waits_for_no_timeout(void **state)
{
	(void)state;
	network.is_blocked[TICKRELAY_UDP] = true;
	assert_int_equal(run(400), TICKRELAY_TCP);
}

static void neither_a_slow_link_nor_a_silent_relay_changes_the_carrier(void **state)
{
	(void)state;
	network.round_trip_ms = 900;
	for (int phase = 0; phase < 3; phase++) {
		network.is_blocked[TICKRELAY_UDP] = network.is_blocked[TICKRELAY_TCP] = phase == 1;
		run(5000);
	}
	assert_int_equal(network.changes, 0);
}

static void udp_that_fails_whenever_it_is_used_is_tried_ever_less_often(void **state)
{
	(void)state;
	for (int i = 0; i < 6000; i++)
		network.is_blocked[TICKRELAY_UDP] = run(SEND_EVERY_MS) == TICKRELAY_UDP;
	assert_in_range(network.changes, 7, 30);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(it_falls_back_within_a_second_and_returns_within_two,
				       set_up),
		cmocka_unit_test_setup(a_join_without_udp_waits_for_no_timeout, set_up),
		cmocka_unit_test_setup(neither_a_slow_link_nor_a_silent_relay_changes_the_carrier,
				       set_up),
		cmocka_unit_test_setup(udp_that_fails_whenever_it_is_used_is_tried_ever_less_often,
				       set_up),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
