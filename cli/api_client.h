/* The command as a matchmaker: it uses the Redis API and nothing else. */
#pragma once

#include "cli/commands.h"

/*
 * Sends an array of requests, and returns the array of their replies. Where Redis or the fleet gave
 * none, there is a refusal in a reply's shape that says why.
 */
json_t *api_call_many(const struct config *config, json_t *requests);

/* One request, which it takes. */
json_t *api_call(const struct invocation *call, json_t *request);

typedef void reply_printer(json_t *reply);

/* Prints and takes a reply. Returns the exit status. */
int print_reply(const struct invocation *call, json_t *reply, reply_printer *print);

static inline bool reply_is_ok(const json_t *reply)
{
	return json_is_true(json_object_get(reply, "ok"));
}
