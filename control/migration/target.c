#include "control/migration/target.h"

#include "common/log.h"
#include "control/rooms/commands.h"

/* The room's weight on its core, until the dataplane has opened the handover. */
enum { WEIGHT_GUESS = 200 };

struct incoming_handover {
	struct migration_target *target;
	uint64_t deadline_ms;
	config_name from;
	uint8_t instance[INSTANCE_BYTES];
};

static void refuse(struct incoming_handover *incoming, const char *cause)
{
	struct peer_message refusal = {PEER_REFUSED, incoming->from, incoming->instance,
				       .fields = json_object()};
	put_number(refusal.fields, "deadline_ms", incoming->deadline_ms);
	put_text(refusal.fields, "cause", cause);
	peer_rpc_send(incoming->target->rpc, refusal, NULL, NULL);
	free(incoming);
}

static void on_adopted(void *context, const struct ipc_answer *answer, bool full)
{
	struct incoming_handover *incoming = context;
	if (answer->room) {
		directory_commit(incoming->target->directory, answer->room, incoming->deadline_ms);
		free(incoming);
	} else if (full) {
		refuse(incoming, "it is full");
	} else if (answer->error == ENGINE_TOO_NEW) {
		refuse(incoming, "the handover is from a later release than its own; upgrade it");
	} else if (answer->error == ENGINE_BAD_HANDOVER) {
		refuse(incoming, "it can't read the handover; give it the same keys");
	} else {
		refuse(incoming, "its dataplane refused, or did not answer");
	}
}

void target_take_handover(struct migration_target *target, const struct peer_message *message)
{
	uint64_t deadline_ms = (uint64_t)number_at(message->fields, "deadline_ms");
	struct bytes body = message->body;
	if (message->read_ms >= deadline_ms || body.size < sizeof(struct ipc_handover))
		return;

	struct incoming_handover *incoming = allocate_zeroed(sizeof *incoming);
	*incoming = (struct incoming_handover){.target = target, .deadline_ms = deadline_ms};
	format_into(incoming->from, sizeof incoming->from, "%s", message->peer);
	memcpy(incoming->instance, body.data + offsetof(struct ipc_handover, instance),
	       INSTANCE_BYTES);

	struct local_room *earlier = rooms_find(&target->mirror->rooms, incoming->instance);
	if (earlier && earlier->state == ROOM_MOVED)
		mirror_release(target->mirror, earlier);
	if (!lease_health(target->lease).healthy || *target->lease->draining) {
		refuse(incoming, "it is not ready");
	} else if (rooms_find(&target->mirror->rooms, incoming->instance)) {
		refuse(incoming, "it has another run of the room");
	} else {
		struct ipc_handover *head = memcpy(must(malloc(body.size)), body.data, body.size);
		head->epoch = (uint32_t)number_at(message->fields, "epoch");
		body.data = (const uint8_t *)head;
		room_open(target->mirror, IPC_ADOPT, body, WEIGHT_GUESS, on_adopted, incoming);
	}
}

void target_take_history(struct migration_target *target, const struct peer_message *message)
{
	const struct local_room *room = rooms_find(&target->mirror->rooms, message->instance);
	if (room)
		dataplane_tell(target->mirror->link, IPC_HISTORY, room->core, message->body);
}

void target_announce(struct migration_target *target, const struct local_room *room,
		     const json_t *record)
{
	const char *from = text_at(record, "from"), *cause = text_at(record, "cause");
	struct peer_message notice = {PEER_MOVED, from, room->identity.instance,
				      .fields = json_object()};

	put(notice.fields, "record", json_deep_copy(record));
	peer_rpc_send(target->rpc, notice, NULL, NULL);
	events_room_moved(target->events, room, from, cause);
	if (strcmp(cause, "drain") != 0)
		log_info("room %s: taken over from node %s", room->identity.name, from);
}
