/* ticket and kick: users name players, and the engine numbers seats. */

#include "control/api/operations.h"
#include "control/migration/roster_journal.h"

json_t *ticket_issue(const struct api *api, const struct room_report *report,
		     const struct seat_report *seat)
{
	const struct fleet_key *key = &api->keys->keys[0];
	struct node_addresses owner = mirror_core_addresses(api->mirror, report->core);
	char text[TICKET_TEXT_BYTES_MAX];
	struct ticket ticket = {
		.pass = {.key_id = key->id, .seat = seat->seat, .generation = seat->generation},
		.expires_unix_s = seat->expires_unix_s,
		.node_count = owner.count,
	};

	memcpy(ticket.pass.instance, report->room.identity.instance, INSTANCE_BYTES);
	memcpy(ticket.room, report->room.identity.name, sizeof ticket.room);
	memcpy(ticket.player, seat->name, sizeof ticket.player);
	memcpy(ticket.nodes, owner.addresses, sizeof ticket.nodes);
	const struct local_room *room = rooms_find(&api->mirror->rooms, ticket.pass.instance);
	if (room && *room->standby.name) {
		ticket.standby_count = room->standby.addresses.count;
		memcpy(ticket.standbys, room->standby.addresses.addresses, sizeof ticket.standbys);
	}
	gateways_name_in(api->gateways, &ticket, room ? room->standby.name : "");
	seat_key_derive(ticket.seat_key, key, &ticket.pass);
	ticket_encode(&ticket, text);
	return json_string(text);
}

static json_t *seat_reply(const struct api_job *job, const struct room_report *report)
{
	json_t *reply = operation_reply(job, report);
	put_text(reply, "player", job->request.player.name);
	return reply;
}

static void refuse_unseated(struct api_job *job, const char *field, const char *name)
{
	job_refuse(job, "not_found", "%s: \"%s\" has no seat in room \"%s\"; \"get\" lists who has",
		   field, name, job->room);
}

json_t *ticket_reply(const struct api_job *job, const struct room_report *report,
		     const struct seat_report *seat)
{
	const char *name = job->request.player.name;
	json_t *reply = seat_reply(job, report), *ticket = ticket_issue(job->api, report, seat);
	put_number(reply, "seat", seat->seat);
	put_text(reply, "role", role_name(seat->role));
	put(reply, "ticket", ticket);
	put(reply, "tickets", json_pack("{sO}", name, ticket));
	return reply;
}

static void on_seated(void *context, const struct ipc_answer *answer)
{
	struct api_job *job = context;
	const struct room_report *report = answer->report;
	if (operation_refused(job, answer))
		return;
	const struct seat_report *seat = report_find_holder(report, job->request.player.name);
	if (!seat) {
		refuse_unseated(job, "player", job->request.player.name);
		return;
	}
	roster_journal_add(job->api->redis, answer, seat, job->request.player.metadata);
	job_succeed(job, ticket_reply(job, report, seat));
}

static void on_described(void *context, const struct ipc_answer *answer)
{
	struct api_job *job = context;
	const struct room_report *report = answer->report;
	const char *replaces = job->request.replaces;
	struct requested_seat player = job->request.player;
	if (operation_refused(job, answer) || operation_is_held(job))
		return;

	const struct seat_report *own = report_find_holder(report, player.name);
	const struct seat_report *other = replaces ? report_find(report, replaces) : NULL;
	if (replaces && !other && !own) {
		refuse_unseated(job, "replaces", replaces);
		return;
	}
	if (own && other && other != own && other->state != SEAT_LEFT) {
		job_refuse(job, "conflict",
			   "player: \"%s\" has a seat already; kick them first, or leave "
			   "\"replaces\" out to get their ticket again",
			   player.name);
		return;
	}
	const struct seat_report *seat = own ? own : other;
	if (seat && !player.role_given)
		player.role = seat->role;
	struct local_room room = room_of_report(report);
	room_ask_seat(job->api->mirror, &room, &player,
		      other && other == seat ? other->seat : NO_SEAT, on_seated, job);
}

/* A name that holds a seat keeps its role, unless the request gives another. */
static void on_seated_unseen(void *context, const struct ipc_answer *answer)
{
	struct api_job *job = context;
	if (answer->error != ENGINE_WRONG_ROLE || job->request.player.role_given) {
		on_seated(job, answer);
		return;
	}
	const struct local_room *room = rooms_find_named(&job->api->mirror->rooms, job->room);
	if (room)
		room_ask(job->api->mirror, room, IPC_DESCRIBE, on_described, job);
	else
		route_again(job);
}

/* Describing thousands of seats takes the poll core's time, and most tickets can do without. */
void ticket_run(struct api_job *job, const struct local_room *room)
{
	if (job->request.replaces)
		room_ask(job->api->mirror, room, IPC_DESCRIBE, on_described, job);
	else
		room_ask_seat(job->api->mirror, room, &job->request.player, NO_SEAT,
			      on_seated_unseen, job);
}

static void on_kicked(void *context, const struct ipc_answer *answer)
{
	struct api_job *job = context;
	const struct room_report *report = answer->report;
	if (operation_refused(job, answer))
		return;
	const struct seat_report *seat = report_find(report, job->request.player.name);
	if (seat)
		roster_journal_add(job->api->redis, answer, seat, (struct bytes){0});
	job_succeed(job, seat_reply(job, report));
}

void kick_run(void *context, const struct ipc_answer *answer)
{
	struct api_job *job = context;
	const struct room_report *report = answer->report;
	if (operation_refused(job, answer) || operation_is_held(job))
		return;

	const struct seat_report *seat = report_find(report, job->request.player.name);
	if (!seat) {
		refuse_unseated(job, "player", job->request.player.name);
	} else if (seat->state == SEAT_LEFT) {
		on_kicked(job, answer);
	} else {
		struct room_command command = room_command_for(&report->room.identity);
		command.seat = seat->seat;
		dataplane_ask(job->api->mirror->link, IPC_KICK, report->core, BYTES_OF(command),
			      on_kicked, job);
	}
}
