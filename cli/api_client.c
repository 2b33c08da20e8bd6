#include "cli/api_client.h"

#include <signal.h>
#include <stdlib.h>

#include "cli/output.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/session.h"

/* A request that nobody takes in time must not act later, when its sender has given up. */
enum { DEADLINE_MS = 4000, WAIT_MS = DEADLINE_MS + 1000, BATCH_REQUESTS = 128 };

struct errand {
	struct session *session;
	struct key reply_key;
	json_t *reply;
};

struct session {
	const struct config *config;
	struct keyspace keyspace;
	struct event_base *loop;
	struct redis_connection *connection;
	uint64_t give_up_ms;
	unsigned unanswered;
	struct error problem; /* empty while all is well */
};

static void on_failure(void *context, const char *cause)
{
	struct session *session = context;
	fail(&session->problem, "Redis at %s: %s", session->config->redis.url.shown, cause);
}

static void await_reply(struct errand *errand);

static void on_popped(void *context, const redisReply *popped)
{
	struct errand *errand = context;
	struct session *session = errand->session;

	if (!popped)
		return;
	if (popped->elements) {
		errand->reply = json_loads(reply_text(popped, 1), JSON_ALLOW_NUL, NULL);
		session->unanswered--;
		session->give_up_ms = monotonic_ms() + WAIT_MS;
	} else if (monotonic_ms() < session->give_up_ms) {
		await_reply(errand);
	} else {
		fail(&session->problem,
		     "no node of fleet %s answered through %s; start tickrelay-control, or check "
		     "[redis] in the settings",
		     session->config->redis.fleet, session->config->redis.url.shown);
	}
}

static void await_reply(struct errand *errand)
{
	connection_send(errand->session->connection, WORDS("BLPOP", errand->reply_key.name, "1"),
			on_popped, errand);
}

static void on_added(void *context, const redisReply *id)
{
	struct errand *errand = context;
	if (!id || !id->str)
		return;
	errand->reply_key = keyspace_reply(&errand->session->keyspace, id->str);
	await_reply(errand);
}

static void send_request(struct errand *errand, json_t *request)
{
	struct session *session = errand->session;
	put_number(request, "deadline_ms", DEADLINE_MS);
	char *text = must(json_dumps(request, JSON_COMPACT));
	session->unanswered++;
	session->give_up_ms = monotonic_ms() + WAIT_MS;
	connection_send(session->connection,
			WORDS("XADD", session->keyspace.requests.name, "*", "json", text), on_added,
			errand);
	free(text);
}

static void exchange(struct session *session, json_t *requests, struct errand *errands)
{
	size_t sent = 0, count = json_array_size(requests);

	session->loop = must(event_base_new());
	session->connection = connection_new(session->loop, session->config, on_failure, session);
	connection_open(session->connection);
	while ((sent < count || session->unanswered) && !*session->problem.text) {
		for (; sent < count && session->unanswered < BATCH_REQUESTS; sent++) {
			errands[sent].session = session;
			send_request(&errands[sent], json_array_get(requests, sent));
		}
		event_base_loop(session->loop, EVLOOP_ONCE);
	}
	connection_free(session->connection);
	event_base_free(session->loop);
}

json_t *ask_fleet(const struct config *config, json_t *requests)
{
	struct session session = {.config = config};
	struct errand *errands = allocate_zeroed(json_array_size(requests) * sizeof *errands);
	json_t *replies = json_array();

	keyspace_init(&session.keyspace, config->redis.fleet, config->node.name);
	sighandler_t usual = signal(SIGPIPE, SIG_IGN);
	if (redis_check_url(config, &session.problem))
		exchange(&session, requests, errands);
	signal(SIGPIPE, usual);

	for (size_t i = 0; i < json_array_size(requests); i++) {
		json_t *reply = errands[i].reply;
		if (!reply) {
			reply = json_pack("{sbss}", "ok", false, "error", "unavailable");
			put_text(reply, "message", session.problem.text);
		}
		json_array_append_new(replies, reply);
	}
	free(errands);
	return replies;
}

json_t *ask(const struct invocation *call, json_t *request)
{
	json_t *requests = json_pack("[o]", request);
	json_t *replies = ask_fleet(invocation_config(call), requests);
	json_t *reply = json_incref(json_array_get(replies, 0));
	json_decref(requests);
	json_decref(replies);
	return reply;
}

int conclude(const struct invocation *call, json_t *reply, reply_printer *print)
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
