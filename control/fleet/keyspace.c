#include "control/fleet/keyspace.h"

#include <string.h>

#include "control/basics.h"

static const char LEASE[] = "node:", INBOX[] = "inbox:", DONE[] = "done:";

static struct key key_of(const struct keyspace *keyspace, const char *kind, const char *which)
{
	struct key key;
	format_into(key.name, sizeof key.name, "%s%s%s", keyspace->prefix.name, kind, which);
	return key;
}

void keyspace_init(struct keyspace *keyspace, const char *fleet, const char *node)
{
	format_into(keyspace->prefix.name, KEY_NAME_BYTES, "{%s}:", fleet);
	keyspace->requests = key_of(keyspace, "requests", "");
	keyspace->events = key_of(keyspace, "events", "");
	keyspace->nodes = key_of(keyspace, "nodes", "");
	keyspace->load = key_of(keyspace, "load", "");
	keyspace->rooms = key_of(keyspace, "rooms", "");
	keyspace->room_names = key_of(keyspace, "room-names", "");
	keyspace->node_rooms = key_of(keyspace, "node-rooms", "");
	keyspace->lease = key_of(keyspace, LEASE, node);
	keyspace->inbox = keyspace_inbox(keyspace, node);
}

struct key keyspace_reply(const struct keyspace *keyspace, const char *entry_id)
{
	return key_of(keyspace, "reply:", entry_id);
}

struct key keyspace_done(const struct keyspace *keyspace, const char *request_id)
{
	return key_of(keyspace, DONE, request_id);
}

struct key keyspace_inbox(const struct keyspace *keyspace, const char *node)
{
	return key_of(keyspace, INBOX, node);
}

static bool begins_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

bool keyspace_is_for_users(const struct keyspace *keyspace, const char *name)
{
	const char *kept[] = {keyspace->prefix.name,     keyspace->requests.name,
			      keyspace->events.name,     keyspace->nodes.name,
			      keyspace->load.name,       keyspace->rooms.name,
			      keyspace->room_names.name, keyspace->node_rooms.name};

	if (!begins_with(name, keyspace->prefix.name))
		return false;
	for (size_t i = 0; i < COUNT_OF(kept); i++)
		if (strcmp(name, kept[i]) == 0)
			return false;
	const char *rest = name + strlen(keyspace->prefix.name);
	return !begins_with(rest, LEASE) && !begins_with(rest, INBOX) && !begins_with(rest, DONE);
}
