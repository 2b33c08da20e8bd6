#include "control/migration/reaper.h"

#include "common/log.h"
#include "control/fleet/record.h"
#include "protocol/numbers.h"

enum { PROBE_WAIT_MS = PROBING_MS - 300, MARGIN_MS = 20 };

/* A node's turns to be reaped are up to 2.5 s apart, so with this much left, this is the last. */
enum { LAST_TURN_MS = 2500 + PROBE_WAIT_MS };

struct dead_node {
	struct reaper *reaper;
	struct location core; /* of one of its rooms */
	bool is_logged;
};

/* They follow a reply's first word. See report_lost() in lua/prelude/ownership.lua. */
static void keep_losses(const struct reaper *reaper, const redisReply *reply)
{
	enum { VALUES = 4 };
	for (size_t i = 1; reply && i + VALUES <= reply->elements; i += VALUES)
		write_queue_keep_loss(
			reaper->writes, reply_text(reply, i), reply_text(reply, i + 1),
			(uint32_t)reply_number(reply, i + 2), reply_number(reply, i + 3));
}

static void reap_after(struct dead_node *dead, const char *instance);

static void on_reaped(void *context, const redisReply *reply)
{
	struct dead_node *dead = context;
	keep_losses(dead->reaper, reply);
	if (reply && reply->elements && !dead->is_logged)
		log_warning("node %s is gone, and so are those of its rooms that nobody took over",
			    dead->core.node);
	dead->is_logged = true;
	if (reply && *reply_text(reply, 0))
		reap_after(dead, reply_text(reply, 0));
	else
		free(dead);
}

static void reap_after(struct dead_node *dead, const char *instance)
{
	struct boot_text boot = boot_to_text(dead->core.boot_id);
	session_run(dead->reaper->redis, SCRIPT_reap_rooms, NO_WORDS,
		    WORDS(dead->core.node, boot.text, instance), on_reaped, dead);
}

/* The script looks at the lease again, so only the probes count here. */
static bool is_silent(const struct dead_node *dead)
{
	return probes_find_dead(dead->reaper->probes, &dead->core, false, monotonic_ms());
}

static void on_probed(void *context)
{
	struct dead_node *dead = context;
	if (is_silent(dead)) {
		reap_after(dead, "");
		return;
	}
	session_run(dead->reaper->redis, SCRIPT_note_alive, NO_WORDS, WORDS(dead->core.node), NULL,
		    NULL);
	free(dead);
}

static void begin_probing(void *context)
{
	struct dead_node *dead = context;
	is_silent(dead);
	timer_once(dead->reaper->loop, PROBE_WAIT_MS, on_probed, dead);
}

/* It is probed at each turn. The last probing is timed to end just after the rooms' time is up. */
static void on_node_reaped(void *reaper, const redisReply *reply)
{
	struct room_record record = {0};
	if (!reply || !record_read_run(&record, reply_text(reply, 0)))
		return;
	struct dead_node *dead = allocate_zeroed(sizeof *dead);
	uint64_t left_ms =
		reply_number(reply, 1) < LAST_TURN_MS ? reply_number(reply, 1) + MARGIN_MS : 0;

	*dead = (struct dead_node){reaper, .core = record.location};
	timer_once(dead->reaper->loop, (unsigned)(max(left_ms, PROBE_WAIT_MS) - PROBE_WAIT_MS),
		   begin_probing, dead);
}

void reap_node(struct reaper *reaper, const char *name)
{
	const struct keyspace *keys = session_keys(reaper->redis);
	struct key dead_inbox = keyspace_inbox(keys, name);
	session_run(reaper->redis, SCRIPT_reap_node,
		    WORDS(keys->reap_times.name, keys->requests.name, keys->inbox.name,
			  dead_inbox.name),
		    WORDS(name), on_node_reaped, reaper);
}

static void on_expired(void *context, const redisReply *reply)
{
	struct reaper *reaper = context;
	reaper->is_expiring = false;
	keep_losses(reaper, reply);
	if (reply && *reply_text(reply, 0))
		reap_overdue_rooms(reaper);
}

void reap_overdue_rooms(struct reaper *reaper)
{
	if (reaper->is_expiring)
		return;
	reaper->is_expiring = true;
	session_run(reaper->redis, SCRIPT_expire, NO_WORDS, NO_WORDS, on_expired, reaper);
}
