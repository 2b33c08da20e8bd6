#include "control/api/route.h"

#include "control/api/constraints.h"
#include "control/api/consumer.h"
#include "control/api/operations.h"
#include "control/fleet/record.h"

enum { RETRIES_MAX = 3, AFTER_STALL_MS = 500, LISTING_RETRY_MS = 100, LISTING_WAIT_MS = 2500 };

/* What lua/route.lua can say, and the detail that comes with it. */
#define ROUTES(X) \
	X(ROUTE_HERE, "here")       /* the instance that has the name, if any */ \
	X(ROUTE_FORWARD, "forward") /* the node to serve it */ \
	X(ROUTE_AWAY, "away")       /* the same, but its lease has lapsed */ \
	X(ROUTE_DONE, "done")       /* the idempotency record */ \
	X(ROUTE_EXPIRED, "expired") /* milliseconds since the deadline */ \
	X(ROUTE_MISSING, "missing") \
	X(ROUTE_NO_CAPACITY, "no_capacity") \
	X(ROUTE_NAME_TAKEN, "name_taken") /* the one for a join's new room */ \
	X(ROUTE_MIGRATING, "migrating") \
	X(ROUTE_LISTING, "listing") /* a node is still registering rooms that Redis lost */ \
	X(ROUTE_GONE, "gone")       /* another control has dealt with it */

enum route { ROUTES(AS_ENUMERATOR) ROUTE_UNKNOWN };

static void forward(struct api_job *job, const char *owner)
{
	struct key inbox = keyspace_inbox(session_keys(job->api->redis), owner);
	session_run(job->api->redis, SCRIPT_forward, WORDS(job->stream, inbox.name),
		    WORDS(job->id, job->origin, job->json, job->full_nodes), NULL, NULL);
	consumer_retire(job);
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
	else if (!lease_trusts_directory(job->api->lease))
		forward(job, node); /* after an outage of Redis, it may just be slower to return */
	else
		job_refuse(job, "unavailable",
			   "room: \"%s\" is on node %s, whose control is away; try again shortly",
			   job->room, node);
}

static void refuse_as_migrating(struct api_job *job)
{
	job_refuse(job, "unavailable", "room: \"%s\" is between nodes; try again shortly",
		   job->room);
}

static void await_listing(struct api_job *job)
{
	if (!job->answer_by_ms)
		job->answer_by_ms = monotonic_ms() + LISTING_WAIT_MS;
	if (monotonic_ms() < job->answer_by_ms)
		timer_once(job->api->loop, LISTING_RETRY_MS, route_job, job);
	else
		job_refuse(job, "unavailable",
			   "Redis has lost its list of rooms, which is being rebuilt; try again "
			   "shortly");
}

static void refuse_as_expired(struct api_job *job, const char *late_ms)
{
	/* Another node may have placed the room here for this request. */
	if (job->request.op == OP_CREATE && job->api->mirror->complete)
		directory_cancel_reservation(job->api->directory, job->room);
	if (job->request.op == OP_JOIN && job->api->mirror->complete)
		directory_cancel_reservation(job->api->directory, job->join.new_room);
	job_refuse(job, "deadline_exceeded",
		   "deadline_ms: passed %s ms ago, so nothing was done; send it again", late_ms);
}

/* `registered` is the instance that Redis has here under the room's name, if any. */
static void serve(struct api_job *job, const char *registered)
{
	const struct mirror *mirror = job->api->mirror;
	uint8_t instance[INSTANCE_BYTES];
	if (!mirror->complete || !job->room || !instance_from_text(instance, registered) ||
	    rooms_find_named(&mirror->rooms, job->room)) {
		operation_run(job);
		return;
	}
	/* It has just left or ended, or else the record is wrong. */
	struct local_room *room = rooms_find(&mirror->rooms, instance);
	if (room)
		directory_register(job->api->directory, room, NULL, NULL);
	else
		directory_unregister(job->api->directory, registered);
	route_again(job);
}

