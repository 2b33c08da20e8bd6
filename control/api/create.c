/* create: a new room on the least loaded core, or the live room again if the request is a repeat.
 */
#include <sodium.h>

#include "control/api/operations.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/directory.h"
#include "control/rooms/labels.h"

static void try_next_core(struct api_job *job);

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
			    ticket_issue(job->node, report,
					 &report->seats[number_at(holders, name)].seat));
	}
	json_decref(holders);
	put(reply, "tickets", tickets);
	job_succeed(job, reply);
}

static uint32_t weight_of(const struct api_request *request)
{
	return room_weight(&request->settings, request_seats(request));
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
		return "has too little history memory left; try later, lower history_kb and "
		       "snapshot_kb or entities, or raise its history_mb";
	}
}

/* A duplicate, made while a node that held the request seemed dead. No ticket for it exists. */
static void on_duplicate_closed(void *job, const struct room_report *report,
				enum engine_error error)
{
	(void)report, (void)error;
	job_reroute(job);
}

static void on_registered(void *context, struct local_room *room, enum registration_result result)
{
	struct api_job *job = context;
	if (result == REGISTRATION_NAME_TAKEN)
		operation_ask(job, IPC_CLOSE, room, on_duplicate_closed);
	else
		reply_with_tickets(job, &job->created);
}

/* Tickets name the standby, which the listing chooses. */
static void list_then_reply(struct api_job *job, const struct room_report *report)
{
	struct local_room *room = rooms_find(&job->node->rooms, report->room.identity.instance);
	size_t size = report->room.seat_count * sizeof *report->seats;

	report_free(&job->created);
	job->created = (struct room_report){.room = report->room, .core = report->core};
	job->created.seats = memcpy(allocate_zeroed(size), report->seats, size);
	directory_register(job->node, room, on_registered, job);
}

static void on_created(void *context, const struct room_report *report, enum engine_error error)
{
	struct api_job *job = context;
	struct node *node = job->node;

	node->rooms.load[job->core] -= weight_of(&job->request);
	if (report && report_is_open(report)) {
		list_then_reply(job, report);
	} else if (engine_is_short(error)) {
		fail(&job->problem, "node %s %s", node->config.node.name, shortage_of(error));
		job->full_cores |= 1ULL << job->core;
		try_next_core(job);
	} else {
		directory_cancel_reservation(node, job->request.room);
		operation_refused(job, NULL, error);
	}
}

static void ask_core(struct api_job *job)
{
	const struct api_request *request = &job->request;
	struct ipc_create message = {
		.identity = job->identity,
		.settings = request->settings,
		.metadata_size = (uint16_t)request->metadata.size,
		.seat_count = (uint16_t)request->player_count,
		.schema_size = (uint16_t)request->schema.size,
	};
	size_t capacity =
		sizeof message + METADATA_BYTES_MAX + request->schema.size +
		request->player_count * (sizeof(struct seat_request) + METADATA_BYTES_MAX);
	struct writer writer = writer_of(must(malloc(capacity)), capacity);

	write_bytes(&writer, &message, sizeof message);
	write_bytes(&writer, request->metadata.data, request->metadata.size);
	write_bytes(&writer, request->schema.data, request->schema.size);
	for (unsigned i = 0; i < request->player_count; i++)
		seat_request_write(&writer, &request->players[i], request->settings.ticket_ttl_s);
	/* Counted from now, so that a burst of creates spreads over the cores. */
	job->node->rooms.load[job->core] += weight_of(request);
	dataplane_ask(job->node->dataplane, IPC_CREATE, job->core, writer_bytes(&writer),
		      on_created, job);
	free(writer.start);
}

static void try_next_core(struct api_job *job)
{
	struct node *node = job->node;
	int core = rooms_least_loaded_core(&node->rooms, node->stats.core_count, job->full_cores);
	if (core < 0) {
		job_place_elsewhere(job);
		return;
	}
	job->core = (unsigned)core;
	ask_core(job);
}

static void create_anew(struct api_job *job)
{
	struct room_identity *identity = &job->identity;
	randombytes_buf(identity->instance, sizeof identity->instance);
	randombytes_buf(identity->secret, sizeof identity->secret);
	request_roster_digest(&job->request, identity->roster_digest);
	identity->created_unix_ms = unix_ms();
	format_into(identity->name, sizeof identity->name, "%s", job->request.room);
	labels_store(identity, job->request.labels);
	try_next_core(job);
}

/* What the request asks otherwise than the live room was asked, or NULL. */
static const char *find_difference(const struct api_request *request, const struct ipc_room *room)
{
	bool is_state = request->settings.mode == MODE_STATE;
	uint8_t digest[DIGEST_BYTES];

	/* These two come first, since defaults follow from them. */
	if (request->settings.mode != room->settings.mode)
		return "mode";
	request_roster_digest(request, digest);
	if (memcmp(digest, room->identity.roster_digest, DIGEST_BYTES) != 0)
		return is_state ? "players, metadata or schema" : "players or metadata";
	for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++)
		if (room_settings_get(&request->settings, i) !=
		    room_settings_get(&room->settings, i))
			return ROOM_SETTING_TABLE[i].name;
	struct label_list labels = labels_of_room(&room->identity);
	return labels_include(&labels, request->labels) ? NULL : "labels";
}

static void on_described(void *context, const struct room_report *report, enum engine_error error)
{
	struct api_job *job = context;
	if (report ? !report_is_open(report) : error == ENGINE_NO_SUCH_ROOM) {
		create_anew(job);
		return;
	}
	if (!report) {
		operation_refused(job, NULL, error);
		return;
	}
	const char *difference = find_difference(&job->request, &report->room);
	if (difference)
		job_refuse(job, "conflict",
			   "room: \"%s\" is open already, with different %s; use another name, or "
			   "close it first",
			   job->request.room, difference);
	else
		reply_with_tickets(job, report);
}

void create_run(struct api_job *job, const struct local_room *room)
{
	if (room)
		operation_ask(job, IPC_DESCRIBE, room, on_described);
	else
		create_anew(job);
}
