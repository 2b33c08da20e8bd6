#include "control/migration/reaper.h"

#include "common/log.h"

enum { PROBE_WAIT_MS = PROBING_MS - 300 };

struct dead_node {
	struct reaper *reaper;
	json_t *record; /* of one of the dead node's rooms */
};

static void end(struct dead_node *dead)
{
	json_decref(dead->record);
	free(dead);
}

static void reap_after(struct dead_node *dead, const char *instance);

static void on_reaped(void *dead, const redisReply *reply)
{
	if (reply && reply->elements)
		reap_after(dead, reply_text(reply, 0));
	else
		end(dead);
}

static void reap_after(struct dead_node *dead, const char *instance)
{
	session_run(dead->reaper->redis, SCRIPT_reap_rooms, NO_WORDS,
		    WORDS(text_at(dead->record, "node"), text_at(dead->record, "boot"), instance),
		    on_reaped, dead);
}

/* The script looks at the lease again, so only the probes count here. */
static bool is_silent(const struct dead_node *dead)
{
	return probes_find_dead(dead->reaper->probes, dead->record, false, monotonic_ms());
}

static void on_probed(void *context)
{
	struct dead_node *dead = context;
	if (!is_silent(dead)) {
		end(dead);
		return;
	}
	log_warning("node %s is gone, and so are those of its rooms that nobody took over",
		    text_at(dead->record, "node"));
	reap_after(dead, "");
}

static void on_node_reaped(void *reaper, const redisReply *reply)
{
	if (!reply || !reply->elements)
		return;
	struct dead_node *dead = allocate_zeroed(sizeof *dead);
	*dead = (struct dead_node){reaper, json_loads(reply_text(reply, 0), 0, NULL)};
	timer_once(dead->reaper->loop, is_silent(dead) ? 0 : PROBE_WAIT_MS, on_probed, dead);
}

void reap_node(struct reaper *reaper, const char *name)
{
	const struct keyspace *keys = session_keys(reaper->redis);
	struct key dead_inbox = keyspace_inbox(keys, name);
	session_run(reaper->redis, SCRIPT_reap_node,
		    WORDS(keys->offers.name, keys->reap_times.name, keys->requests.name,
			  keys->inbox.name, dead_inbox.name),
		    WORDS(name), on_node_reaped, reaper);
}
