#include "control/migration/target.h"

#include "common/log.h"
#include "control/base/memory.h"
#include "control/fleet/directory.h"
#include "control/fleet/events.h"
#include "control/migration/drain.h"
#include "control/rooms/health.h"
#include "control/rooms/link.h"
#include "control/rooms/mirror.h"

struct incoming_handover {
	struct node *node;
	config_name from;
	uint64_t deadline_ms;
	uint64_t full_cores;
	unsigned core;
	size_t size;
	struct ipc_handover head;
	uint8_t tail[];
};

_Static_assert(offsetof(struct incoming_handover, tail) ==
		       offsetof(struct incoming_handover, head) + sizeof(struct ipc_handover),
	       "head and tail are sent as one");

static void try_next_core(struct incoming_handover *incoming);

static void refuse(struct incoming_handover *incoming, const char *cause)
{
	json_t *message = peer_message_begin(incoming->node, PEER_REFUSED, incoming->head.instance,
					     (struct bytes){0});
	put_number(message, "deadline_ms", incoming->deadline_ms);
	put_text(message, "cause", cause);
	peer_rpc_send(incoming->node, incoming->from, message, NULL, NULL);
	free(incoming);
}

static void on_adopted(void *context, const struct room_report *report, enum engine_error error)
{
	struct incoming_handover *incoming = context;
	struct node *node = incoming->node;
	struct local_room *room = report ? rooms_find(&node->rooms, incoming->head.instance) : NULL;

	node->rooms.load[incoming->core] -= ROOM_WEIGHT_GUESS;
	if (room) {
		room->handover_deadline_ms = incoming->deadline_ms;
		directory_register(node, room, NULL, NULL);
		free(incoming);
	} else if (engine_is_short(error)) {
		incoming->full_cores |= 1ULL << incoming->core;
		try_next_core(incoming);
	} else if (error == ENGINE_TOO_NEW) {
		refuse(incoming, "the handover is from a later release than its own; upgrade it");
	} else if (error == ENGINE_BAD_HANDOVER) {
		refuse(incoming, "it can't read the handover; give it the same keys");
	} else {
		refuse(incoming, "its dataplane refused, or did not answer");
	}
}

static void try_next_core(struct incoming_handover *incoming)
{
	struct node *node = incoming->node;
	int core =
		rooms_least_loaded_core(&node->rooms, node->stats.core_count, incoming->full_cores);
	if (core < 0) {
		refuse(incoming, "it is full");
		return;
	}
	incoming->core = (unsigned)core;
	node->rooms.load[core] += ROOM_WEIGHT_GUESS;
	dataplane_ask(node->dataplane, IPC_ADOPT, incoming->core,
		      (struct bytes){(const uint8_t *)&incoming->head, incoming->size}, on_adopted,
		      incoming);
}

void target_take_handover(struct node *node, const struct peer_message *message)
{
	uint64_t deadline_ms = (uint64_t)number_at(message->fields, "deadline_ms");
	if (message->read_ms >= deadline_ms || message->body.size < sizeof(struct ipc_handover))
		return;

	struct incoming_handover *incoming = allocate_zeroed(sizeof *incoming + message->body.size);
	*incoming = (struct incoming_handover){
		.node = node, .deadline_ms = deadline_ms, .size = message->body.size};
	format_into(incoming->from, sizeof incoming->from, "%s", message->from);
	memcpy((uint8_t *)incoming + offsetof(struct incoming_handover, head), message->body.data,
	       incoming->size);
	incoming->head.epoch = (uint32_t)number_at(message->fields, "epoch");

	struct local_room *earlier = rooms_find(&node->rooms, incoming->head.instance);
	if (earlier && earlier->state == ROOM_MOVED)
		mirror_release(node, earlier);
	if (!health_of(node).healthy || drain_is_on(node->drain))
		refuse(incoming, "it is not ready");
	else if (rooms_find(&node->rooms, incoming->head.instance))
		refuse(incoming, "it has another run of the room");
	else
		try_next_core(incoming);
}

void target_take_history(struct node *node, const struct peer_message *message)
{
	const struct local_room *room = rooms_find(&node->rooms, message->instance);
	if (room)
		dataplane_tell(node->dataplane, IPC_HISTORY, room->core, message->body);
}

void target_announce(struct node *node, const struct local_room *room, const json_t *record)
{
	const char *from = text_at(record, "from"), *cause = text_at(record, "cause");
	json_t *message =
		peer_message_begin(node, PEER_MOVED, room->identity.instance, (struct bytes){0});

	put(message, "record", json_deep_copy(record));
	peer_rpc_send(node, from, message, NULL, NULL);
	events_room_moved(node, room, from, cause);
	if (strcmp(cause, "drain") != 0)
		log_info("room %s: taken over from node %s", room->identity.name, from);
}
