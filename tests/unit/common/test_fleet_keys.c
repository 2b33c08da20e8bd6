#include "common/fleet_keys.h"

#include <string.h>

#include "tests/unit/common/scratch.h"

#define EIGHT(text) text text text text text text text text
#define KEY_A EIGHT("aaaaaaaa")
#define KEY_B EIGHT("0B0B0B0B")

static struct fleet_keys keys;
static struct error error;

static void keys_load_in_order(void **state)
{
	(void)state;
	scratch_write("\xef\xbb\xbf# rotated\r\n " KEY_B "\u00a0 # new\r\n\r\n" KEY_A "\u200b");
	assert_true(fleet_keys_load(&keys, SCRATCH_FILE, &error));
	assert_int_equal(keys.count, 2);
	assert_int_equal(keys.keys[0].secret[KEY_BYTES - 1], 0x0b);
	assert_int_equal(keys.keys[1].secret[0], 0xaa);
	assert_int_equal(keys.keys[1].id, fleet_key_from_secret(keys.keys[1].secret).id);
}

static void a_bad_file_changes_nothing_and_is_not_quoted(void **state)
{
	(void)state;
	static const char *const MISTAKES[][2] = {
		{"# none\n", "holds no key"},
		{KEY_A "\naaaaaaaa", ":2: a key is 64 hex digits"},
		{KEY_A "aa", ":1: a key is 64 hex digits"},
		{KEY_A " " KEY_B, ":1: a key is 64 hex digits"},
		{EIGHT("aaaaaaag"), ":1: a key is 64 hex digits"},
		{EIGHT(KEY_A "\n") KEY_B, ":9: more than 8 keys"},
	};
	keys.count = 5;
	for (size_t i = 0; i < COUNT(MISTAKES); i++) {
		scratch_write(MISTAKES[i][0]);
		assert_false(fleet_keys_load(&keys, SCRATCH_FILE, &error));
		assert_contains(error.text, MISTAKES[i][1]);
		assert_null(strstr(error.text, "aaaa"));
		assert_int_equal(keys.count, 5);
	}
	assert_false(fleet_keys_load(&keys, "absent", &error));
	assert_contains(error.text, "tickrelay keygen");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_load_in_order),
		cmocka_unit_test(a_bad_file_changes_nothing_and_is_not_quoted),
	};
	return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
