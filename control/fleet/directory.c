#include "control/fleet/directory.h"

#include "common/log.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/lease.h"
#include "control/fleet/record.h"
#include "control/fleet/session.h"
#include "control/migration/roster_journal.h"
#include "control/migration/source.h"
#include "control/migration/target.h"
#include "control/rooms/link.h"
#include "control/rooms/mirror.h"

enum { REVIEW_ROOMS = 1000, REVIEW_AGAIN_MS = 2000 };

struct claim {
	struct room_ref ref;
	directory_listed *listed;
	void *context;
};

static void take_standby(struct node *node, struct room *room, const char *profile_text)
{
	json_t *profile = json_loads(profile_text, 0, NULL);
	unsigned cores = (unsigned)number_at(profile, "cores");
	struct ipc_room_node message = {0};

	room->has_ready_standby = cores > 0;
	if (cores) {
		/* By the instance, which is random: a dead node's rooms then spread over cores. */
		message.node = addresses_at(profile, room->identity.instance[0] % cores);
		memcpy(message.instance, room->identity.instance, INSTANCE_BYTES);
		format_into(room->standby_name, sizeof room->standby_name, "%s",
			    text_at(profile, "node"));
		room->standby = message.node;
		dataplane_tell(node->dataplane, IPC_STANDBY, room->core, BYTES_OF(message));
	}
	json_decref(profile);
}

static void take_listing(struct node *node, struct room *room, const json_t *record,
			 const redisReply *reply)
{
	bool name_taken = strcmp(reply_text(reply, 0), "unnamed") == 0;
	if (name_taken && !room->name_taken)
		log_warning("room %s is also open on another node, which keeps the name in Redis",
			    room->identity.name);
	room->name_taken = name_taken;
	room->listed = room->established = true;
	room->handover_deadline_ms = 0;
	take_standby(node, room, reply_text(reply, 2));
	if (strcmp(reply_text(reply, 0), "arrived") == 0)
		arrival_announce(node, room, record);
	if (room->unamended)
		amendments_apply(node, room, record, reply_text(reply, 3));
	room->unamended = false;
}

static enum listing take_verdict(struct node *node, struct room *room, const redisReply *reply)
{
	json_t *record = json_loads(reply_text(reply, 1), 0, NULL);
	enum listing listing = LISTING_DONE;

	if (strcmp(reply_text(reply, 0), "superseded") == 0) {
		listing = LISTING_SUPERSEDED;
		departure_yield(node, room, record);
	} else if (!room->orphaned) {
		take_listing(node, room, record, reply);
		listing = room->name_taken ? LISTING_NAME_TAKEN : LISTING_DONE;
	}
	json_decref(record);
	return listing;
}

static void on_claimed(void *context, const redisReply *reply)
{
	struct claim *claim = context;
	struct node *node = claim->ref.node;
	struct room *room = room_of_ref(&claim->ref);
	enum listing listing = room && reply ? take_verdict(node, room, reply) : LISTING_UNKNOWN;

	if (claim->listed)
		claim->listed(claim->context, room, listing);
	free(claim);
}

static void on_orphan_listed(void *node, struct room *room, enum listing listing)
{
	if (room && listing != LISTING_UNKNOWN)
		mirror_forget(node, room);
}

void directory_list(struct node *node, struct room *room, directory_listed *listed, void *context)
{
	struct claim *claim = allocate_zeroed(sizeof *claim);
	*claim = (struct claim){room_ref_to(node, room), listed, context};
	if (room->orphaned && !listed)
		*claim = (struct claim){claim->ref, on_orphan_listed, node};
	if (!lease_is_held(node->lease) || room->state == ROOM_MOVED) {
		on_claimed(claim, NULL);
		return;
	}
	char *record = json_into_text(record_json(node, room));
	struct number_text deadline = number_to_text(room->handover_deadline_ms);
	const char *right = room->established ? "established" : "";

	room->review_ms = monotonic_ms() + REVIEW_AGAIN_MS;
	redis_run(node->redis, SCRIPT_register, NO_WORDS,
		  WORDS(record, room->handover_deadline_ms ? deadline.text : right,
			node_patience(node).text, room->unamended ? "unamended" : ""),
		  on_claimed, claim);
	free(record);
}

void directory_disown(struct node *node, const char *instance)
{
	redis_run(node->redis, SCRIPT_unregister, NO_WORDS,
		  WORDS(instance, node_patience(node).text), NULL, NULL);
}

void directory_unpromise(struct node *node, const char *name)
{
	char *promise = allocate_text("placing:%s", name);
	directory_disown(node, promise);
	free(promise);
}

static void on_claims(void *context, const redisReply *reply)
{
	struct node *node = context;
	uint8_t instance[INSTANCE_BYTES];

	if (!reply || !reply->elements || !node->rooms_known)
		return;
	for (size_t i = 0; i < reply->elements; i++)
		if (!instance_from_text(instance, reply_text(reply, i)) ||
		    !rooms_find(&node->rooms, instance))
			directory_disown(node, reply_text(reply, i));
	redis_run(node->redis, SCRIPT_registered, NO_WORDS,
		  WORDS(reply_text(reply, reply->elements - 1)), on_claims, node);
}

void directory_rebuild(struct node *node)
{
	if (!lease_is_held(node->lease) || !node->rooms_known)
		return;
	for (struct room *room = LIST_FIRST(&node->rooms.all); room; room = LIST_NEXT(room, link))
		directory_list(node, room, NULL, NULL);
	redis_run(node->redis, SCRIPT_registered, NO_WORDS, WORDS(""), on_claims, node);
}

static bool is_among(const char *name, const char *names)
{
	char framed[NAME_BYTES_MAX + 3];
	format_into(framed, sizeof framed, "\t%s\t", name);
	return strstr(names, framed) != NULL;
}

void directory_review(struct node *node, const char *unready, bool others_ready)
{
	uint64_t now = monotonic_ms();
	unsigned budget = node->rooms_known ? REVIEW_ROOMS : 0;

	for (struct room *room = LIST_FIRST(&node->rooms.all); room && budget;
	     room = LIST_NEXT(room, link)) {
		if (room->state >= ROOM_CLOSING)
			continue;
		if (room->has_ready_standby && is_among(room->standby_name, unready)) {
			room->has_ready_standby = false;
			room->review_ms = 0;
		}
		/* With no node to choose from, the first to appear is tried at once. */
		if (!others_ready && room->listed && !room->name_taken) {
			room->review_ms = 0;
		} else if (now >= room->review_ms &&
			   (!room->has_ready_standby || room->name_taken)) {
			directory_list(node, room, NULL, NULL);
			budget--;
		}
	}
}
