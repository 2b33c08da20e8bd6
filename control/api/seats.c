/* ticket and kick: users name players, and the engine numbers seats. */
#include <sodium.h>

#include "control/api/operations.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/gateways.h"
#include "control/migration/roster_journal.h"
#include "control/migration/source.h"
#include "protocol/ticket.h"

json_t *ticket_issue(const struct node *node, const struct room_report *report,
		     const struct seat_report *seat)
{
	const struct fleet_key *key = &node->keys.keys[0];
	struct node_addresses owner = node_core_addresses(node, report->core);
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
	const struct local_room *room = rooms_find(&node->rooms, ticket.pass.instance);
	if (room && *room->standby_name) {
		ticket.standby_count = room->standby.count;
		memcpy(ticket.standbys, room->standby.addresses, sizeof ticket.standbys);
	}
	gateways_name_in(node->gateways, &ticket, room ? room->standby_name : "");
	seat_key_derive(ticket.seat_key, key, &ticket.pass);
	ticket_encode(&ticket, text);
	return json_string(text);
}

void seat_request_write(struct writer *writer, const struct requested_seat *player,
			uint32_t ticket_ttl_s)
{
	struct seat_request seat = {
		.expires_unix_s = unix_ms() / MS_PER_S + ticket_ttl_s,
		.generation = player->generation,
		.metadata_size = (uint16_t)player->metadata.size,
		.role = player->role,
	};
	format_into(seat.name, sizeof seat.name, "%s", player->name);
	write_bytes(writer, &seat, sizeof seat);
	write_bytes(writer, player->metadata.data, player->metadata.size);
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
		   field, name, job->request.room);
}

static void on_seated(void *context, const struct room_report *report, enum engine_error error)
{
	struct api_job *job = context;
	const char *name = job->request.player.name;
	if (operation_refused(job, report, error))
		return;
	const struct seat_report *seat = report_find_holder(report, name);
	if (!seat) {
		refuse_unseated(job, "player", name);
		return;
	}
	roster_journal_add(job->node, report, seat, job->request.metadata);
	json_t *reply = seat_reply(job, report), *ticket = ticket_issue(job->node, report, seat);
	put_number(reply, "seat", seat->seat);
	put_text(reply, "role", role_name(seat->role));
	put(reply, "ticket", ticket);
	put(reply, "tickets", json_pack("{sO}", name, ticket));
	job_succeed(job, reply);
}

void seat_ask(struct node *node, const struct local_room *room, const struct requested_seat *player,
	      uint16_t replaces, dataplane_answered *answered, void *context)
{
	uint8_t buffer[sizeof(struct ipc_seat) + METADATA_BYTES_MAX];
	struct writer writer = writer_of(buffer, sizeof buffer);
	struct ipc_seat message = {.replaces = replaces};

	memcpy(message.instance, room->identity.instance, INSTANCE_BYTES);
	write_bytes(&writer, &message, offsetof(struct ipc_seat, seat));
	seat_request_write(&writer, player, room->ticket_ttl_s);
	dataplane_ask(node->dataplane, IPC_SEAT, room->core, writer_bytes(&writer), answered,
		      context);
}

static void on_described(void *context, const struct room_report *report, enum engine_error error)
{
	struct api_job *job = context;
	const char *replaces = job->request.replaces;
	struct requested_seat player = job->request.player;
	if (operation_refused(job, report, error) || migration_holds(job))
		return;

	const struct seat_report *own = report_find_holder(report, player.name);
	const struct seat_report *other = replaces ? report_find(report, replaces) : NULL;
	if (replaces && !other && !own) {
		refuse_unseated(job, "replaces", replaces);
		return;
	}
	if (own && other && other != own && other->state != SEAT_LEFT) {
		job_refuse(
			job, "conflict",
			"player: \"%s\" has a seat already; kick them first, or leave \"replaces\" "
			"out to get their ticket again",
			player.name);
		return;
	}
	const struct seat_report *seat = own ? own : other;
	if (seat && !player.role_given)
		player.role = seat->role;
	player.metadata = job->request.metadata;
	struct local_room room = room_of_report(report);
	seat_ask(job->node, &room, &player, other && other == seat ? other->seat : NO_SEAT,
		 on_seated, job);
}

/* A name that holds a seat keeps its role, unless the request gives another. */
static void on_seated_unseen(void *context, const struct room_report *report,
			     enum engine_error error)
{
	struct api_job *job = context;
	if (report) {
		on_seated(job, report, error);
		return;
	}
	if (error != ENGINE_WRONG_ROLE || job->request.player.role_given) {
		operation_refused(job, report, error);
		return;
	}
	const struct local_room *room = rooms_find_named(&job->node->rooms, job->request.room);
	if (room)
		operation_ask(job, IPC_DESCRIBE, room, on_described);
	else
		job_reroute(job);
}

/* Describing thousands of seats takes the poll core's time, and most tickets can do without. */
void ticket_run(struct api_job *job, const struct local_room *room)
{
	struct requested_seat player = job->request.player;
	player.metadata = job->request.metadata;
	if (job->request.replaces)
		operation_ask(job, IPC_DESCRIBE, room, on_described);
	else
		seat_ask(job->node, room, &player, NO_SEAT, on_seated_unseen, job);
}

static void on_kicked(void *context, const struct room_report *report, enum engine_error error)
{
	struct api_job *job = context;
	if (operation_refused(job, report, error))
		return;
	const struct seat_report *seat = report_find(report, job->request.player.name);
	if (seat)
		roster_journal_add(job->node, report, seat, (struct bytes){0});
	job_succeed(job, seat_reply(job, report));
}

void kick_run(void *context, const struct room_report *report, enum engine_error error)
{
	struct api_job *job = context;
	if (operation_refused(job, report, error) || migration_holds(job))
		return;

	const struct seat_report *seat = report_find(report, job->request.player.name);
	if (!seat) {
		refuse_unseated(job, "player", job->request.player.name);
	} else if (seat->state == SEAT_LEFT) {
		on_kicked(job, report, ENGINE_OK);
	} else {
		struct room_command command = room_command_for(&report->room.identity);
		command.seat = seat->seat;
		dataplane_ask(job->node->dataplane, IPC_KICK, report->core, BYTES_OF(command),
			      on_kicked, job);
	}
}
