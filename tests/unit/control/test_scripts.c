#include "control/fleet/scripts.h"

/* cmocka has a fail() of its own, so it comes after the header that declares ours. */
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define RESULTS(X) X(HERE, "here") X(GONE, "gone")

static unsigned result_of(const char *word)
{
	redisReply first = {.type = REDIS_REPLY_STRING, .str = (char *)word}, *elements = &first;
	redisReply reply = {
		.type = REDIS_REPLY_ARRAY, .elements = word != NULL, .element = &elements};
	return SCRIPT_RESULT(&reply, RESULTS);
}

static void an_unknown_result_is_not_taken_for_a_known_one(void **state)
{
	(void)state;
	assert_int_equal(result_of("here"), 0);
	assert_int_equal(result_of("gone"), 1);
	assert_int_equal(result_of("her"), 2);
	assert_int_equal(result_of(NULL), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_unknown_result_is_not_taken_for_a_known_one)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
