#include "control/migration/target.h"

#include "common/log.h"
#include "control/rooms/commands.h"

/* The room's weight on its core, until the dataplane has opened the handover. */
enum { WEIGHT_GUESS = 200 };

/* A dead node's rooms come by the thousand, and `moved` events name them all. */
enum { LOG_EVERY_MS = 10000 };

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
	peer_rpc_send(incoming->target->rpc, refusal);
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

	/* It is draining, so it must not become the standby of the rooms that it hands over. */
	const struct peer_node *sender = peers_named(target->peers, message->peer);
	if (sender && sender->is_candidate)
		peers_refresh(target->peers);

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

static void log_takeover(struct migration_target *target, const char *from)
{
	if (strcmp(from, target->logged_from) == 0 && monotonic_ms() < target->quiet_until_ms)
		return;
	format_into(target->logged_from, sizeof target->logged_from, "%s", from);
	target->quiet_until_ms = monotonic_ms() + LOG_EVERY_MS;
	log_info("taking over rooms from node %s", from);
}

void target_announce(struct migration_target *target, const struct local_room *room,
		     const struct directory_answer *answer)
{
	unsigned count = room->directory.former_owner_count;
	const char *from = count ? room->directory.former_owners[count - 1].node : "";
	struct peer_message notice = {PEER_MOVED, from, room->identity.instance,
				      .fields = json_object()};
	char *run = record_write_run(&answer->record);

	put_text(notice.fields, "run", run);
	free(run);
	put_text(notice.fields, "room", room->identity.name);
	put_number(notice.fields, "created_unix_ms", room->identity.created_unix_ms);
	events_room_moved(target->events, room, from, answer->is_handover ? "drain" : "failover");
	peer_rpc_send(target->rpc, notice);
	if (!answer->is_handover)
		log_takeover(target, from);
}
