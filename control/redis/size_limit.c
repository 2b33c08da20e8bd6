#include "control/redis/size_limit.h"

#include <stdlib.h>
#include <string.h>

#include "protocol/numbers.h"

enum { LINE_END_BYTES = 2, STRING_HEAD_BYTES_MAX = 24 };

/* Each of these returns how many bytes it took, or 0 if it needs more. */

static size_t take_string(struct size_limit *size_limit, redisReader *parser, const char *bytes,
			  size_t size)
{
	size = min(size, size_limit->string_left);
	size_limit->string_left -= size;
	if (!size_limit->skipping)
		redisReaderFeed(parser, bytes, size);
	return size;
}

static size_t take_line(struct size_limit *size_limit, redisReader *parser, const char *bytes,
			size_t size)
{
	const char *end = memchr(bytes, '\n', size);
	size = end ? (size_t)(end + 1 - bytes) : size;
	size_limit->in_line = !end;
	size_limit->request_follows = false;
	redisReaderFeed(parser, bytes, size);
	return size;
}

/* "$SIZE\r\n", where a size of -1 stands for no string. */
static size_t take_head(struct size_limit *size_limit, redisReader *parser, const char *bytes,
			size_t size)
{
	const char *end = memchr(bytes, '\n', min(size, STRING_HEAD_BYTES_MAX));
	if (!end && size < STRING_HEAD_BYTES_MAX)
		return 0;
	if (!end || bytes[1] < '0' || bytes[1] > '9')
		return take_line(size_limit, parser, bytes, size);

	size_t head = (size_t)(end + 1 - bytes);
	size_t length = min(strtoull(bytes + 1, NULL, 10), SIZE_MAX - LINE_END_BYTES);
	bool may_be_field = length == strlen(REQUEST_FIELD);
	if (may_be_field && size < head + length)
		return 0;
	size_limit->skipping =
		length > (size_limit->request_follows ? REQUEST_BYTES_MAX : REDIS_STRING_BYTES_MAX);
	size_limit->request_follows = may_be_field && memcmp(end + 1, REQUEST_FIELD, length) == 0;
	size_limit->string_left = length + LINE_END_BYTES;
	redisReaderFeed(parser, size_limit->skipping ? ":" : "$", 1);
	redisReaderFeed(parser, bytes + 1, head - 1);
	return head;
}

size_t size_limit_feed(struct size_limit *size_limit, redisReader *parser, const char *bytes,
		       size_t size)
{
	size_t done = 0;
	for (size_t taken = 1; taken && done < size; done += taken) {
		if (size_limit->string_left)
			taken = take_string(size_limit, parser, bytes + done, size - done);
		else if (size_limit->in_line || bytes[done] != '$')
			taken = take_line(size_limit, parser, bytes + done, size - done);
		else
			taken = take_head(size_limit, parser, bytes + done, size - done);
	}
	return done;
}
