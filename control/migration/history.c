#include "control/migration/history.h"

#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/migration/peer_rpc.h"
#include "control/rooms/link.h"

/* A handover waits behind these messages while its room is frozen, so only a few may queue. */
enum { UNREAD_MAX = 8, BACK_OFF_MS = 5, BACK_OFFS_MAX = 400 };

struct history_upload {
	struct room_ref ref;
	config_name to;
	uint32_t end_record;
	unsigned back_offs; /* in a row */
	history_sent *sent;
};

static void fetch_next(struct history_upload *upload);

static void finish(struct history_upload *upload)
{
	struct local_room *room = room_of_ref(&upload->ref);
	if (room)
		upload->sent(upload->ref.node, room);
	free(upload);
}

static void on_backed_off(evutil_socket_t unused, short what, void *upload)
{
	(void)unused, (void)what;
	fetch_next(upload);
}

static void on_sent(void *context, const redisReply *reply)
{
	struct history_upload *upload = context;
	bool crowded = reply && reply_number(reply, 0) > UNREAD_MAX;

	upload->back_offs = crowded ? upload->back_offs + 1 : 0;
	if (!reply || upload->back_offs > BACK_OFFS_MAX)
		finish(upload);
	else if (crowded)
		timer_once(upload->ref.node->loop, BACK_OFF_MS * (unsigned)reply_number(reply, 0),
			   on_backed_off, upload);
	else
		fetch_next(upload);
}

static void on_fetched(void *context, struct bytes history, enum engine_error error)
{
	(void)error;
	struct history_upload *upload = context;
	struct node *node = upload->ref.node;
	struct reader reader = reader_of(history.data, history.size);
	struct ipc_history head;

	read_into(&reader, &head, sizeof head);
	if (reader.failed || !reader_left(&reader) || head.first_record >= upload->end_record) {
		finish(upload);
		return;
	}
	upload->end_record = head.first_record;
	peer_rpc_send(node, upload->to,
		      peer_message_begin(node, PEER_HISTORY, head.instance, history), on_sent,
		      upload);
}

static void fetch_next(struct history_upload *upload)
{
	const struct local_room *room = room_of_ref(&upload->ref);
	if (!room || !upload->end_record) {
		finish(upload);
		return;
	}
	struct room_command command = room_command_for(&room->identity);
	command.record = upload->end_record;
	dataplane_fetch(upload->ref.node->dataplane, IPC_FETCH_HISTORY, room->core,
			BYTES_OF(command), on_fetched, upload);
}

void history_send(struct node *node, struct local_room *room, uint32_t end_record, const char *to,
		  history_sent *sent)
{
	struct history_upload *upload = allocate_zeroed(sizeof *upload);
	*upload = (struct history_upload){
		.ref = room_ref_to(node, room), .end_record = end_record, .sent = sent};
	format_into(upload->to, sizeof upload->to, "%s", to);
	fetch_next(upload);
}
