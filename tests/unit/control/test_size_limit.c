#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "control/base/memory.h"
#include "control/redis/size_limit.h"
#include "control/redis/transport.h"
#include "protocol/numbers.h"

/* Last, since it makes a macro of fail(). */
#include <cmocka.h>

/* As if the bytes arrived `step` at a time. */
static redisReply *sift(const char *bytes, size_t step)
{
	struct size_limit size_limit = {0};
	redisReader *parser = redisReaderCreate();
	size_t size = strlen(bytes), taken = 0;
	void *reply = NULL;

	for (size_t arrived = 0; arrived < size;) {
		arrived = min(arrived + step, size);
		taken += size_limit_feed(&size_limit, parser, bytes + taken, arrived - taken);
	}
	assert_int_equal(taken, size);
	assert_int_equal(redisReaderGetReply(parser, &reply), REDIS_OK);
	redisReaderFree(parser);
	return reply;
}

static void replies_pass_however_they_are_cut(void **state)
{
	static const char BYTES[] = "*6\r\n$4\r\njson\r\n$12\r\n\r\n$99999999\n\r\n$-1\r\n"
				    "+a $99999999\r\n$0\r\n\r\n:7\r\n";
	(void)state;
	for (size_t step = 1; step < sizeof BYTES; step++) {
		redisReply *reply = sift(BYTES, step);
		assert_string_equal(reply_text(reply, 1), "\r\n$99999999\n");
		assert_int_equal(reply->element[2]->type, REDIS_REPLY_NIL);
		assert_string_equal(reply_text(reply, 3), "a $99999999");
		assert_int_equal(reply->element[5]->integer, 7);
		freeReplyObject(reply);
	}
}

static void check_limit(const char *field, int limit, size_t step)
{
	for (int size = limit; size <= limit + 1; size++) {
		char *bytes = allocate_text("*3\r\n$4\r\n%s\r\n$%d\r\n%*s\r\n$2\r\nok\r\n", field,
					    size, size, "");
		redisReply *reply = sift(bytes, step);
		assert_int_equal(reply->element[1]->len, size == limit ? size : 0);
		assert_int_equal(reply->element[1]->integer, size == limit ? 0 : size);
		assert_string_equal(reply_text(reply, 2), "ok");
		freeReplyObject(reply);
		free(bytes);
	}
}

static void a_string_past_its_limit_becomes_its_size(void **state)
{
	(void)state;
	check_limit(REQUEST_FIELD, REQUEST_BYTES_MAX, 5);
	check_limit("text", REDIS_STRING_BYTES_MAX, SIZE_MAX / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(replies_pass_however_they_are_cut),
		cmocka_unit_test(a_string_past_its_limit_becomes_its_size),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
