#include "control/fleet/directory.h"

#include <sodium.h>

#include "common/log.h"
#include "control/events.h"
#include "control/fleet/lease.h"
#include "control/fleet/redis.h"
#include "control/report_json.h"

static void on_claimed(void *context, const redisReply *reply)
{
	(void)context;
	if (reply && reply->elements)
		log_warning("room %s is also open on node %s, which keeps the name in Redis",
			    reply_text(reply, 0), reply_text(reply, 1));
}

static void list_room(struct node *node, const struct room *room)
{
	char *summary = json_into_text(room_summary_json(node, room));
	redis_run(node->redis, SCRIPT_claim, NO_WORDS, WORDS(room->identity.name, summary),
		  on_claimed, NULL);
	free(summary);
}

void directory_update(struct node *node, const char *name)
{
	const struct room *room = rooms_find_named(&node->rooms, name);
	if (!lease_is_held(node->lease))
		return;
	if (room)
		list_room(node, room);
	else
		redis_run(node->redis, SCRIPT_claim, NO_WORDS, WORDS(name, ""), NULL, NULL);
}

static bool was_lost(const struct node *node, const json_t *summary)
{
	const char *text = text_at(summary, "instance");
	uint8_t instance[INSTANCE_BYTES] = {0};
	return *text &&
	       sodium_hex2bin(instance, sizeof instance, text, strlen(text), NULL, NULL, NULL) ==
		       0 &&
	       !rooms_find(&node->rooms, instance);
}

static void on_claims(void *context, const redisReply *reply)
{
	struct node *node = context;
	if (!reply || !node->rooms_known)
		return;
	for (size_t i = 0; i < reply->elements; i++) {
		json_t *summary = json_loads(reply_text(reply, i), 0, NULL);
		const char *name = text_at(summary, "room");
		if (was_lost(node, summary))
			events_listed_room_lost(node, summary);
		if (!rooms_find_named(&node->rooms, name))
			directory_update(node, name);
		if (i + 1 == reply->elements && *name)
			redis_run(node->redis, SCRIPT_claims, NO_WORDS, WORDS(name), on_claims,
				  node);
		json_decref(summary);
	}
}

void directory_rebuild(struct node *node)
{
	if (!lease_is_held(node->lease) || !node->rooms_known)
		return;
	/* Ending rooms come off the list here, or they would seem lost once they are freed. */
	for (struct room *room = LIST_FIRST(&node->rooms.all); room; room = LIST_NEXT(room, link))
		directory_update(node, room->identity.name);
	redis_run(node->redis, SCRIPT_claims, NO_WORDS, WORDS(""), on_claims, node);
}
