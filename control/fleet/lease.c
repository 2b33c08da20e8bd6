#include "control/fleet/lease.h"

#include <sodium.h>
#include <unistd.h>

#include "control/basics.h"
#include "control/fleet/directory.h"
#include "control/fleet/intake.h"
#include "control/fleet/outbox.h"
#include "control/fleet/redis.h"
#include "control/health.h"
#include "control/json.h"

#define LEASE_LIFE_MS "3000"

enum {
	CHECK_MS = 50,
	BEAT_MS = 500,
	/* Requests wait this long for a dataplane that is starting, and are then refused. */
	PATIENCE_MS = 2000,
	/* After Redis lost its data: time for the other nodes to list their rooms again. */
	SETTLE_MS = 1500,
};

struct lease {
	struct node *node;
	char holder[2 * DIGEST_BYTES + 1];
	bool held, offers_rooms, given_up;
	bool has_peers;
	uint64_t beat_ms, healthy_ms, settled_ms;
};

bool lease_is_held(const struct lease *lease)
{
	return lease->held;
}

bool lease_offers_rooms(const struct lease *lease)
{
	return lease->offers_rooms;
}

static void gate_intake(struct lease *lease)
{
	uint64_t now = monotonic_ms();
	bool decided = lease->offers_rooms || now - lease->healthy_ms >= PATIENCE_MS;
	intake_allow(lease->node->intake,
		     lease->held && !lease->given_up && decided && now >= lease->settled_ms);
}

static void on_beat(void *context, const redisReply *reply)
{
	struct lease *lease = context;
	struct node *node = lease->node;
	if (!reply || lease->given_up)
		return;
	if (strcmp(reply_text(reply, 0), "taken") == 0) {
		redis_fail(node->redis, "another control holds this node's name; give each node a "
					"[node] name of its own");
		return;
	}
	bool joining = !lease->held, forgotten = strcmp(reply_text(reply, 0), "new") == 0;
	if (forgotten && lease->has_peers)
		lease->settled_ms = monotonic_ms() + SETTLE_MS;
	if (monotonic_ms() >= lease->settled_ms)
		lease->has_peers = strcmp(reply_text(reply, 1), "1") != 0;
	lease->held = true;
	if (joining)
		redis_confirm(node->redis);
	if (joining || forgotten)
		directory_rebuild(node);
	if (joining)
		outbox_resend(node->outbox);
	gate_intake(lease);
}

static char *describe(const struct lease *lease, const struct health *health, double load)
{
	const struct node *node = lease->node;
	struct core_counters sum = stats_sum(stats_newest(&node->stats), node->stats.core_count);
	json_t *json = json_object();

	put_text(json, "node", node->config.node.name);
	put_text(json, "holder", lease->holder);
	put_text(json, "version", TICKRELAY_VERSION);
	put_text(json, "state", health->healthy ? "ready" : health->state);
	put_fraction(json, "load", load);
#define PUT_GAUGE(name, help) put_number(json, #name, sum.name);
	GAUGES(PUT_GAUGE)
#undef PUT_GAUGE
	return json_into_text(json);
}

static void beat(struct lease *lease)
{
	struct node *node = lease->node;
	const struct keyspace *keys = &node->keyspace;
	struct health health = health_of(node);
	double load = load_of(node);
	char *description = describe(lease, &health, load);
	char score[32] = "";

	lease->beat_ms = monotonic_ms();
	lease->offers_rooms = health.healthy && !lease->given_up;
	if (lease->offers_rooms)
		format_into(score, sizeof score, "%.6f", load);
	redis_run(node->redis, SCRIPT_beat,
		  WORDS(keys->lease.name, keys->requests.name, keys->inbox.name, keys->events.name),
		  WORDS(lease->holder, lease->given_up ? "0" : LEASE_LIFE_MS, score, description,
			lease->held ? "again" : "first"),
		  on_beat, lease);
	free(description);
}

static void on_check(evutil_socket_t unused, short what, void *context)
{
	struct lease *lease = context;
	bool healthy = health_of(lease->node).healthy;
	(void)unused, (void)what;

	if (healthy)
		lease->healthy_ms = monotonic_ms();
	if (lease->held && !lease->given_up &&
	    (healthy != lease->offers_rooms || monotonic_ms() - lease->beat_ms >= BEAT_MS))
		beat(lease);
	gate_intake(lease);
}

static void on_session(void *context, bool up)
{
	struct lease *lease = context;
	lease->held = false;
	if (up)
		beat(lease);
	else
		intake_rewind(lease->node->intake);
}

/* The same after a restart, which may then take over its own lease at once. */
static void name_holder(struct lease *lease)
{
	char host[CONFIG_TEXT_BYTES] = "";
	uint8_t digest[DIGEST_BYTES];

	gethostname(host, sizeof host - 1);
	char *place = allocate_text("%s:%s", host, lease->node->config.node.run_dir);
	crypto_generichash(digest, sizeof digest, (const uint8_t *)place, strlen(place), NULL, 0);
	sodium_bin2hex(lease->holder, sizeof lease->holder, digest, sizeof digest);
	free(place);
}

void lease_start(struct node *node)
{
	struct lease *lease = allocate_zeroed(sizeof *lease);
	*lease = (struct lease){.node = node, .healthy_ms = monotonic_ms()};
	name_holder(lease);
	node->lease = lease;
	node->redis = redis_new(node->loop, &node->config, &node->keyspace, on_session, lease);
	timer_repeat(node->loop, CHECK_MS, on_check, lease);
}

void lease_give_up(struct lease *lease)
{
	lease->given_up = true;
	gate_intake(lease);
	if (lease->held)
		beat(lease);
}
