#include "control/base/json.h"
#include "control/base/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define BAD "\xef\xbf\xbd"

static void any_bytes_become_harmless_text(void **state)
{
	static const char *const CASES[][2] = {
		{"", ""},
		{"é界😀 \"<b>\"\\\t\n", "é界😀 \"<b>\"\\\t\n"},
		{"\x1b[2J\r\x7f", BAD "[2J" BAD BAD},
		{"\xc2\x9b", BAD BAD},
		{"\xff界\x80z", BAD "界" BAD "z"},
		{"\xc0\xaf", BAD BAD},
		{"\xed\xa0\x80", BAD BAD BAD},
		{"z\xe7\x95", "z" BAD BAD},
		{"\xf0zzz", BAD "zzz"},
	};
	(void)state;
	for (size_t i = 0; i < COUNT_OF(CASES); i++) {
		json_t *text = untrusted_to_json(
			(struct bytes){(const uint8_t *)CASES[i][0], strlen(CASES[i][0])});
		assert_string_equal(json_string_value(text), CASES[i][1]);
		json_decref(text);
	}
	json_t *text = untrusted_to_json((struct bytes){(const uint8_t *)"a\0b", 3});
	assert_string_equal(json_string_value(text), "a" BAD "b");
	json_decref(text);
}

static void a_cut_character_spoils_only_itself(void **state)
{
	json_t *reply = json_object();
	(void)state;
	put_text(reply, "message", "界\xe7\x95: unknown field");
	assert_string_equal(text_at(reply, "message"), "界" BAD BAD ": unknown field");
	json_decref(reply);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_become_harmless_text),
		cmocka_unit_test(a_cut_character_spoils_only_itself),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
