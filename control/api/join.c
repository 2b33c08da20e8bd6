/*
 * join, once route.c has found a room of this node's for it. The joins of one key take turns here,
 * and each leaves Redis knowing whether the room is still open before the next is routed.
 */
#include "control/api/operations.h"
#include "control/migration/roster_journal.h"

/* Redis may offer a few rooms that have only just filled or started. */
enum { UNFIT_ROOMS_MAX = 16 };

static void on_corrected(void *job, struct local_room *room, enum registration_result result)
{
	(void)room, (void)result;
	route_job(job);
}

static void try_another_room(struct api_job *job)
{
	struct local_room *room = rooms_find_named(&job->api->mirror->rooms, job->room);
	format_into(job->join.unfit, sizeof job->join.unfit, "%s", job->room);
	if (++job->join.unfit_count > UNFIT_ROOMS_MAX)
		job_refuse(job, "unavailable", "key: its rooms keep changing; try again shortly");
	else if (room)
		directory_register(job->api->directory, room, on_corrected, job);
	else
		route_job(job);
}

static void on_withdrawn(void *context, struct local_room *room, enum registration_result result)
{
	struct api_job *job = context;
	(void)room, (void)result;
	job_succeed(job, job->join.reply);
}

static void on_seated(void *context, const struct ipc_answer *answer)
{
	struct api_job *job = context;
	const struct requested_seat *player = &job->request.player;
	if (answer->error == ENGINE_ROOM_FULL || answer->error == ENGINE_WRONG_STATE ||
	    answer->error == ENGINE_NO_SUCH_ROOM || answer->error == ENGINE_ROSTER_FULL) {
		try_another_room(job);
		return;
	}
	if (operation_refused(job, answer))
		return;
	const struct seat_report *seat = report_find_holder(answer->report, player->name);
	if (!seat) {
		try_another_room(job);
		return;
	}
	roster_journal_add(job->api->redis, answer, seat, player->metadata);
	job->join.reply = ticket_reply(job, answer->report, seat);
	if (answer->room && !room_takes_joins(answer->room))
		directory_register(job->api->directory, answer->room, on_withdrawn, job);
	else
		job_succeed(job, job->join.reply);
}

void join_run(struct api_job *job, const struct local_room *room)
{
	job->request.player.is_join = true;
	if (strcmp(room->identity.key, job->request.key) != 0)
		try_another_room(job);
	else
		room_ask_seat(job->api->mirror, room, &job->request.player, NO_SEAT, on_seated,
			      job);
}
