/* Checkpoints and claims come back from players, who may have done anything to them. */
#include <sodium.h>

#include "protocol/checkpoint.h"
#include "tests/unit/protocol/checks.h"

#define BODY BYTES(1, 2, 3, 4, 5)

static const uint8_t INSTANCE[INSTANCE_BYTES] = {7}, ENTROPY[KEY_BYTES] = {8};
static const struct checkpoint_head HEAD = {.position = {{1, 2, 3}, 4, {5}, 6},
					    .standby = {.count = TICKET_ADDRESSES_MAX}};

static uint8_t buffer[2048], plain[sizeof buffer];
static struct checkpoint_head head;
static struct reader body;

static struct fleet_keys keys_of(uint8_t secret)
{
	return (struct fleet_keys){1, {fleet_key_from_secret((const uint8_t[KEY_BYTES]){secret})}};
}

static struct bytes seal(void)
{
	struct fleet_keys keys = keys_of(1);
	struct writer writer = writer_of(buffer, sizeof buffer);
	checkpoint_seal(&writer, &HEAD, keys.keys, ENTROPY, BODY);
	return writer_bytes(&writer);
}

static bool opens(struct bytes checkpoint, struct fleet_keys keys)
{
	return checkpoint_open(&head, &body, plain, checkpoint, &keys);
}

TEST(only_an_intact_checkpoint_opens)
{
	struct bytes sealed = seal();
	for (size_t size = 0; size <= sealed.size + 1; size++)
		assert_int_equal(opens((struct bytes){buffer, size}, keys_of(1)),
				 size == sealed.size);
	for (size_t bit = 0; bit < 8 * sealed.size; bit++) {
		buffer[bit / 8] ^= 1 << bit % 8;
		assert_false(opens(sealed, keys_of(1)));
		buffer[bit / 8] ^= 1 << bit % 8;
	}
	assert_true(opens(sealed, keys_of(1)));
	assert_bytes_equal(read_rest(&body), BODY);
	assert_int_equal(head.position.record, HEAD.position.record);
	assert_in_range(sealed.size - BODY.size, 0, CHECKPOINT_OVERHEAD_BYTES_MAX);
}

TEST(it_opens_under_a_retired_key_but_under_no_other)
{
	struct fleet_keys rotated = keys_of(2), impostor = keys_of(2);
	rotated.keys[rotated.count++] = keys_of(1).keys[0];
	impostor.keys[0].id = keys_of(1).keys[0].id;
	assert_true(opens(seal(), rotated));
	assert_false(opens(seal(), keys_of(2)));
	assert_false(opens(seal(), impostor));
}

TEST(sealing_into_too_little_space_fails)
{
	struct fleet_keys keys = keys_of(1);
	size_t needed = seal().size;
	for (size_t size = 0; size <= needed; size++) {
		struct writer writer = writer_of(plain, size);
		plain[size] = 0xa5;
		checkpoint_seal(&writer, &HEAD, keys.keys, ENTROPY, BODY);
		assert_int_equal(writer.failed, size < needed);
		assert_int_equal(plain[size], 0xa5);
	}
}

/* Well sealed, so that only its version can be the reason to refuse it. */
static struct bytes seal_as_version(uint8_t version)
{
	struct bytes sealed = seal();
	size_t sealed_size = BODY.size + crypto_aead_xchacha20poly1305_ietf_ABYTES;
	size_t clear_size =
		sealed.size - sealed_size - crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
	struct fleet_keys keys = keys_of(1);
	uint8_t key[KEY_BYTES];
	key_derive(key, sizeof key, keys.keys[0].secret, "checkpoint", (struct bytes){0});
	buffer[0] = version;
	crypto_aead_xchacha20poly1305_ietf_encrypt(buffer + sealed.size - sealed_size, NULL,
						   BODY.data, BODY.size, buffer, clear_size, NULL,
						   ENTROPY, key);
	return sealed;
}

TEST(a_later_version_is_carried_by_players_but_not_opened)
{
	assert_true(opens(seal_as_version(1), keys_of(1)));
	assert_false(opens(seal_as_version(2), keys_of(1)));
	assert_true(checkpoint_read_head(&head, seal_as_version(2)));
	assert_int_equal(head.standby.count, TICKET_ADDRESSES_MAX);
}

TEST(a_proof_holds_for_one_claim_in_one_room)
{
	struct fleet_keys keys = keys_of(1);
	struct claim claim = {{keys.keys[0].id, 2, 3}, 4, {5}, 0};
	uint8_t key[TAG_KEY_BYTES];
	proof_key_derive(key, keys.keys, INSTANCE, &claim.run);
	claim.proof = proof_compute(key, claim.record, claim.digest);
	assert_true(claim_is_proven(&claim, &keys, INSTANCE));
	assert_false(claim_is_proven(&claim, &keys, (const uint8_t[INSTANCE_BYTES]){9}));

	for (size_t bit = 0; bit < (size_t)8 * CLAIM_BYTES; bit++) {
		struct writer writer = writer_of(buffer, CLAIM_BYTES);
		claim_write(&writer, &claim);
		buffer[bit / 8] ^= 1 << bit % 8;
		struct reader reader = reading(writer_bytes(&writer));
		struct claim altered = claim_read(&reader);
		assert_false(reader.failed || claim_is_proven(&altered, &keys, INSTANCE));
	}
}

