#include "protocol/numbers.h"
#include "tests/unit/protocol/checks.h"

TEST(integers_are_little_endian)
{
	uint8_t buffer[15];
	struct writer writer = writer_of(buffer, sizeof buffer);
	write_u8(&writer, 0x01);
	write_u16(&writer, 0x0302);
	write_u32(&writer, 0x07060504);
	write_u64(&writer, 0x0f0e0d0c0b0a0908);
	assert_false(writer.failed);
	assert_bytes_equal(writer_bytes(&writer),
			   BYTES(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
	struct reader reader = reading(writer_bytes(&writer));
	assert_int_equal(read_u64(&reader), 0x0807060504030201);
	assert_int_equal(read_u32(&reader), 0x0c0b0a09);
	assert_int_equal(read_u16(&reader), 0x0e0d);
	assert_int_equal(read_u8(&reader), 0x0f);
	assert_false(reader.failed);
}

TEST(a_reader_that_runs_out_stays_failed_and_yields_zeros)
{
	struct reader reader = reading(BYTES(1, 2, 3));
	assert_int_equal(read_u32(&reader), 0);
	assert_int_equal(read_u8(&reader), 0);
	assert_int_equal(read_bytes(&reader, SIZE_MAX).size, 0);
	assert_true(reader.failed);
}

TEST(a_writer_that_runs_out_writes_no_more)
{
	uint8_t buffer[4] = {0};
	struct writer writer = writer_of(buffer, 3);
	write_u32(&writer, UINT32_MAX);
	write_u8(&writer, UINT8_MAX);
	assert_true(writer.failed);
	assert_memory_equal(buffer, "\0\0\0", sizeof buffer);
}

TEST(every_length_comes_back)
{
	for (size_t length = 0; length < 0x8000; length++) {
		uint8_t buffer[2];
		struct writer writer = writer_of(buffer, sizeof buffer);
		write_length(&writer, length);
		assert_int_equal(writer_size(&writer), length < 128 ? 1 : 2);
		assert_int_equal(writer_size(&writer), length_bytes(length));
		struct reader reader = reading(writer_bytes(&writer));
		assert_int_equal(read_length(&reader), length);
	}
}

TEST(a_cut_part_fails_but_the_end_does_not)
{
	uint8_t body[200] = {0}, buffer[203];
	struct writer writer = writer_of(buffer, sizeof buffer);
	write_part(&writer, 9, body, sizeof body);
	assert_int_equal(writer_size(&writer), part_bytes(sizeof body));
	for (size_t size = 0; size <= sizeof buffer; size++) {
		struct reader reader = reader_of(buffer, size);
		struct part part;
		assert_int_equal(read_part(&reader, &part), size == sizeof buffer);
		assert_int_equal(reader.failed, size > 0 && size < sizeof buffer);
	}
}

TEST(distances_cross_the_wrap)
{
	assert_int_equal(distance16(2, 65534), 4);
	assert_int_equal(distance16(65534, 2), -4);
	assert_int_equal(distance16(0x30001, 0), 1);
}

TEST(bits_are_found_across_words_and_not_beyond_the_end)
{
	uint64_t words[3] = {UINT64_MAX};
	bit_set(words, 130);
	assert_int_equal(bit_find(words, 3, 192, false), 64);
	assert_int_equal(bit_find(words, 64, 192, true), 130);
	assert_int_equal(bit_find(words, 64, 129, true), 129);
	bit_clear(words, 130);
	assert_int_equal(bit_find(words, 64, 192, true), 192);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_are_little_endian),
		cmocka_unit_test(a_reader_that_runs_out_stays_failed_and_yields_zeros),
		cmocka_unit_test(a_writer_that_runs_out_writes_no_more),
		cmocka_unit_test(every_length_comes_back),
		cmocka_unit_test(a_cut_part_fails_but_the_end_does_not),
		cmocka_unit_test(distances_cross_the_wrap),
		cmocka_unit_test(bits_are_found_across_words_and_not_beyond_the_end),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
