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

struct registration {
	struct room_ref ref;
	directory_registered *listed;
	void *context;
};

static void take_standby(struct node *node, struct local_room *room, const char *profile_text)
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

static void take_registration(struct node *node, struct local_room *room, const json_t *record,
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
		target_announce(node, room, record);
	if (room->unamended)
		roster_journal_replay(node, room, record, reply_text(reply, 3));
	room->unamended = false;
}

static enum registration_result take_result(struct node *node, struct local_room *room,
					    const redisReply *reply)
{
	json_t *record = json_loads(reply_text(reply, 1), 0, NULL);
	enum registration_result result = REGISTRATION_DONE;

	if (strcmp(reply_text(reply, 0), "superseded") == 0) {
		result = REGISTRATION_SUPERSEDED;
		migration_yield(node, room, record);
	} else if (!room->orphaned) {
		take_registration(node, room, record, reply);
		result = room->name_taken ? REGISTRATION_NAME_TAKEN : REGISTRATION_DONE;
	}
	json_decref(record);
	return result;
}

static void on_registered(void *context, const redisReply *reply)
{
	struct registration *registration = context;
	struct node *node = registration->ref.node;
	struct local_room *room = room_of_ref(&registration->ref);
	enum registration_result result =
		room && reply ? take_result(node, room, reply) : REGISTRATION_UNKNOWN;

	if (registration->listed)
		registration->listed(registration->context, room, result);
	free(registration);
}

static void on_orphan_listed(void *node, struct local_room *room, enum registration_result result)
{
	if (room && result != REGISTRATION_UNKNOWN)
		mirror_forget(node, room);
}

void directory_register(struct node *node, struct local_room *room, directory_registered *listed,
			void *context)
{
	struct registration *registration = allocate_zeroed(sizeof *registration);
	*registration = (struct registration){room_ref_to(node, room), listed, context};
	if (room->orphaned && !listed)
		*registration = (struct registration){registration->ref, on_orphan_listed, node};
	if (!lease_is_held(node->lease) || room->state == ROOM_MOVED) {
		on_registered(registration, NULL);
		return;
	}
	char *record = json_into_text(record_json(node, room));
	struct number_text deadline = number_to_text(room->handover_deadline_ms);
	const char *right = room->established ? "established" : "";

	room->review_ms = monotonic_ms() + REVIEW_AGAIN_MS;
	session_run(node->redis, SCRIPT_register, NO_WORDS,
		    WORDS(record, room->handover_deadline_ms ? deadline.text : right,
			  node_lost_after_ms(node).text, room->unamended ? "unamended" : ""),
		    on_registered, registration);
	free(record);
}

void directory_unregister(struct node *node, const char *instance)
{
	session_run(node->redis, SCRIPT_unregister, NO_WORDS,
		    WORDS(instance, node_lost_after_ms(node).text), NULL, NULL);
}

void directory_cancel_reservation(struct node *node, const char *name)
{
	char *reservation = allocate_text("placing:%s", name);
	directory_unregister(node, reservation);
	free(reservation);
}

static void on_page(void *context, const redisReply *reply)
{
	struct node *node = context;
	uint8_t instance[INSTANCE_BYTES];

	if (!reply || !reply->elements || !node->rooms_known)
		return;
	for (size_t i = 0; i < reply->elements; i++)
		if (!instance_from_text(instance, reply_text(reply, i)) ||
		    !rooms_find(&node->rooms, instance))
			directory_unregister(node, reply_text(reply, i));
	session_run(node->redis, SCRIPT_registered, NO_WORDS,
		    WORDS(reply_text(reply, reply->elements - 1)), on_page, node);
}

void directory_rebuild(struct node *node)
{
	if (!lease_is_held(node->lease) || !node->rooms_known)
		return;
	for (struct local_room *room = LIST_FIRST(&node->rooms.all); room;
	     room = LIST_NEXT(room, link))
		directory_register(node, room, NULL, NULL);
	session_run(node->redis, SCRIPT_registered, NO_WORDS, WORDS(""), on_page, node);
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

	for (struct local_room *room = LIST_FIRST(&node->rooms.all); room && budget;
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
			directory_register(node, room, NULL, NULL);
			budget--;
		}
	}
}