static void on_routed(void *context, const redisReply *reply)
{
	struct api_job *job = context;
	/* With no reply the request stays pending, and the next session takes it again. */
	enum route route = reply ? SCRIPT_RESULT(reply, ROUTES) : ROUTE_GONE;
	const char *detail = reply ? reply_text(reply, 1) : "";

	/* A stalled Redis makes every node look dead until its next heartbeat, so try once more. */
	if ((route == ROUTE_AWAY || route == ROUTE_NO_CAPACITY) && !job->waited &&
	    lease_saw_stall(job->api->lease)) {
		job->waited = true;
		timer_once(job->api->loop, AFTER_STALL_MS, route_job, job);
		return;
	}
	/* Standbys and a drain's targets are chosen from this node's view of the fleet. */
	const char *version = route == ROUTE_HERE ? reply_text(reply, 2) : "";
	if (*version && !job->refreshed_peers && !peers_are_current(job->api->peers, version)) {
		job->refreshed_peers = true;
		route_job(job);
		return;
	}
	if (reply && job->request.op == OP_JOIN)
		format_into(job->join.room, sizeof job->join.room, "%s", reply_text(reply, 3));
	switch (route) {
	case ROUTE_HERE:
		return serve(job, detail);
	case ROUTE_FORWARD:
		return forward(job, detail);
	case ROUTE_AWAY:
		return refuse_as_away(job, detail);
	case ROUTE_DONE:
		return job_repeat_reply(job, detail);
	case ROUTE_EXPIRED:
		return refuse_as_expired(job, detail);
	case ROUTE_MISSING:
		return refuse_as_missing(job);
	case ROUTE_NO_CAPACITY:
		return refuse_for_capacity(job);
	case ROUTE_NAME_TAKEN:
		return job_refuse(job, "conflict", "room: \"%s\" is open already; use another name",
				  job->join.new_room);
	case ROUTE_MIGRATING:
		return refuse_as_migrating(job);
	case ROUTE_LISTING:
		return await_listing(job);
	case ROUTE_GONE:
		return consumer_retire(job);
	case ROUTE_UNKNOWN:
		return job_refuse(job, "internal",
				  "Redis's script gave an unknown route; report this");
	}
}

static const char *want_of(const struct api_job *job)
{
	const struct api_request *request = &job->request;
	if (request->op == OP_LIST)
		return "list";
	if (request->op == OP_JOIN)
		return "join";
	if (!request->room)
		return request->node ? "node" : "any";
	if (rooms_find_named(&job->api->mirror->rooms, request->room))
		return "have";
	return request->op == OP_CREATE ? "place" : "find";
}

void route_job(void *context)
{
	struct api_job *job = context;
	const struct api_request *request = &job->request;
	if (!job->valid) {
		job_refuse(job, "invalid_request", "%s", job->problem.text);
		return;
	}
	const char *subject = request->room ? request->room : request->node;
	struct number_text deadline = number_to_text(request_deadline(request, job->origin));
	struct key done = job_done_key(job);
	struct key joined = done; /* only a join's is used */
	char *constraints = constraints_text(request, job->origin, job->join.unfit);
	if (request->op == OP_JOIN) {
		subject = job->join.new_room;
		joined = keyspace_joined(session_keys(job->api->redis), request->key,
					 request->player.name);
	}

	session_run(job->api->redis, SCRIPT_route, WORDS(job->stream, done.name, joined.name),
		    WORDS(job->id, subject ? subject : "", want_of(job), deadline.text,
			  job->full_nodes, constraints),
		    on_routed, job);
	free(constraints);
}

void route_again(struct api_job *job)
{
	if (job->retries++ < RETRIES_MAX)
		route_job(job);
	else
		refuse_as_migrating(job);
}

void route_elsewhere(struct api_job *job)
{
	char *full_nodes = allocate_text("%s%s\t", job->full_nodes, job->api->node_name);
	free(job->full_nodes);
	job->full_nodes = full_nodes;
	route_job(job);
}
