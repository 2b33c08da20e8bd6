#include "control/migration/target.h"

#include "common/log.h"
#include "control/base/memory.h"
#include "control/fleet/directory.h"
#include "control/fleet/events.h"
#include "control/migration/drain.h"
#include "control/rooms/health.h"
#include "control/rooms/link.h"
#include "control/rooms/mirror.h"

struct offer {
	struct node *node;
	config_name from;
	uint64_t deadline_ms;
	uint64_t full_cores;
	unsigned core;
	size_t size;
	struct ipc_handover head;
	uint8_t tail[];
};

_Static_assert(offsetof(struct offer, tail) ==
		       offsetof(struct offer, head) + sizeof(struct ipc_handover),
	       "head and tail are sent as one");

static void try_next_core(struct offer *offer);

static void refuse(struct offer *offer, const char *cause)
{
	json_t *letter =
		letter_begin(offer->node, LETTER_REFUSED, offer->head.instance, (struct bytes){0});
	put_number(letter, "deadline_ms", offer->deadline_ms);
	put_text(letter, "cause", cause);
	letters_post(offer->node, offer->from, letter, NULL, NULL);
	free(offer);
}

static void on_adopted(void *context, const struct report *report, enum engine_error error)
{
	struct offer *offer = context;
	struct node *node = offer->node;
	struct room *room = report ? rooms_find(&node->rooms, offer->head.instance) : NULL;

	node->rooms.load[offer->core] -= ROOM_WEIGHT_GUESS;
	if (room) {
		room->handover_deadline_ms = offer->deadline_ms;
		directory_list(node, room, NULL, NULL);
		free(offer);
	} else if (engine_is_short(error)) {
		offer->full_cores |= 1ULL << offer->core;
		try_next_core(offer);
	} else if (error == ENGINE_TOO_NEW) {
		refuse(offer, "the handover is from a later release than its own; upgrade it");
	} else if (error == ENGINE_BAD_HANDOVER) {
		refuse(offer, "it can't read the handover; give it the same keys");
	} else {
		refuse(offer, "its dataplane refused, or did not answer");
	}
}

static void try_next_core(struct offer *offer)
{
	struct node *node = offer->node;
	int core = rooms_least_loaded_core(&node->rooms, node->stats.core_count, offer->full_cores);
	if (core < 0) {
		refuse(offer, "it is full");
		return;
	}
	offer->core = (unsigned)core;
	node->rooms.load[core] += ROOM_WEIGHT_GUESS;
	dataplane_ask(node->dataplane, IPC_ADOPT, offer->core,
		      (struct bytes){(const uint8_t *)&offer->head, offer->size}, on_adopted,
		      offer);
}

void arrival_take_handover(struct node *node, const struct letter *letter)
{
	uint64_t deadline_ms = (uint64_t)number_at(letter->fields, "deadline_ms");
	if (letter->read_ms >= deadline_ms || letter->body.size < sizeof(struct ipc_handover))
		return;

	struct offer *offer = allocate_zeroed(sizeof *offer + letter->body.size);
	*offer =
		(struct offer){.node = node, .deadline_ms = deadline_ms, .size = letter->body.size};
	format_into(offer->from, sizeof offer->from, "%s", letter->from);
	memcpy((uint8_t *)offer + offsetof(struct offer, head), letter->body.data, offer->size);
	offer->head.epoch = (uint32_t)number_at(letter->fields, "epoch");

	struct room *earlier = rooms_find(&node->rooms, offer->head.instance);
	if (earlier && earlier->state == ROOM_MOVED)
		mirror_release(node, earlier);
	if (!health_of(node).healthy || drain_is_on(node->drain))
		refuse(offer, "it is not ready");
	else if (rooms_find(&node->rooms, offer->head.instance))
		refuse(offer, "it has another run of the room");
	else
		try_next_core(offer);
}

void arrival_take_history(struct node *node, const struct letter *letter)
{
	const struct room *room = rooms_find(&node->rooms, letter->instance);
	if (room)
		dataplane_tell(node->dataplane, IPC_HISTORY, room->core, letter->body);
}

void arrival_announce(struct node *node, const struct room *room, const json_t *record)
{
	const char *from = text_at(record, "from"), *cause = text_at(record, "cause");
	json_t *letter =
		letter_begin(node, LETTER_MOVED, room->identity.instance, (struct bytes){0});

	put(letter, "record", json_deep_copy(record));
	letters_post(node, from, letter, NULL, NULL);
	events_room_moved(node, room, from, cause);
	if (strcmp(cause, "drain") != 0)
		log_info("room %s: taken over from node %s", room->identity.name, from);
}
