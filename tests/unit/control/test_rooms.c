#include "control/rooms/table.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static struct local_room *add(struct room_table *rooms, uint8_t instance, const char *name,
			      unsigned core, uint16_t seats)
{
	struct room_report report = {.core = core,
				     .room = {.seats = seats, .settings.tick_hz = 10}};
	report.room.identity.instance[0] = instance;
	memcpy(report.room.identity.name, name, strlen(name) + 1);
	return rooms_add(rooms, &report);
}

static void empty(struct room_table *rooms)
{
	while (!LIST_EMPTY(&rooms->all))
		rooms_remove(rooms, LIST_FIRST(&rooms->all));
	assert_int_equal(rooms->open_count, 0);
	assert_int_equal(rooms->load[0], 0);
}

static void a_closing_room_leaves_its_name_to_the_next(void **state)
{
	struct room_table rooms = {0};
	(void)state;

	struct local_room *old = add(&rooms, 1, "m", 0, 2);
	add(&rooms, 2, "m", 0, 2);
	assert_ptr_equal(rooms_find_named(&rooms, "m"), old);
	rooms_retire(&rooms, old);
	assert_null(rooms_find_named(&rooms, "m"));
	assert_ptr_equal(rooms_find(&rooms, old->identity.instance), old);

	struct local_room *next = add(&rooms, 3, "m", 0, 2);
	rooms_remove(&rooms, old);
	assert_ptr_equal(rooms_find_named(&rooms, "m"), next);
	empty(&rooms);
}

static void cores_are_tried_from_the_lightest_up(void **state)
{
	struct room_table rooms = {0};
	(void)state;

	add(&rooms, 1, "a", 0, 50);
	add(&rooms, 2, "b", 1, 2);
	add(&rooms, 3, "c", 1, 2);
	add(&rooms, 4, "d", 2, 10);
	assert_int_equal(rooms_least_loaded_core(&rooms, 3, 0), 1);
	assert_int_equal(rooms_least_loaded_core(&rooms, 3, 2), 2);
	assert_int_equal(rooms_least_loaded_core(&rooms, 3, 6), 0);
	assert_int_equal(rooms_least_loaded_core(&rooms, 3, 7), -1);
	assert_int_equal(rooms_least_loaded_core(&rooms, CORES_MAX, UINT64_MAX >> 1), 63);
	empty(&rooms);
}

static void a_cut_report_is_refused(void **state)
{
	uint8_t body[sizeof(struct ipc_room) + sizeof(struct seat_report) + 3];
	struct writer writer = writer_of(body, sizeof body);
	struct room_report report;
	(void)state;

	write_bytes(&writer, &(struct ipc_room){.seat_count = 1}, sizeof report.room);
	write_bytes(&writer, &(struct seat_report){.result_size = 3, .name = "ann"},
		    sizeof(struct seat_report));
	write_bytes(&writer, "won", 3);
	for (size_t size = 0; size < sizeof body; size++)
		assert_false(report_read(&report, 0, reader_of(body, size)));
	assert_true(report_read(&report, 0, reader_of(body, sizeof body)));
	assert_non_null(report_find_holder(&report, "ann"));
	report_free(&report);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_closing_room_leaves_its_name_to_the_next),
		cmocka_unit_test(cores_are_tried_from_the_lightest_up),
		cmocka_unit_test(a_cut_report_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