TEST(addresses_beyond_the_limit_are_skipped)
{
	enum { COUNT = TICKET_ADDRESSES_MAX + 2, ADDRESS_BYTES = 18 };
	struct reader reader = reader_of((const uint8_t[1 + COUNT *ADDRESS_BYTES]){COUNT},
					 1 + COUNT * ADDRESS_BYTES);
	assert_int_equal(node_addresses_read(&reader).count, TICKET_ADDRESSES_MAX);
	assert_false(reader.failed || reader_left(&reader));
}

static struct bytes body_of(const struct writer *writer)
{
	struct reader reader = reading(writer_bytes(writer));
	struct part part = {0};
	assert_true(read_part(&reader, &part));
	return read_rest(&part.body);
}

static struct bytes room_part(struct room_settings settings)
{
	struct writer writer = writer_of(buffer, CHECKPOINT_ROOM_BYTES_MAX);
	checkpoint_write_room(&writer, &(struct checkpoint_room){.settings = settings});
	return body_of(&writer);
}

TEST(a_room_or_seat_that_is_cut_short_or_out_of_range_fails)
{
	struct checkpoint_room room;
	struct bytes whole = room_part(room_settings_default());
	for (size_t size = 0; size <= whole.size + 1; size++) {
		struct reader reader = reader_of(whole.data, size);
		assert_int_equal(checkpoint_read_room(&room, &reader), size >= whole.size);
	}
	struct reader impossible = reading(room_part((struct room_settings){.tick_hz = 0}));
	assert_false(checkpoint_read_room(&room, &impossible));

	for (size_t result = RESULT_BYTES_MAX; result <= RESULT_BYTES_MAX + 1; result++) {
		struct checkpoint_seat seat = {.result = {plain, result}};
		struct writer writer = writer_of(buffer, CHECKPOINT_SEAT_BYTES_MAX + result);
		checkpoint_write_seat(&writer, &seat);
		whole = body_of(&writer);
		for (size_t size = 0; size <= whole.size; size++) {
			struct reader reader = reader_of(whole.data, size);
			assert_int_equal(checkpoint_read_seat(&seat, &reader),
					 size == whole.size && result == RESULT_BYTES_MAX);
		}
	}
}

/* As a release that has `count` settings would write them, each at its greatest. */
static bool read_from_release(struct checkpoint_room *room, unsigned count)
{
	uint32_t values[ROOM_SETTING_COUNT + 1] = {0};
	for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++)
		values[i] = ROOM_SETTING_TABLE[i].max;
	struct bytes ours = room_part(room_settings_default());
	struct writer writer = writer_of(plain, sizeof plain);
	write_sized(&writer, (struct bytes){(const uint8_t *)values, sizeof(struct room_settings)});
	write_sized(&writer, (struct bytes){0});
	size_t fixed_size = ours.size - writer_size(&writer);

	writer = writer_of(plain, sizeof plain);
	write_bytes(&writer, ours.data, fixed_size);
	write_sized(&writer, (struct bytes){(const uint8_t *)values, count * sizeof *values});
	write_sized(&writer, BODY);
	struct reader reader = reading(writer_bytes(&writer));
	return checkpoint_read_room(room, &reader);
}

TEST(a_room_is_read_only_with_this_release_s_number_of_settings)
{
	struct checkpoint_room room;
	for (unsigned count = 0; count <= ROOM_SETTING_COUNT + 1; count++)
		assert_int_equal(read_from_release(&room, count), count == ROOM_SETTING_COUNT);
	assert_true(read_from_release(&room, ROOM_SETTING_COUNT));
	assert_bytes_equal(room.start_entry, BODY);
	for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++)
		assert_int_equal(room_settings_get(&room.settings, i), ROOM_SETTING_TABLE[i].max);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_an_intact_checkpoint_opens),
		cmocka_unit_test(it_opens_under_a_retired_key_but_under_no_other),
		cmocka_unit_test(sealing_into_too_little_space_fails),
		cmocka_unit_test(a_later_version_is_carried_by_players_but_not_opened),
		cmocka_unit_test(a_proof_holds_for_one_claim_in_one_room),
		cmocka_unit_test(addresses_beyond_the_limit_are_skipped),
		cmocka_unit_test(a_room_or_seat_that_is_cut_short_or_out_of_range_fails),
		cmocka_unit_test(a_room_is_read_only_with_this_release_s_number_of_settings),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
