/* tickrelay nodes, drain and undrain */
#include <stdlib.h>
#include <unistd.h>

#include "cli/api_client.h"
#include "cli/http_client.h"
#include "cli/output.h"
#include "common/notify.h"
#include "control/base/clock.h"

/* Turns an array of strings into one, for a table's cell. */
static void join(json_t *object, const char *key)
{
	const json_t *words = json_object_get(object, key);
	json_t *joined = NULL;
	for (size_t i = 0; i < json_array_size(words); i++) {
		json_t *longer =
			json_sprintf("%s%s%s", i ? json_string_value(joined) : "", i ? "," : "",
				     json_string_value(json_array_get(words, i)));
		json_decref(joined);
		joined = longer;
	}
	put(object, key, joined ? joined : json_null());
}

static void print_nodes(json_t *reply)
{
	static const struct column COLUMNS[] = {
		{"NODE", "node"},         {"STATE", "state"},
		{"DRAIN", "drain.phase"}, {"REGION", "region"},
		{"LABELS", "labels"},     {"ROOMS", "rooms"},
		{"FREE", "rooms_free"},   {"UNPROTECTED", "rooms_unprotected"},
		{"PLAYERS", "players"},   {"LOAD", "load"},
		{"ADDRESS", "addresses"}, {"KEYS", "key_ids"},
		{"VERSION", "version"},   {0},
	};
	json_t *nodes = json_object_get(reply, "nodes");
	for (size_t i = 0; i < json_array_size(nodes); i++) {
		join(json_array_get(nodes, i), "labels");
		join(json_array_get(nodes, i), "addresses");
		join(json_array_get(nodes, i), "key_ids");
	}
	print_table(COLUMNS, nodes);
	if (json_is_true(json_object_get(reply, "survives_node_loss")))
		print_line("The fleet has space to lose any one node.");
	else
		print_line("A crash could lose the unprotected rooms: no other node has their "
			   "labels, their key and space.");
}

int show_nodes(struct invocation *call)
{
	invocation_parse(call, NULL);
	return print_reply(call, api_call(call, json_pack("{ss}", "op", "nodes")), print_nodes);
}

/* For the node that is named, or else the one of the settings. */
static json_t *request_for_node(const struct invocation *call, const char *op)
{
	char host[CONFIG_TEXT_BYTES] = "";
	const char *own = invocation_config(call)->node.name;
	json_t *request = json_pack("{ss}", "op", op);

	gethostname(host, sizeof host - 1);
	put_text(request, "node", *own ? own : host);
	if (call->arguments.operand_count)
		put_text(request, "node", call->arguments.operands[0]);
	return request;
}

/* Requests go by name, so a cloned host would drain the original, as it does at each stop. */
static bool check_name_is_own(const struct invocation *call, struct error *error)
{
	if (call->arguments.operand_count)
		return true;
	json_t *status = http_fetch_json(invocation_config(call), "/status", error);
	bool own = strcmp(text_at(status, "state"), "name_taken") != 0 ||
		   fail(error, "%s", text_at(status, "problem"));
	json_decref(status);
	return own;
}

static void print_drained(json_t *reply)
{
	print_line("Node %s is empty. It takes no rooms until `tickrelay undrain`, or until its "
		   "dataplane restarts.",
		   text_at(reply, "node"));
}

/* What the last reply to a drain said, and when that last changed. */
struct drain_watch {
	json_int_t rooms, history_bytes;
	uint64_t progress_ms;
};

static void watch_drain(struct drain_watch *watch, const json_t *reply, uint32_t idle_timeout_s)
{
	/* For the last request, and for the dataplane's own stop. */
	enum { STOP_MARGIN_S = 30 };
	json_int_t rooms = number_at(reply, "rooms"), bytes = number_at(reply, "history_bytes");
	if (rooms != watch->rooms)
		fprintf(stderr, "%lld rooms left, %lld of them with nowhere to go\n", rooms,
			number_at(reply, "stuck"));
	if (rooms == watch->rooms && bytes == watch->history_bytes)
		return;
	*watch = (struct drain_watch){rooms, bytes, monotonic_ms()};
	if (idle_timeout_s)
		notify_extend_timeout((uint64_t)idle_timeout_s + STOP_MARGIN_S);
}

static bool has_passed(uint64_t since_ms, uint32_t timeout_s)
{
	return timeout_s && monotonic_ms() - since_ms >= (uint64_t)timeout_s * MS_PER_S;
}

int drain_node(struct invocation *call)
{
	bool wait = false;
	uint32_t timeout_s = 0, idle_timeout_s = 0;
	const struct flag flags[] = {
		{"wait", NULL, "Let rooms with nowhere to go play to their end", .on = &wait},
		{"timeout", "SECONDS", "Stop waiting after this long; the drain goes on",
		 .number = &timeout_s, 1, UINT32_MAX},
		{"idle-timeout", "SECONDS", "Stop waiting after this long without progress",
		 .number = &idle_timeout_s, 1, UINT32_MAX},
		{0},
	};
	struct error error;
	invocation_parse(call, flags);
	if (!check_name_is_own(call, &error))
		return invocation_fail(call, "conflict", "%s", error.text);

	uint64_t began_ms = monotonic_ms();
	for (struct drain_watch watch = {0};;) {
		json_t *request = request_for_node(call, "drain");
		put(request, "wait", json_boolean(wait));
		json_t *reply = api_call(call, request); /* slow unless all is done */
		if (!reply_is_ok(reply) || !number_at(reply, "rooms"))
			return print_reply(call, reply, print_drained);

		bool draining = json_is_true(json_object_get(reply, "draining"));
		watch_drain(&watch, reply, idle_timeout_s);
		json_decref(reply);
		if (!draining)
			return invocation_fail(call, "conflict", "somebody ended the drain");
		if (has_passed(began_ms, timeout_s))
			return invocation_fail(call, "deadline_exceeded",
					       "%lld rooms are left after %u seconds; the drain "
					       "goes on until `tickrelay undrain`",
					       watch.rooms, timeout_s);
		if (has_passed(watch.progress_ms, idle_timeout_s))
			return invocation_fail(call, "deadline_exceeded",
					       "%lld rooms are left, and nothing has moved for %u "
					       "seconds; the drain "
					       "goes on until `tickrelay undrain`",
					       watch.rooms, idle_timeout_s);
	}
}

static void print_undrained(json_t *reply)
{
	print_line("Node %s takes rooms again.", text_at(reply, "node"));
}

int undrain_node(struct invocation *call)
{
	struct error error;
	invocation_parse(call, NULL);
	if (!check_name_is_own(call, &error))
		return invocation_fail(call, "conflict", "%s", error.text);
	return print_reply(call, api_call(call, request_for_node(call, "undrain")),
			   print_undrained);
}
