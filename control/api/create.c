/*
 * create, or a join that needs a new room, once route.c has chosen this node. The steps are in
 * their order: a core opens the room, it gets a standby and is registered in Redis, and the tickets
 * go into the reply.
 */
#include <assert.h>
#include <sodium.h>

#include "control/api/operations.h"
#include "control/rooms/labels.h"

/* A report is kept while its room is being registered. It has no results yet. */
struct creation {
	struct api_job *job;
	struct room_report report;
	struct reported_seat seats[];
};

static void open_room(struct api_job *job);
static room_opened on_opened;
static directory_registered on_registered;
static dataplane_answered on_duplicate_closed, on_described;
static void reply_with_tickets(struct api_job *job, const struct room_report *report);

void create_run(struct api_job *job, const struct local_room *room)
{
	if (room)
		room_ask(job->api->mirror, room, IPC_DESCRIBE, on_described, job);
	else
		open_room(job);
}

static void open_room(struct api_job *job)
{
	const struct api_request *request = &job->request;
	struct ipc_create message = {
		.identity.created_unix_ms = unix_ms(),
		.settings = request->settings,
		.metadata_size = (uint16_t)request->metadata.size,
		.seat_count = (uint16_t)request->player_count,
		.schema_size = (uint16_t)request->schema.size,
	};
	struct room_identity *identity = &message.identity;
	randombytes_buf(identity->instance, sizeof identity->instance);
	randombytes_buf(identity->secret, sizeof identity->secret);
	request_roster_digest(request, identity->roster_digest);
	format_into(identity->name, sizeof identity->name, "%s", job->room);
	format_into(identity->key, sizeof identity->key, "%s", request->key ?: "");
	labels_store(identity, request->labels);

	size_t capacity =
		sizeof message + METADATA_BYTES_MAX + request->schema.size +
		request->player_count * (sizeof(struct seat_request) + METADATA_BYTES_MAX);
	struct writer writer = writer_of(must(malloc(capacity)), capacity);
	write_bytes(&writer, &message, sizeof message);
	write_bytes(&writer, request->metadata.data, request->metadata.size);
	write_bytes(&writer, request->schema.data, request->schema.size);
	for (unsigned i = 0; i < request->player_count; i++)
		seat_request_write(&writer, &request->players[i], request->settings.ticket_ttl_s);
	assert(!writer.failed);
	room_open(job->api->mirror, IPC_CREATE, writer_bytes(&writer),
		  room_weight(&request->settings, request_seats(request)), on_opened, job);
}

static const char *shortage_of(enum engine_error error)
{
	switch (error) {
	case ENGINE_NO_ROOMS_LEFT:
		return "has no room left; try later, or raise its max_rooms";
	case ENGINE_NO_SEATS_LEFT:
		return "has too few seats left; try later, lower spare_seats or raise its "
		       "max_players";
	default:
		return "has too little history memory left; try later, lower snapshot_kb or "
		       "entities, or raise its history_mb";
	}
}

static void on_opened(void *context, const struct ipc_answer *answer, bool full)
{
	struct api_job *job = context;
	const struct room_report *report = answer->report;
	if (full) {
		if (answer->kind == ANSWER_ERROR)
			fail(&job->problem, "node %s %s", job->api->node_name,
			     shortage_of(answer->error));
		route_elsewhere(job);
		return;
	}
	if (!report || !report_is_open(report)) {
		directory_cancel_reservation(job->api->directory, job->room);
		if (!operation_refused(job, answer))
			operation_refuse_unanswered(job);
		return;
	}
	size_t size = report->room.seat_count * sizeof *report->seats;
	struct creation *creation = allocate_zeroed(sizeof *creation + size);
	*creation = (struct creation){job, {report->room, report->core, .seats = creation->seats}};
	memcpy(creation->seats, report->seats, size);
	directory_register(job->api->directory, answer->room, on_registered, creation);
}

static void on_registered(void *context, struct local_room *room, enum registration_result result)
{
	struct creation *creation = context;
	struct api_job *job = creation->job;
	if (result == REGISTRATION_NAME_TAKEN)
		room_ask(job->api->mirror, room, IPC_CLOSE, on_duplicate_closed, job);
	else if (job->request.op == OP_JOIN)
		job_succeed(job, ticket_reply(job, &creation->report, &creation->seats[0].seat));
	else
		reply_with_tickets(job, &creation->report);
	free(creation);
}

static void reply_with_tickets(struct api_job *job, const struct room_report *report)
{
	json_t *reply = operation_reply(job, report), *tickets = json_object();
	json_t *holders = json_object(); /* indexes by name, since there may be thousands */

	for (unsigned i = 0; i < report->room.seat_count; i++)
		if (report->seats[i].seat.state != SEAT_LEFT)
			put_number(holders, report->seats[i].seat.name, i);
	for (unsigned i = 0; i < job->request.player_count; i++) {
		const char *name = job->request.players[i].name;
		if (json_object_get(holders, name))
			put(tickets, name,
			    ticket_issue(job->api, report,
					 &report->seats[number_at(holders, name)].seat));
	}
	json_decref(holders);
	put(reply, "tickets", tickets);
	job_succeed(job, reply);
}

/* A duplicate, made while a node that held the request seemed dead. No ticket for it exists. */
static void on_duplicate_closed(void *job, const struct ipc_answer *answer)
{
	(void)answer;
	route_again(job);
}

/* What the request asks otherwise than the live room was asked, or NULL. */
static const char *find_difference(const struct api_request *request, const struct ipc_room *room)
{
	bool is_state = request->settings.mode == MODE_STATE;
	uint8_t digest[DIGEST_BYTES];

	/* These come first, since defaults follow from them. */
	if (request->settings.mode != room->settings.mode)
		return "mode";
	if (strcmp(request->key ?: "", room->identity.key) != 0)
		return "key";
	request_roster_digest(request, digest);
	if (memcmp(digest, room->identity.roster_digest, DIGEST_BYTES) != 0)
		return is_state ? "players, metadata or schema" : "players or metadata";
	for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++)
		if (room_settings_get(&request->settings, i) !=
		    room_settings_get(&room->settings, i))
			return ROOM_SETTING_TABLE[i].name;
	struct label_list labels = labels_from_text(room->identity.labels);
	struct label_list wanted = labels_from_json(request->labels);
	return labels_include(&labels, &wanted) ? NULL : "labels";
}

/* A room of that name is open here, so the request is a repeat or a conflict. */
static void on_described(void *context, const struct ipc_answer *answer)
{
	struct api_job *job = context;
	const struct room_report *report = answer->report;
	if (report ? !report_is_open(report) : answer->error == ENGINE_NO_SUCH_ROOM) {
		open_room(job);
		return;
	}
	if (!report) {
		operation_refused(job, answer);
		return;
	}
	const char *difference = find_difference(&job->request, &report->room);
	if (difference)
		job_refuse(job, "conflict",
			   "room: \"%s\" is open already, with different %s; use another name, or "
			   "close it first",
			   job->room, difference);
	else
		reply_with_tickets(job, report);
}
