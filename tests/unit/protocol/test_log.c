/* Records and entries that are cut, odd or of a later version. test_vectors.c has sound ones. */
#include "protocol/entry.h"
#include "protocol/record.h"
#include "tests/unit/protocol/checks.h"

static const uint8_t FILLER[METADATA_BYTES_MAX];

static struct bytes write_largest(uint8_t buffer[ENTRY_BYTES_MAX], unsigned kind)
{
	struct writer writer = writer_of(buffer, ENTRY_BYTES_MAX);
	entry_write(&writer, &(struct entry){.kind = kind,
					     .seed = {FILLER, SEED_BYTES},
					     .name = {FILLER, NAME_BYTES_MAX},
					     .data = {FILLER, sizeof FILLER}});
	assert_false(writer.failed);
	return writer_bytes(&writer);
}

TEST(an_entry_whose_body_is_short_of_its_fields_fails)
{
	for (unsigned kind = ENTRY_START; kind < ENTRY_KIND_END; kind++) {
		uint8_t whole[ENTRY_BYTES_MAX], cut[ENTRY_BYTES_MAX];
		struct reader reader = reading(write_largest(whole, kind));
		read_u8(&reader);
		struct bytes body = read_sized(&reader);
		for (size_t size = 0; size <= body.size; size++) {
			struct writer writer = writer_of(cut, sizeof cut);
			write_part(&writer, kind, body.data, size);
			reader = reading(writer_bytes(&writer));
			assert_int_equal(entry_read(&reader, &(struct entry){0}),
					 size == body.size);
			assert_int_equal(reader.failed, size < body.size);
		}
	}
}

TEST(an_input_needs_its_sequence_and_may_be_empty)
{
	struct entry entry;
	struct reader reader = reading(BYTES(191, 2, 1, 2, 0, 1, 1));
	assert_true(entry_read(&reader, &entry));
	assert_int_equal(entry.kind, ENTRY_INPUT);
	assert_int_equal(entry.seat, 191);
	assert_int_equal(entry.sequence, 0x0201);
	assert_int_equal(entry.data.size, 0);
	assert_false(entry_read(&reader, &entry));
	assert_true(reader.failed);
}

TEST(unknown_entries_and_added_fields_are_skipped)
{
	struct entry entry;
	struct reader reader = reading(BYTES(255, 1, 9, ENTRY_JOINED, 3, 5, 0, 9, 254, 0));
	assert_true(entry_read(&reader, &entry));
	assert_int_equal(entry.kind, ENTRY_JOINED);
	assert_int_equal(entry.seat, 5);
	assert_false(entry_read(&reader, &entry));
	assert_false(reader.failed);
}

static bool is_read(size_t claimed, unsigned flags, size_t present)
{
	uint8_t buffer[RECORD_SIZE_MASK] = {0};
	record_write_head(buffer, claimed, flags, 1);
	struct reader reader = reader_of(buffer, present);
	bool read = record_read(&reader, &(struct record){0});
	assert_int_equal(reader.failed, !read);
	return read;
}

TEST(a_record_must_hold_its_head_and_fit_a_datagram)
{
	for (size_t size = 0; size <= RECORD_SIZE_MASK; size++) {
		assert_int_equal(is_read(size, 0, RECORD_SIZE_MASK), size >= 6 && size <= 1144);
		assert_int_equal(is_read(size, RECORD_ENCRYPTED, RECORD_SIZE_MASK),
				 size >= 10 && size <= 1144);
	}
}

TEST(a_cut_record_fails)
{
	for (size_t present = 1; present <= 40; present++)
		assert_int_equal(is_read(40, RECORD_ENDS_FRAME, present), present == 40);
}

TEST(reserved_bits_of_a_record_are_ignored)
{
	assert_true(is_read(40, 0x3800, 40));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_entry_whose_body_is_short_of_its_fields_fails),
		cmocka_unit_test(an_input_needs_its_sequence_and_may_be_empty),
		cmocka_unit_test(unknown_entries_and_added_fields_are_skipped),
		cmocka_unit_test(a_record_must_hold_its_head_and_fit_a_datagram),
		cmocka_unit_test(a_cut_record_fails),
		cmocka_unit_test(reserved_bits_of_a_record_are_ignored),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
