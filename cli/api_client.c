#include "cli/api_client.h"

#include <signal.h>
#include <stdlib.h>

#include "cli/output.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/keyspace.h"
#include "control/redis/connection.h"
#include "control/redis/tls.h"

/* A request that nobody takes in time must not act later, when its sender has given up. */
enum { DEADLINE_MS = 4000, WAIT_MS = DEADLINE_MS + 1000, BATCH_REQUESTS = 128 };

struct pending_request {
	struct api_client *client;
	struct key reply_key;
	json_t *reply;
};

struct api_client {
	const struct config *config;
	struct keyspace keyspace;
	struct event_base *loop;
	struct redis_connection *connection;
	uint64_t timeout_at_ms;
	unsigned unanswered;
	struct error problem; /* empty while all is well */
};

static void on_failure(void *context, const char *cause)
{
	struct api_client *client = context;
	fail(&client->problem, "Redis at %s: %s", client->config->redis.url.shown, cause);
}

static void await_reply(struct pending_request *pending);

static void on_popped(void *context, const redisReply *popped)
{
	struct pending_request *pending = context;
	struct api_client *client = pending->client;

	if (!popped)
		return;
	if (popped->elements) {
		pending->reply = json_loads(reply_text(popped, 1), JSON_ALLOW_NUL, NULL);
		client->unanswered--;
		client->timeout_at_ms = monotonic_ms() + WAIT_MS;
	} else if (monotonic_ms() < client->timeout_at_ms) {
		await_reply(pending);
	} else {
		fail(&client->problem,
		     "no node of fleet %s answered through %s; start tickrelay-control, or check "
		     "[redis] in the settings",
		     client->config->redis.fleet, client->config->redis.url.shown);
	}
}

static void await_reply(struct pending_request *pending)
{
	connection_send(pending->client->connection, WORDS("BLPOP", pending->reply_key.name, "1"),
			on_popped, pending);
}

static void on_added(void *context, const redisReply *id)
{
	struct pending_request *pending = context;
	if (!id || !id->str)
		return;
	pending->reply_key = keyspace_reply(&pending->client->keyspace, id->str);
	await_reply(pending);
}

static void send_request(struct pending_request *pending, json_t *request)
{
	struct api_client *client = pending->client;
	put_number(request, "deadline_ms", DEADLINE_MS);
	char *text = must(json_dumps(request, JSON_COMPACT));
	client->unanswered++;
	client->timeout_at_ms = monotonic_ms() + WAIT_MS;
	connection_send(client->connection,
			WORDS("XADD", client->keyspace.requests.name, "*", "json", text), on_added,
			pending);
	free(text);
}

static void exchange(struct api_client *client, json_t *requests, struct pending_request *all)
{
	size_t sent = 0, count = json_array_size(requests);

	client->loop = must(event_base_new());
	client->connection = connection_new(client->loop, client->config, on_failure, client);
	connection_open(client->connection);
	while ((sent < count || client->unanswered) && !*client->problem.text) {
		for (; sent < count && client->unanswered < BATCH_REQUESTS; sent++) {
			all[sent].client = client;
			send_request(&all[sent], json_array_get(requests, sent));
		}
		event_base_loop(client->loop, EVLOOP_ONCE);
	}
	connection_free(client->connection);
	event_base_free(client->loop);
}

json_t *api_call_many(const struct config *config, json_t *requests)
{
	struct api_client client = {.config = config};
	struct pending_request *all = allocate_zeroed(json_array_size(requests) * sizeof *all);
	json_t *replies = json_array();

	keyspace_init(&client.keyspace, config->redis.fleet, config->node.name);
	sighandler_t usual = signal(SIGPIPE, SIG_IGN);
	if (tls_check(config, &client.problem))
		exchange(&client, requests, all);
	signal(SIGPIPE, usual);

	for (size_t i = 0; i < json_array_size(requests); i++) {
		json_t *reply = all[i].reply;
		if (!reply) {
			reply = json_pack("{sbss}", "ok", false, "error", "unavailable");
			put_text(reply, "message", client.problem.text);
		}
		json_array_append_new(replies, reply);
	}
	free(all);
	return replies;
}

json_t *api_call(const struct invocation *call, json_t *request)
{
	json_t *requests = json_pack("[o]", request);
	json_t *replies = api_call_many(invocation_config(call), requests);
	json_t *reply = json_incref(json_array_get(replies, 0));
	json_decref(requests);
	json_decref(replies);
	return reply;
}

int print_reply(const struct invocation *call, json_t *reply, reply_printer *print)
{
	int status = EXIT_SUCCESS;
	if (!reply_is_ok(reply))
		status = invocation_fail(call, text_at(reply, "error"), "%s",
					 text_at(reply, "message"));
	else if (call->json)
		print_json(reply);
	else
		print(reply);
	json_decref(reply);
	return status;
}
