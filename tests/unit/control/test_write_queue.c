#include "control/fleet/write_queue.h"

/* cmocka has a fail() of its own, so it comes after the header that declares ours. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static void assert_counts(const struct write_queue *write_queue, json_int_t waiting,
			  json_int_t dropped)
{
	json_t *counts = write_queue_json(write_queue);
	assert_int_equal(number_at(counts, "waiting"), waiting);
	assert_int_equal(number_at(counts, "dropped"), dropped);
	json_decref(counts);
}

static void provoked_events_take_no_space_from_the_others(void **state)
{
	static const struct lease LEASE = {.held = false}; /* so every event waits */
	static struct write_queue queue = {.lease = &LEASE};
	(void)state;

	for (unsigned i = 0; i < 10005; i++)
		write_queue_add_event(&queue, json_object(), QUEUE_PROVOKED, NULL);
	assert_counts(&queue, 10000, 5);
	for (unsigned i = 0; i < 100001; i++)
		write_queue_add_event(&queue, json_object(), QUEUE_ORDINARY, NULL);
	assert_counts(&queue, 110000, 6);
	write_queue_add_event(&queue, json_object(), QUEUE_ESSENTIAL, NULL);
	assert_counts(&queue, 110001, 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(provoked_events_take_no_space_from_the_others)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
