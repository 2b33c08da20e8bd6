/* nodes, drain and undrain: the ops that are about nodes and not rooms. */
#include "control/api/operations.h"
#include "control/fleet/node_list.h"

enum { DRAIN_CHECK_MS = 50, DRAIN_ANSWER_WITHIN_MS = 2000 };

static void reply_with_nodes(void *context, const redisReply *found)
{
	struct api_job *job = context;
	if (found)
		job_succeed(job, node_list_json(job->api->peers, found));
	else
		job_refuse(job, "unavailable", "Redis went away; try again");
}

void nodes_run(struct api_job *job)
{
	session_run(job->api->redis, SCRIPT_nodes, NO_WORDS, NO_WORDS, reply_with_nodes, job);
}

static void reply_with_drain(struct api_job *job, struct drain_progress progress)
{
	json_t *reply = json_object();
	put_text(reply, "node", job->api->node_name);
	put(reply, "draining", json_boolean(job->api->drain->on));
	put_number(reply, "rooms", progress.rooms);
	put_number(reply, "stuck", progress.nowhere + progress.refused);
	put_number(reply, "history_bytes", progress.history_bytes);
	job_succeed(job, reply);
}

static void check_drain(void *context)
{
	struct api_job *job = context;
	struct drain *drain = job->api->drain;
	if (drain_is_busy(drain) && monotonic_ms() < job->answer_by_ms) {
		timer_once(job->api->loop, DRAIN_CHECK_MS, check_drain, job);
		return;
	}
	struct drain_progress progress = drain_progress(drain);
	unsigned stuck = progress.nowhere + progress.refused;
	bool empty = job->api->mirror->complete && !progress.rooms;

	if (drain->on && stuck && !progress.moving && !job->request.wait) {
		drain_switch(drain, false);
		job_refuse(
			job, "no_capacity",
			"node: %s has %u rooms with nowhere to go, so the drain is called off: %s, "
			"or drain with \"wait\" to let them play to their end",
			job->api->node_name, stuck,
			progress.refused
				? "they were refused, or are too large; see this node's log for why"
				: "no other ready node has their labels, their key and space; add "
				  "a node");
	} else if (empty || !drain->on || monotonic_ms() >= job->answer_by_ms) {
		/* So that `nodes` is not behind the reply. */
		lease_announce(drain->lease);
		reply_with_drain(job, progress);
	} else {
		timer_once(job->api->loop, DRAIN_CHECK_MS, check_drain, job);
	}
}

void drain_run(struct api_job *job)
{
	job->answer_by_ms = monotonic_ms() + DRAIN_ANSWER_WITHIN_MS;
	drain_switch(job->api->drain, true);
	timer_once(job->api->loop, 0, check_drain, job);
}

void undrain_run(struct api_job *job)
{
	drain_switch(job->api->drain, false);
	struct drain_progress progress = drain_progress(job->api->drain);
	progress.nowhere = progress.refused = 0;
	reply_with_drain(job, progress);
}
