#include "control/fleet/keyspace.h"

#include <string.h>

#include "common/text.h"
#include "control/base/memory.h"

static const char INBOX[] = "inbox:", PEER_RPC[] = "peer-rpc:", DONE[] = "done:",
		  JOINED[] = "joined:";

static struct key key_of(const struct keyspace *keyspace, const char *kind, const char *which)
{
	struct key key;
	format_into(key.name, sizeof key.name, "%s%s%s", keyspace->prefix.name, kind, which);
	return key;
}

void keyspace_init(struct keyspace *keyspace, const char *fleet, const char *node)
{
	const char **listed = keyspace->script_keys;

	format_into(keyspace->prefix.name, KEY_NAME_BYTES, "{%s}:", fleet);
#define NAME_KEY(member, suffix) keyspace->member = key_of(keyspace, suffix, "");
	FLEET_KEYS(NAME_KEY)
#define LIST_KEY(member, suffix) *listed++ = keyspace->member.name;
	SCRIPT_KEYS(LIST_KEY)
	*listed = NULL;
	keyspace->inbox = keyspace_inbox(keyspace, node);
	keyspace->peer_rpc = keyspace_peer_rpc(keyspace, node);
}

struct key keyspace_reply(const struct keyspace *keyspace, const char *entry_id)
{
	return key_of(keyspace, "reply:", entry_id);
}

struct key keyspace_done(const struct keyspace *keyspace, const char *request_id)
{
	return key_of(keyspace, DONE, request_id);
}

struct key keyspace_joined(const struct keyspace *keyspace, const char *key, const char *player)
{
	char both[KEY_SUFFIX_BYTES_MAX];
	format_into(both, sizeof both, "%s\t%s", key, player);
	return key_of(keyspace, JOINED, both);
}

struct key keyspace_inbox(const struct keyspace *keyspace, const char *node)
{
	return key_of(keyspace, INBOX, node);
}

struct key keyspace_peer_rpc(const struct keyspace *keyspace, const char *node)
{
	return key_of(keyspace, PEER_RPC, node);
}

bool keyspace_is_for_users(const struct keyspace *keyspace, const char *name)
{
#define AS_SUFFIX(member, suffix) suffix,
	static const char *const KEPT[] = {FLEET_KEYS(AS_SUFFIX) ""};

	if (!text_starts_with(name, keyspace->prefix.name))
		return false;
	const char *rest = name + strlen(keyspace->prefix.name);
	for (size_t i = 0; i < COUNT_OF(KEPT); i++)
		if (strcmp(rest, KEPT[i]) == 0)
			return false;
	return !text_starts_with(rest, INBOX) && !text_starts_with(rest, PEER_RPC) &&
	       !text_starts_with(rest, DONE) && !text_starts_with(rest, JOINED);
}
