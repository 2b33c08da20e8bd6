#include "common/text.h"

#include "tests/unit/common/scratch.h"

static void control_characters_are_escaped_and_other_text_is_not(void **state)
{
	(void)state;
	char out[64];
	assert_string_equal(text_escape(out, sizeof out, "a\n\x1b[2J\x7f\xc2\x9b"),
			    "a\\x0a\\x1b[2J\\x7f\\xc2\\x9b");
	assert_string_equal(text_escape(out, sizeof out, "Zoë £ 王"), "Zoë £ 王");
	assert_string_equal(text_escape(out, 6, "ab\ncd"), "ab");
}

static void the_closest_word_is_suggested_if_any_is_close(void **state)
{
	(void)state;
	static const char *const WORDS[] = {"max_rooms", "max_mb", "cores"};
	struct suggestion typo = {.typed = "max-room"}, nonsense = {.typed = "zebra"};
	for (size_t i = 0; i < COUNT(WORDS); i++) {
		suggestion_consider(&typo, WORDS[i]);
		suggestion_consider(&nonsense, WORDS[i]);
	}
	assert_string_equal(typo.best, "max_rooms");
	assert_null(nonsense.best);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(control_characters_are_escaped_and_other_text_is_not),
		cmocka_unit_test(the_closest_word_is_suggested_if_any_is_close),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
