/* Signatures and tags on cut and altered datagrams. */
#include "protocol/datagram.h"
#include "protocol/handshake.h"
#include "tests/unit/protocol/checks.h"

static const struct handshake HANDSHAKE = {.seat_key = {1}, .join.nonce = {2}};
static const uint8_t TAG_KEY[TAG_KEY_BYTES] = {3};

static uint8_t datagram[DATAGRAM_BYTES_MAX];

static bool is_signed(struct bytes bytes)
{
	return handshake_open(&HANDSHAKE, bytes, &(struct reader){0});
}

static bool is_tagged(struct bytes bytes)
{
	return tag_matches(TAG_KEY, bytes);
}

static void assert_only_intact_passes(bool (*passes)(struct bytes), size_t size)
{
	for (size_t other = 0; other <= size + 1; other++)
		assert_int_equal(passes((struct bytes){datagram, other}), other == size);
	for (size_t bit = 0; bit < 8 * size; bit++) {
		datagram[bit / 8] ^= 1 << bit % 8;
		assert_false(passes((struct bytes){datagram, size}));
		datagram[bit / 8] ^= 1 << bit % 8;
	}
}

TEST(every_bit_is_signed_or_tagged)
{
	assert_only_intact_passes(is_signed, join_write(datagram, &HANDSHAKE));
	assert_only_intact_passes(is_signed,
				  challenge_write(datagram, &HANDSHAKE, HANDSHAKE.join.cookie));
	assert_only_intact_passes(is_signed,
				  welcome_write(datagram, &HANDSHAKE, &(struct welcome){0}));
	assert_only_intact_passes(is_signed, refusal_write(datagram, &HANDSHAKE, 1));
	assert_only_intact_passes(is_tagged, parts_seal(datagram, 0, TAG_KEY, NULL));
	assert_only_intact_passes(is_tagged, parts_seal(datagram, 33, TAG_KEY, HANDSHAKE.seat_key));
}

TEST(an_answer_to_another_attempt_or_seat_is_not_opened)
{
	struct handshake attempt = HANDSHAKE, seat = HANDSHAKE;
	attempt.join.nonce[NONCE_BYTES - 1]++;
	seat.seat_key[KEY_BYTES - 1]++;
	assert_false(is_signed((struct bytes){datagram, refusal_write(datagram, &attempt, 1)}));
	assert_false(is_signed((struct bytes){datagram, refusal_write(datagram, &seat, 1)}));
}

TEST(a_join_may_be_longer_but_not_shorter_or_of_another_version)
{
	struct join join;
	size_t size = join_write(datagram, &HANDSHAKE);
	for (size_t other = 0; other < size + 10; other++)
		assert_int_equal(join_read(&join, (struct bytes){datagram, other}),
				 other < size ? JOIN_MALFORMED : JOIN_OK);
	for (unsigned field = 1; field <= 2; field++) {
		join_write(datagram, &HANDSHAKE);
		datagram[field]++;
		assert_int_equal(join_read(&join, (struct bytes){datagram, 45}), JOIN_MALFORMED);
		assert_int_equal(join_read(&join, (struct bytes){datagram, 46}),
				 JOIN_OTHER_VERSION);
	}
}

static bool is_welcome(struct welcome welcome, size_t cut)
{
	size_t size = welcome_write(datagram, &HANDSHAKE, &welcome);
	struct reader fields = reader_of(datagram + 1, size - 1 - SIGNATURE_BYTES - cut);
	return welcome_read(&welcome, &fields);
}

TEST(a_cut_or_impossible_welcome_fails)
{
	assert_true(is_welcome((struct welcome){.tick_hz = 1}, 0));
	assert_false(is_welcome((struct welcome){.tick_hz = 1}, 1));
	assert_false(is_welcome((struct welcome){.tick_hz = 0}, 0));
	assert_false(is_welcome((struct welcome){.tick_hz = 1, .connection = CONNECTIONS_MAX}, 0));
	assert_false(is_welcome((struct welcome){.tick_hz = 1, .snapshot_size = UINT32_MAX}, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_bit_is_signed_or_tagged),
		cmocka_unit_test(an_answer_to_another_attempt_or_seat_is_not_opened),
		cmocka_unit_test(a_join_may_be_longer_but_not_shorter_or_of_another_version),
		cmocka_unit_test(a_cut_or_impossible_welcome_fails),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
