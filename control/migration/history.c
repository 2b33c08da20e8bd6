#include "control/migration/history.h"

#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/migration/peer_rpc.h"
#include "control/rooms/link.h"

/* A handover waits behind these letters while its room is frozen, so only a few may queue. */
enum { UNREAD_MAX = 8, BACK_OFF_MS = 5, BACK_OFFS_MAX = 400 };

struct sending {
	struct room_ref ref;
	config_name to;
	uint32_t end_record;
	unsigned back_offs; /* in a row */
	history_sent *sent;
};

static void fetch_next(struct sending *sending);

static void finish(struct sending *sending)
{
	struct room *room = room_of_ref(&sending->ref);
	if (room)
		sending->sent(sending->ref.node, room);
	free(sending);
}

static void on_backed_off(evutil_socket_t unused, short what, void *sending)
{
	(void)unused, (void)what;
	fetch_next(sending);
}

static void on_posted(void *context, const redisReply *reply)
{
	struct sending *sending = context;
	bool crowded = reply && reply_number(reply, 0) > UNREAD_MAX;

	sending->back_offs = crowded ? sending->back_offs + 1 : 0;
	if (!reply || sending->back_offs > BACK_OFFS_MAX)
		finish(sending);
	else if (crowded)
		timer_once(sending->ref.node->loop, BACK_OFF_MS * (unsigned)reply_number(reply, 0),
			   on_backed_off, sending);
	else
		fetch_next(sending);
}

static void on_fetched(void *context, struct bytes history, enum engine_error error)
{
	(void)error;
	struct sending *sending = context;
	struct node *node = sending->ref.node;
	struct reader reader = reader_of(history.data, history.size);
	struct ipc_history head;

	read_into(&reader, &head, sizeof head);
	if (reader.failed || !reader_left(&reader) || head.first_record >= sending->end_record) {
		finish(sending);
		return;
	}
	sending->end_record = head.first_record;
	letters_post(node, sending->to, letter_begin(node, LETTER_HISTORY, head.instance, history),
		     on_posted, sending);
}

static void fetch_next(struct sending *sending)
{
	const struct room *room = room_of_ref(&sending->ref);
	if (!room || !sending->end_record) {
		finish(sending);
		return;
	}
	struct room_command command = room_command_for(&room->identity);
	command.record = sending->end_record;
	dataplane_fetch(sending->ref.node->dataplane, IPC_FETCH_HISTORY, room->core,
			BYTES_OF(command), on_fetched, sending);
}

void history_send(struct node *node, struct room *room, uint32_t end_record, const char *to,
		  history_sent *sent)
{
	struct sending *sending = allocate_zeroed(sizeof *sending);
	*sending = (struct sending){
		.ref = room_ref_to(node, room), .end_record = end_record, .sent = sent};
	format_into(sending->to, sizeof sending->to, "%s", to);
	fetch_next(sending);
}
