#include "control/api/operations.h"

#include "control/api/room_details.h"
#include "control/fleet/record.h"

static const struct {
	const char *code, *message;
} REFUSALS[] = {
	[ENGINE_NO_SEATS_LEFT] = {"no_capacity", "the node has no seat left; raise max_players"},
	[ENGINE_NO_SUCH_SEAT] = {"not_found", "player: holds no seat in the room any more"},
	[ENGINE_ROOM_FULL] = {"room_full", "room: has no free seat for this role; name a player in "
					   "\"replaces\", or create rooms with more spare_seats"},
	[ENGINE_ROSTER_FULL] =
		{"room_full",
		 "metadata: the room has no space for more names and metadata; send less"},
	[ENGINE_WRONG_STATE] =
		{"wrong_state",
		 "room: has not started yet, or is closing; \"get\" shows its state"},
	[ENGINE_MOVING] = {"unavailable", "room: is between nodes; try again shortly"},
	[ENGINE_WRONG_ROLE] = {"conflict", "role: the seat has another role, which can't change; "
					   "leave \"role\" out, or use another name"},
};

void operation_refuse_unanswered(struct api_job *job)
{
	job_refuse(job, "unavailable", "the node's dataplane does not answer; try again shortly");
}

bool operation_refused(struct api_job *job, const struct ipc_answer *answer)
{
	enum engine_error error = answer->error;
	if (answer->kind == ANSWER_REPORT)
		return false;
	if (answer->kind != ANSWER_ERROR)
		operation_refuse_unanswered(job);
	else if (error == ENGINE_NO_SUCH_ROOM)
		job_refuse_missing_room(job);
	else if (error < COUNT_OF(REFUSALS) && REFUSALS[error].code)
		job_refuse(job, REFUSALS[error].code, "%s", REFUSALS[error].message);
	else
		job_refuse(job, "internal", "the dataplane refused with error %u; report this",
			   error);
	return true;
}

json_t *operation_reply(const struct api_job *job, const struct room_report *report)
{
	const struct room_identity *identity = &report->room.identity;
	json_t *reply = json_object();
	put_text(reply, "room", identity->name);
	put_text(reply, "node", job->api->node_name);
	put(reply, "instance", hex_to_json((struct bytes){identity->instance, INSTANCE_BYTES}));
	put_text(reply, "state", room_state_name(report->room.state));
	return reply;
}

bool operation_is_held(struct api_job *job)
{
	struct local_room *room = rooms_find_named(&job->api->mirror->rooms, job->room);
	return room && migration_holds(room, route_job, job);
}

static void reply_with_state(void *job, const struct ipc_answer *answer)
{
	if (!operation_refused(job, answer))
		job_succeed(job, operation_reply(job, answer->report));
}

static void reply_with_room(void *context, const struct ipc_answer *answer)
{
	struct api_job *job = context;
	if (!operation_refused(job, answer))
		job_succeed(job, room_details_json(job->api->mirror, answer));
}

/* The page was asked for with one room too many, which shows whether another follows. */
static void reply_with_list(void *context, const redisReply *page)
{
	struct api_job *job = context;
	if (!page) {
		job_refuse(job, "unavailable", "Redis went away; try again");
		return;
	}
	json_t *reply = json_object(), *rooms = json_array(), *last = NULL;
	size_t count = page->elements / 2;
	for (size_t i = 0; i < count && i < job->request.limit; i++) {
		last = record_json(reply_text(page, 2 * i + 1), reply_text(page, 2 * i + 2));
		json_array_append_new(rooms, last);
	}
	put_number(reply, "total", reply_number(page, 0));
	put_text(reply, "next", count > job->request.limit ? text_at(last, "room") : NULL);
	put(reply, "rooms", rooms);
	job_succeed(job, reply);
}

static void list_run(struct api_job *job)
{
	struct number_text limit = number_to_text(job->request.limit + 1);
	session_run(job->api->redis, SCRIPT_list, NO_WORDS,
		    WORDS(job->request.after ? job->request.after : "", limit.text),
		    reply_with_list, job);
}

static void reply_with_seats(void *job, json_t *result)
{
	job_succeed(job, result);
}

static void find_run(struct api_job *job)
{
	search_fleet(job->api->searches, job->request.player.name, reply_with_seats, job);
}

static const struct {
	enum ipc_type message;
	dataplane_answered *then;
} STEPS[OP_COUNT] = {
	[OP_GET] = {IPC_DESCRIBE, reply_with_room}, [OP_KICK] = {IPC_DESCRIBE, kick_run},
	[OP_PAUSE] = {IPC_PAUSE, reply_with_state}, [OP_RESUME] = {IPC_RESUME, reply_with_state},
	[OP_START] = {IPC_START, reply_with_state}, [OP_CLOSE] = {IPC_CLOSE, reply_with_state},
};

static void (*const ROOMLESS[OP_COUNT])(struct api_job *job) = {
	[OP_LIST] = list_run,   [OP_FIND] = find_run,       [OP_NODES] = nodes_run,
	[OP_DRAIN] = drain_run, [OP_UNDRAIN] = undrain_run,
};

void operation_run(struct api_job *job)
{
	const struct mirror *mirror = job->api->mirror;
	enum op op = job->request.op;

	if (ROOMLESS[op]) {
		ROOMLESS[op](job);
		return;
	}
	if (operation_is_held(job))
		return;
	const struct local_room *room = rooms_find_named(&mirror->rooms, job->room);
	if (!mirror->complete) {
		operation_refuse_unanswered(job);
	} else if (op == OP_CREATE || (op == OP_JOIN && !room)) {
		create_run(job, room);
	} else if (op == OP_JOIN) {
		join_run(job, room);
	} else if (room && job->request.instance &&
		   strcasecmp(job->request.instance,
			      instance_to_text(room->identity.instance).text) != 0) {
		job_refuse(job, "not_found",
			   "instance: that match has ended, and another has the name \"%s\"",
			   job->room);
	} else if (room && op == OP_TICKET) {
		ticket_run(job, room);
	} else if (room) {
		room_ask(mirror, room, STEPS[op].message, STEPS[op].then, job);
	} else {
		directory_cancel_reservation(job->api->directory, job->room);
		job_refuse_missing_room(job);
	}
}
