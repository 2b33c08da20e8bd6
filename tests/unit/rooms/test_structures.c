/* The engine's data structures, each against a plain model, under random operations. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "rooms/base/byte_queue.h"
#include "rooms/base/extents.h"
#include "rooms/base/timer_wheel.h"
#include "rooms/log/log.h"
#include "tests/sim/random.h"

static void timers_fire_once_never_early_and_within_a_slot(void **state)
{
	(void)state;
	enum { TIMERS = 50 };
	static struct wheel wheel;
	struct timer timers[TIMERS] = {0};
	uint64_t random = 1, now_us = 12345678, due_us[TIMERS];
	for (unsigned i = 0; i < TIMERS; i++)
		due_us[i] = NEVER;
	wheel_init(&wheel, timers, now_us);

	for (unsigned step = 0; step < 100000; step++) {
		uint32_t timer = (uint32_t)random_between(&random, 0, TIMERS - 1);
		due_us[timer] = now_us + random_between(&random, 0, step % 2 ? 1000 : US_PER_S);
		wheel_set(&wheel, timer, due_us[timer]);
		if (step % 7 == 0) {
			wheel_cancel(&wheel, timer);
			due_us[timer] = NEVER;
		}
		now_us += random_between(&random, 0, step % 1000 ? 2000 : 5 * US_PER_S);
		while (wheel_take(&wheel, now_us, &timer)) {
			assert_true(due_us[timer] <= now_us);
			due_us[timer] = NEVER;
		}
		uint64_t first_us = NEVER;
		for (unsigned i = 0; i < TIMERS; i++)
			first_us = min(first_us, due_us[i]);
		assert_true(wheel_deadline(&wheel) > now_us);
		assert_in_range(wheel_deadline(&wheel) - first_us, 0, WHEEL_SLOT_US - 1);
	}
}

static void extents_never_overlap_and_are_found_if_they_exist(void **state)
{
	(void)state;
	enum { UNITS = 500, HOLDERS = 30 };
	uint64_t random = 2, bits[BIT_WORDS(UNITS)] = {0};
	struct extents extents = {bits, UNITS, UNITS, 0};
	uint32_t first[HOLDERS], length[HOLDERS] = {0};
	bool taken[UNITS] = {0};

	for (unsigned step = 0; step < 20000; step++) {
		unsigned holder = (unsigned)random_between(&random, 0, HOLDERS - 1);
		if (length[holder]) {
			extents_give_back(&extents, first[holder], length[holder]);
			memset(taken + first[holder], 0, length[holder]);
			length[holder] = 0;
			continue;
		}
		uint32_t wanted = (uint32_t)random_between(&random, 1, 90), run = 0;
		for (unsigned unit = 0; unit < UNITS && run < wanted; unit++)
			run = taken[unit] ? 0 : run + 1;
		assert_int_equal(extents_take(&extents, wanted, &first[holder]), run == wanted);
		for (; run == wanted && length[holder] < wanted; length[holder]++) {
			assert_false(taken[first[holder] + length[holder]]);
			taken[first[holder] + length[holder]] = true;
		}
	}
}

static void byte_queues_keep_order_and_return_every_cell(void **state)
{
	(void)state;
	enum { CELLS = 20, QUEUES = 3 };
	struct cell cells[CELLS];
	struct cell_pool pool = {.cells = cells, .free = CELLS};
	struct byte_queue queues[QUEUES] = {0};
	uint8_t next_in[QUEUES] = {0}, next_out[QUEUES] = {0}, bytes[400];
	uint64_t random = 3;
	unsigned refusals = 0;

	for (unsigned step = 0; step < 50000; step++) {
		unsigned index = (unsigned)random_between(&random, 0, QUEUES - 1);
		size_t size = random_between(&random, 1, sizeof bytes);
		if (random_chance(&random, 0.5)) {
			for (size_t i = 0; i < size; i++)
				bytes[i] = (uint8_t)(next_in[index] + i);
			bool pushed = byte_queue_push(&queues[index], &pool, bytes, size);
			next_in[index] += pushed ? size : 0;
			refusals += !pushed;
			continue;
		}
		size = min(size, queues[index].size);
		byte_queue_peek(&queues[index], &pool, bytes, size);
		byte_queue_drop(&queues[index], &pool, size);
		for (size_t i = 0; i < size; i++)
			assert_int_equal(bytes[i], next_out[index]++);
	}
	for (unsigned index = 0; index < QUEUES; index++)
		byte_queue_drop(&queues[index], &pool, queues[index].size);
	assert_true(refusals > 0);
	assert_int_equal(pool.free, CELLS);
}

static size_t record_size(uint32_t number)
{
	return RECORD_HEAD_BYTES + mix(number) % (number / 300 % 2 ? RECORD_BYTES_MAX - 5 : 9);
}

static void append_record(struct log *log, const struct engine_host *host)
{
	size_t size = record_size(log->end_record);
	struct writer draft = log_draft(log);
	if (writer_left(&draft) < size)
		log_turn_page(log, host, &draft);
	memset(draft.start, (uint8_t)log->end_record, size);
	record_write_head(draft.start, size, RECORD_ENDS_FRAME, log->end_record);
	struct digest_job job = log_append(log, (struct bytes){draft.start, size});
	crypto_batch_digests(&job, 1);
}

static void check_span(const struct log *log, uint32_t first)
{
	struct span span;
	uint8_t digest[DIGEST_BYTES];
	uint32_t number = first;
	log_span(log, first, log->end_record, &span);
	memcpy(digest, span.before->digest, sizeof digest);
	for (unsigned i = 0; i < 2; i++) {
		struct reader reader =
			reader_of(span.body.slices[i].data, span.body.slices[i].size);
		for (struct record record; record_read(&reader, &record); number++) {
			assert_int_equal(record.frame, number);
			assert_int_equal(record.whole.size, record_size(number));
			record_chain(digest, digest, record.whole);
		}
	}
	assert_true(number > first && number == span.end);
	assert_memory_equal(digest, span.after->digest, sizeof digest);
	assert_int_equal(span.body.size, log_bytes_between(log, first, span.end));
	assert_in_range(span.body.size, 1, RECORD_BYTES_MAX);
	assert_int_equal(log_find_frame(log, first), first);
}

static void any_record_that_the_log_still_has_reads_back_chained(void **state)
{
	(void)state;
	enum { RESERVED = 8, PAGES_MAX = 20, POOL_PAGES = 16 };
	static _Alignas(64) uint8_t memory[POOL_PAGES * LOG_PAGE_BYTES];
	uint64_t taken = 0, random = 4;
	struct page_pool pool = {memory, .extents = {&taken, POOL_PAGES, .free = POOL_PAGES}};
	struct page_table *table = test_malloc(page_table_bytes(PAGES_MAX));
	*table = (struct page_table){&pool, .reserved_count = RESERVED};
	assert_true(extents_take(&pool.extents, RESERVED, &table->first_reserved));
	struct engine_host host = {0};
	struct log log;
	log_open(&log, &host, table, PAGES_MAX);
	for (unsigned step = 0; step < 5000; step++) {
		append_record(&log, &host);
		if (step % 700 > 500)
			log_trim(&log, (struct retention){step - 10, step - 10});
		check_span(&log, log.oldest_record);
		check_span(&log, (uint32_t)random_between(&random, log.oldest_record,
							  log.end_record - 1));
	}
	assert_true(log.oldest_record > 0);
	log_free(&log);
	assert_int_equal(pool.extents.free, POOL_PAGES - RESERVED);
	test_free(table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(timers_fire_once_never_early_and_within_a_slot),
		cmocka_unit_test(extents_never_overlap_and_are_found_if_they_exist),
		cmocka_unit_test(byte_queues_keep_order_and_return_every_cell),
		cmocka_unit_test(any_record_that_the_log_still_has_reads_back_chained),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
