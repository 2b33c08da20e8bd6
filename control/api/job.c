#include "control/api/job.h"

#include <stdarg.h>

#include "control/api/constraints.h"
#include "control/api/consumer.h"
#include "control/api/operations.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/directory.h"
#include "control/fleet/lease.h"
#include "control/fleet/record.h"
#include "control/fleet/session.h"

enum { FINGERPRINT_CHARS = 2 * DIGEST_BYTES, RETRIES_MAX = 3, AFTER_STALL_MS = 500 };

struct api_job *job_new(struct node *node, const struct stream_entry *entry)
{
	struct api_job *job = allocate_zeroed(sizeof *job);
	job->node = node;
	job->stream = entry->stream;
	job->full_nodes = must(strdup(entry->full_nodes));
	format_into(job->id, sizeof job->id, "%s", entry->id);
	format_into(job->origin, sizeof job->origin, "%s", entry->origin);
	job->json_size = entry->json_size;
	if (entry->json) {
		size_t kept = job->json_size > REQUEST_BYTES_MAX ? 0 : job->json_size;
		job->json = memcpy(allocate_zeroed(kept + 1), entry->json, kept);
	}
	return job;
}

void job_read(struct api_job *job)
{
	job->valid = request_read(&job->request, job->json, job->json_size, &job->node->keyspace,
				  &job->problem);
}

void job_free(struct api_job *job)
{
	request_free(&job->request);
	report_free(&job->created);
	free(job->json);
	free(job->full_nodes);
	free(job);
}

/* Without an answer, the request stays pending in Redis, and the next session takes it again. */
static void retire(struct api_job *job)
{
	consumer_retire(job->node->consumer, job);
}

/* Only what changes something needs to be kept from acting twice. */
static bool is_remembered(const struct api_request *request)
{
	return request->request_id && request->op != OP_GET && request->op != OP_LIST &&
	       request->op != OP_NODES;
}

static struct key done_key(const struct api_job *job)
{
	const struct api_request *request = &job->request;
	return keyspace_done(&job->node->keyspace,
			     is_remembered(request) ? request->request_id : "");
}

static void deliver(struct api_job *job, const char *reply, const char *remembered)
{
	struct key list = keyspace_reply(&job->node->keyspace, job->origin), done = done_key(job);
	const char *reply_to = job->request.reply_to ? job->request.reply_to : list.name;

	session_run(job->node->redis, SCRIPT_finish,
		    WORDS(job->stream, list.name, reply_to, done.name),
		    WORDS(job->id, job->origin, reply, remembered), NULL, NULL);
	retire(job);
}

static void answer(struct api_job *job, bool ok, json_t *fields)
{
	json_t *reply = json_pack("{sb}", "ok", ok);
	json_object_update_new(reply, fields);
	if (job->request.request_id)
		put_text(reply, "request_id", job->request.request_id);

	char *text = json_into_text(reply), *remembered = NULL;
	if (ok && is_remembered(&job->request)) {
		char fingerprint[FINGERPRINT_CHARS + 1];
		request_fingerprint(&job->request, fingerprint);
		remembered = allocate_text("%s%s", fingerprint, text);
	}
	deliver(job, text, remembered ? remembered : "");
	free(text);
	free(remembered);
}

void job_succeed(struct api_job *job, json_t *fields)
{
	answer(job, true, fields);
}

void job_refuse(struct api_job *job, const char *code, const char *format, ...)
{
	struct error message;
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(message.text, sizeof message.text, format, arguments);
	va_end(arguments);

	json_t *fields = json_object();
	put_text(fields, "error", code);
	put_text(fields, "message", message.text);
	answer(job, false, fields);
}

void job_refuse_missing_room(struct api_job *job)
{
	job_refuse(job, "not_found", "room: no open room is named \"%s\"; it may have ended",
		   job->request.room);
}

static void repeat_reply(struct api_job *job, const char *remembered)
{
	char fingerprint[FINGERPRINT_CHARS + 1];
	request_fingerprint(&job->request, fingerprint);
	if (strncmp(remembered, fingerprint, FINGERPRINT_CHARS) == 0)
		deliver(job, remembered + FINGERPRINT_CHARS, "");
	else
		job_refuse(job, "conflict",
			   "request_id: \"%s\" was used for another request; give each its own",
			   job->request.request_id);
}

static void forward(struct api_job *job, const char *owner)
{
	struct key inbox = keyspace_inbox(&job->node->keyspace, owner);
	session_run(job->node->redis, SCRIPT_forward, WORDS(job->stream, inbox.name),
		    WORDS(job->id, job->origin, job->json, job->full_nodes), NULL, NULL);
	retire(job);
}

static void refuse_for_capacity(struct api_job *job)
{
	struct error wanted;
	constraints_describe(&job->request, &wanted);
	if (*job->problem.text)
		job_refuse(job, "no_capacity", "%s", job->problem.text);
	else
		job_refuse(job, "no_capacity",
			   "no node%s is ready and has space; try later, or add a node. `tickrelay "
			   "nodes` shows them",
			   wanted.text);
}

