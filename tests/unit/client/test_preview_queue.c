/* Previews that come both through the relay and on a direct path. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "client/c/base/preview_queue.h"

enum { RELAYED, DIRECT };

static bool is_given(struct preview_queue *queue, bool is_direct, uint32_t frame, uint16_t sequence)
{
	uint8_t buffer[32];
	struct writer writer = writer_of(buffer, sizeof buffer);
	struct preview preview;
	write_u32(&writer, frame);
	input_entry_write(&writer, 1, sequence, BYTES_OF(sequence));
	struct reader pair = reader_of(buffer, writer_size(&writer));
	preview_queue_add(queue, &pair, is_direct);
	return preview_queue_take(queue, 0, &preview) && preview.frame == frame;
}

static void each_comes_once_though_the_path_overtakes_the_relay(void **state)
{
	(void)state;
	static struct preview_queue queue;
	assert_true(is_given(&queue, DIRECT, 105, 5));
	assert_false(is_given(&queue, DIRECT, 105, 5));
	for (unsigned sequence = 1; sequence <= 6; sequence++)
		assert_int_equal(is_given(&queue, RELAYED, 100 + sequence, (uint16_t)sequence),
				 sequence != 5);
	assert_false(is_given(&queue, DIRECT, 107, 6));
}

static void a_wrong_guess_comes_once_and_a_new_holder_is_heard_at_once(void **state)
{
	(void)state;
	static struct preview_queue queue;
	assert_true(is_given(&queue, DIRECT, 100, 900));
	assert_false(is_given(&queue, RELAYED, 104, 900));
	assert_true(is_given(&queue, RELAYED, 130, 0));
	assert_true(is_given(&queue, DIRECT, 131, 1));
	assert_true(is_given(&queue, RELAYED, 1000, 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_comes_once_though_the_path_overtakes_the_relay),
		cmocka_unit_test(a_wrong_guess_comes_once_and_a_new_holder_is_heard_at_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
