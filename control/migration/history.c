#include "control/migration/history.h"

#include "control/rooms/commands.h"

/* A handover waits behind these messages while its room is frozen, so only a few may queue. */
enum { UNREAD_MAX = 8, BACK_OFF_MS = 5, BACK_OFFS_MAX = 400 };

static timer_fired fetch_next;

static void finish(struct history_upload *upload)
{
	struct local_room *room = room_of_ref(&upload->ref);
	if (room)
		upload->sent(room);
	free(upload);
}

static void on_sent(void *context, const redisReply *reply)
{
	struct history_upload *upload = context;
	bool crowded = reply && reply_number(reply, 0) > UNREAD_MAX;

	upload->back_offs = crowded ? upload->back_offs + 1 : 0;
	if (!reply || upload->back_offs > BACK_OFFS_MAX)
		finish(upload);
	else if (crowded)
		timer_once(upload->loop, BACK_OFF_MS * (unsigned)reply_number(reply, 0), fetch_next,
			   upload);
	else
		fetch_next(upload);
}

static void on_fetched(void *context, const struct ipc_answer *answer)
{
	struct history_upload *upload = context;
	struct reader reader = reader_of(answer->body.data, answer->body.size);
	struct ipc_history head;

	read_into(&reader, &head, sizeof head);
	if (reader.failed || !reader_left(&reader) || head.first_record >= upload->end_record) {
		finish(upload);
		return;
	}
	upload->end_record = head.first_record;
	peer_rpc_send(upload->rpc,
		      (struct peer_message){PEER_HISTORY, upload->to, head.instance,
					    .body = answer->body},
		      on_sent, upload);
}

static void fetch_next(void *context)
{
	struct history_upload *upload = context;
	const struct local_room *room = room_of_ref(&upload->ref);
	if (!room || !upload->end_record) {
		finish(upload);
		return;
	}
	struct room_command command = room_command_for(&room->identity);
	command.record = upload->end_record;
	dataplane_ask(upload->mirror->link, IPC_FETCH_HISTORY, room->core, BYTES_OF(command),
		      on_fetched, upload);
}

void history_send(struct history_upload wanted, const char *to)
{
	struct history_upload *upload = allocate_zeroed(sizeof *upload);
	*upload = wanted;
	format_into(upload->to, sizeof upload->to, "%s", to);
	fetch_next(upload);
}