static void refuse_as_missing(struct api_job *job)
{
	if (job->request.node)
		job_refuse(job, "not_found",
			   "node: the fleet has none named \"%s\"; `tickrelay nodes` lists them",
			   job->request.node);
	else
		job_refuse_missing_room(job);
}

static void refuse_as_away(struct api_job *job, const char *node)
{
	if (job->request.node)
		job_refuse(job, "unavailable",
			   "node: the control of %s is away; start tickrelay-control there", node);
	else if (!lease_trusts_directory(job->node->lease))
		forward(job, node); /* after an outage of Redis, it may just be slower to return */
	else
		job_refuse(job, "unavailable",
			   "room: \"%s\" is on node %s, whose control is away; try again shortly",
			   job->request.room, node);
}

static void refuse_as_migrating(struct api_job *job)
{
	job_refuse(job, "unavailable", "room: \"%s\" is between nodes; try again shortly",
		   job->request.room);
}

void job_reroute(struct api_job *job)
{
	if (job->retries++ < RETRIES_MAX)
		job_start(job);
	else
		refuse_as_migrating(job);
}

/* `listed` is the instance that Redis has here under the room's name, if any. */
static void serve(struct api_job *job, const char *listed)
{
	struct node *node = job->node;
	uint8_t instance[INSTANCE_BYTES];
	if (!node->rooms_known || !instance_from_text(instance, listed) ||
	    rooms_find_named(&node->rooms, job->request.room)) {
		operation_run(job);
		return;
	}
	/* It has just left or ended, or else the record is wrong. */
	struct local_room *room = rooms_find(&node->rooms, instance);
	if (room)
		directory_register(node, room, NULL, NULL);
	else
		directory_unregister(node, listed);
	job_reroute(job);
}

static void refuse_as_stale(struct api_job *job, const char *late_ms)
{
	/* Another node may have placed the room here for this request. */
	if (job->request.op == OP_CREATE && job->node->rooms_known)
		directory_cancel_reservation(job->node, job->request.room);
	job_refuse(job, "deadline_exceeded",
		   "deadline_ms: passed %s ms ago, so nothing was done; send it again", late_ms);
}

static void on_stall_over(evutil_socket_t unused, short what, void *job)
{
	(void)unused, (void)what;
	job_start(job);
}

/* A stalled Redis makes every node look dead until its next heartbeat. That is worth one more try.
 */
static bool wait_out_stall(struct api_job *job, const char *result)
{
	bool blames_nodes = strcmp(result, "away") == 0 || strcmp(result, "no_capacity") == 0;
	if (!blames_nodes || job->waited || !lease_saw_stall(job->node->lease))
		return false;
	job->waited = true;
	timer_once(job->node->loop, AFTER_STALL_MS, on_stall_over, job);
	return true;
}

static void on_routed(void *context, const redisReply *reply)
{
	struct api_job *job = context;
	const char *result = reply ? reply_text(reply, 0) : "gone";
	const char *detail = reply ? reply_text(reply, 1) : "";

	if (wait_out_stall(job, result))
		return;
	if (strcmp(result, "here") == 0)
		serve(job, detail);
	else if (strcmp(result, "forward") == 0)
		forward(job, detail);
	else if (strcmp(result, "done") == 0)
		repeat_reply(job, detail);
	else if (strcmp(result, "missing") == 0)
		refuse_as_missing(job);
	else if (strcmp(result, "no_capacity") == 0)
		refuse_for_capacity(job);
	else if (strcmp(result, "expired") == 0)
		refuse_as_stale(job, detail);
	else if (strcmp(result, "away") == 0)
		refuse_as_away(job, detail);
	else if (strcmp(result, "adrift") == 0)
		refuse_as_migrating(job);
	else
		retire(job);
}

static const char *want_of(const struct api_job *job)
{
	const struct api_request *request = &job->request;
	if (!request->room)
		return request->node ? "node" : "any";
	if (rooms_find_named(&job->node->rooms, request->room))
		return "have";
	return request->op == OP_CREATE ? "place" : "find";
}

static void route(struct api_job *job)
{
	const struct api_request *request = &job->request;
	const char *subject = request->room ? request->room : request->node;
	struct number_text deadline = number_to_text(request_deadline(request, job->origin));
	struct key done = done_key(job);
	char *constraints = constraints_text(request);

	session_run(job->node->redis, SCRIPT_route, WORDS(job->stream, done.name),
		    WORDS(job->id, subject ? subject : "", want_of(job), deadline.text,
			  job->full_nodes, constraints),
		    on_routed, job);
	free(constraints);
}

void job_start(struct api_job *job)
{
	if (job->valid)
		route(job);
	else
		job_refuse(job, "invalid_request", "%s", job->problem.text);
}

void job_place_elsewhere(struct api_job *job)
{
	char *full_nodes = allocate_text("%s%s\t", job->full_nodes, job->node->config.node.name);
	free(job->full_nodes);
	job->full_nodes = full_nodes;
	route(job);
}
