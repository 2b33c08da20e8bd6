#include "protocol/datagram.h"
#include "protocol/transfer.h"
#include "tests/unit/protocol/checks.h"

static uint8_t buffer[PARTS_BYTES_MAX];

static struct reader body_of(const struct writer *parts, enum part_kind kind)
{
	struct reader reader = reading(writer_bytes(parts));
	struct part part = {0};
	assert_true(read_part(&reader, &part));
	assert_int_equal(part.kind, kind);
	return part.body;
}

static struct receipt carried(const struct receipt *sent)
{
	struct writer parts = writer_of(buffer, sizeof buffer);
	receipt_write(&parts, sent);
	struct reader body = body_of(&parts, PART_RECEIPT);
	struct receipt receipt;
	assert_true(receipt_read(&receipt, &body));
	return receipt;
}

TEST(a_receipt_names_just_the_gaps_before_the_last_arrival)
{
	for (uint64_t arrived = 0; arrived < 1 << 12; arrived++) {
		struct receipt sent = {0};
		receipt_describe(&sent, &arrived, 12);
		struct receipt receipt = carried(&sent);
		assert_int_equal(receipt.next, __builtin_ctzll(~arrived));
		uint64_t missing = 0, span = 0;
		for (unsigned i = 0; i < receipt.gap_count; i++)
			missing |= (1U << receipt.gaps[i].end) - (1U << receipt.gaps[i].first);
		while (span < arrived)
			span = 2 * span + 1;
		assert_int_equal(missing, span & ~arrived);
	}
}

TEST(only_the_first_gaps_are_named)
{
	uint64_t arrived[4];
	memset(arrived, 0x55, sizeof arrived);
	struct receipt sent = {0};
	receipt_describe(&sent, arrived, 256);
	struct receipt receipt = carried(&sent);
	assert_int_equal(receipt.gap_count, RECEIPT_GAPS_MAX);
	assert_int_equal(receipt.gaps[RECEIPT_GAPS_MAX - 1].first, 127);

	uint8_t too_many[9 + 4 * 100] = {0};
	struct reader body = reader_of(too_many, sizeof too_many);
	assert_true(receipt_read(&receipt, &body));
	assert_int_equal(receipt.gap_count, RECEIPT_GAPS_MAX);
}

TEST(runs_too_long_for_16_bits_are_cut_and_not_wrapped)
{
	struct receipt receipt = carried(&(struct receipt){
		.next = 5, .gap_count = 2, .gaps = {{5, 70000}, {200000, 200001}}});
	assert_int_equal(receipt.gap_count, 1);
	assert_int_equal(receipt.gaps[0].end, 5 + UINT16_MAX);
}

TEST(a_cut_or_overflowing_receipt_fails)
{
	struct receipt receipt;
	struct bytes whole = BYTES(0, 0, 0, 0, 0, 0xfe, 0xff, 0xff, 0xff, 0, 0, 1, 0, 0, 0, 1, 0);
	for (size_t size = 0; size <= whole.size; size++) {
		struct reader body = reader_of(whole.data, size);
		assert_int_equal(receipt_read(&receipt, &body), size == 9 || size == 13);
	}
}

TEST(pieces_make_up_the_whole)
{
	uint8_t whole[2 * PIECE_BYTES + 1];
	for (size_t i = 0; i < sizeof whole; i++)
		whole[i] = (uint8_t)(i % 251);
	const size_t sizes[] = {0, 1, PIECE_BYTES, PIECE_BYTES + 1, sizeof whole};
	for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
		size_t offset = 0;
		for (uint32_t index = 0; index < piece_count(sizes[i]); index++) {
			struct writer parts = writer_of(buffer, sizeof buffer);
			piece_write(&parts, STREAM_SNAPSHOT, 7, (struct bytes){whole, sizes[i]},
				    index);
			struct reader body = body_of(&parts, PART_PIECE);
			struct piece piece;
			assert_true(piece_read(&piece, &body));
			assert_memory_equal(piece.data.data, whole + offset, piece.data.size);
			offset += piece.data.size;
		}
		assert_int_equal(offset, sizes[i]);
	}
}

static bool is_piece(struct bytes bytes)
{
	struct reader body = reading(bytes);
	return piece_read(&(struct piece){0}, &body);
}

TEST(a_piece_must_have_the_size_of_its_place)
{
	/* Of a transfer of 1,026 bytes, and then of an empty one. */
	assert_true(is_piece(BYTES(1, 0, 0, 0, 0, 2, 4, 0, 0, 1, 0, 9, 9)));
	assert_false(is_piece(BYTES(1, 0, 0, 0, 0, 2, 4, 0, 0, 1, 0, 9)));
	assert_false(is_piece(BYTES(1, 0, 0, 0, 0, 2, 4, 0, 0, 1, 0, 9, 9, 9)));
	assert_false(is_piece(BYTES(1, 0, 0, 0, 0, 2, 4, 0, 0, 0, 0, 9, 9)));
	assert_true(is_piece(BYTES(1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)));
	assert_false(is_piece(BYTES(1, 0, 0, 0, 0, 0, 0, 0, 0, 0)));

	const uint8_t beyond_the_end[11 + PIECE_BYTES] = {1, 0, 0, 0, 0, 2, 4, 0, 0, 2, 0};
	assert_false(is_piece((struct bytes){beyond_the_end, sizeof beyond_the_end}));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_receipt_names_just_the_gaps_before_the_last_arrival),
		cmocka_unit_test(only_the_first_gaps_are_named),
		cmocka_unit_test(runs_too_long_for_16_bits_are_cut_and_not_wrapped),
		cmocka_unit_test(a_cut_or_overflowing_receipt_fails),
		cmocka_unit_test(pieces_make_up_the_whole),
		cmocka_unit_test(a_piece_must_have_the_size_of_its_place),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
