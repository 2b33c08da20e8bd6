/* Reads requests as control does. */
#pragma once

#include "control/api/request.h"
#include "control/base/memory.h"

/* cmocka has a fail() of its own, so it comes after the header that declares ours. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static struct keyspace keyspace;
static struct error problem;

/* Single quotes stand for double ones. */
static inline bool read_quoted(struct api_request *request, const char *quoted)
{
	char *text = must(strdup(quoted));
	for (char *at = text; (at = strchr(at, '\''));)
		*at = '"';
	keyspace_init(&keyspace, "f", "n");
	bool valid = request_read(request, text, strlen(text), &keyspace, &problem);
	free(text);
	return valid;
}

static inline void assert_refused(const char *quoted, const char *message_start)
{
	struct api_request request;
	assert_false(read_quoted(&request, quoted));
	request_free(&request);
	problem.text[strlen(message_start)] = '\0';
	assert_string_equal(problem.text, message_start);
}

static inline void assert_read(const char *quoted)
{
	struct api_request request;
	assert_true(read_quoted(&request, quoted));
	request_free(&request);
}

static inline bool ask_the_same(const char *a, const char *b)
{
	char fingerprints[2][2 * DIGEST_BYTES + 1];
	for (unsigned i = 0; i < 2; i++) {
		struct api_request request;
		assert_true(read_quoted(&request, i ? b : a));
		request_fingerprint(&request, fingerprints[i]);
		request_free(&request);
	}
	return strcmp(fingerprints[0], fingerprints[1]) == 0;
}
