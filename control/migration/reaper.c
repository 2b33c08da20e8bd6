#include "control/migration/reaper.h"

#include "common/log.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/probes.h"
#include "control/fleet/session.h"

enum { LISTEN_MS = PROBING_MS - 300 };

struct vigil {
	struct node *node;
	json_t *record; /* of one of the dead node's rooms */
};

static void end(struct vigil *vigil)
{
	json_decref(vigil->record);
	free(vigil);
}

static void bury_after(struct vigil *vigil, const char *instance);

static void on_buried(void *vigil, const redisReply *reply)
{
	if (reply && reply->elements)
		bury_after(vigil, reply_text(reply, 0));
	else
		end(vigil);
}

static void bury_after(struct vigil *vigil, const char *instance)
{
	redis_run(vigil->node->redis, SCRIPT_reap_rooms, NO_WORDS,
		  WORDS(text_at(vigil->record, "node"), text_at(vigil->record, "boot"), instance),
		  on_buried, vigil);
}

/* The script looks at the lease again, so only the probes count here. */
static bool is_silent(const struct vigil *vigil)
{
	return probes_find_dead(vigil->node->probes, vigil->record, false, monotonic_ms());
}

static void on_listened(evutil_socket_t unused, short what, void *context)
{
	struct vigil *vigil = context;
	(void)unused, (void)what;
	if (!is_silent(vigil)) {
		end(vigil);
		return;
	}
	log_warning("node %s is gone, and so are those of its rooms that nobody took over",
		    text_at(vigil->record, "node"));
	bury_after(vigil, "");
}

static void on_visited(void *node, const redisReply *reply)
{
	if (!reply || !reply->elements)
		return;
	struct vigil *vigil = allocate_zeroed(sizeof *vigil);
	*vigil = (struct vigil){node, json_loads(reply_text(reply, 0), 0, NULL)};
	timer_once(vigil->node->loop, is_silent(vigil) ? 0 : LISTEN_MS, on_listened, vigil);
}

void undertaker_visit(struct node *node, const char *dead)
{
	const struct keyspace *keys = &node->keyspace;
	struct key dead_inbox = keyspace_inbox(keys, dead);
	redis_run(node->redis, SCRIPT_reap_node,
		  WORDS(keys->offers.name, keys->visits.name, keys->requests.name, keys->inbox.name,
			dead_inbox.name),
		  WORDS(dead, node_patience(node).text), on_visited, node);
}
