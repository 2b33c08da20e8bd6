#include "control/fleet/lease.h"

#include <sodium.h>
#include <unistd.h>

#include "control/basics.h"
#include "control/fleet/directory.h"
#include "control/fleet/gateways.h"
#include "control/fleet/intake.h"
#include "control/fleet/outbox.h"
#include "control/fleet/profile.h"
#include "control/fleet/redis.h"
#include "control/fleet/undertaker.h"
#include "control/health.h"
#include "control/json.h"
#include "control/moves/drain.h"

/* Three beats. With an adoption it makes up the time for which a crash stalls a match. */
#define LEASE_LIFE_MS "1500"

enum {
	CHECK_MS = 50,
	BEAT_MS = 500,
	/* Longer than BEAT_MS, and shorter than players wait for a verdict. */
	FRESH_MS = 900,
	/* Requests wait this long for a dataplane that is starting, and are then refused. */
	PATIENCE_MS = 2000,
	/* After Redis lost its data: time for the other nodes to list their rooms again. */
	SETTLE_MS = 1500,
};

struct lease {
	struct node *node;
	char holder[2 * DIGEST_BYTES + 1];
	bool held, given_up;
	bool told_healthy, told_takes_rooms;
	bool has_peers;
	uint64_t beat_ms, answered_ms, healthy_ms, settled_ms, trusted_ms, recovered_ms;
};

bool lease_is_held(const struct lease *lease)
{
	return lease->held;
}

bool lease_is_fresh(const struct lease *lease)
{
	return lease->held && monotonic_ms() - lease->answered_ms < FRESH_MS;
}

bool lease_saw_stall(const struct lease *lease)
{
	return !lease_is_fresh(lease) || monotonic_ms() < lease->recovered_ms;
}

bool lease_has_joined(const struct lease *lease)
{
	return lease->told_healthy;
}

bool lease_trusts_directory(const struct lease *lease)
{
	return lease->held && monotonic_ms() >= lease->trusted_ms;
}

static void gate_intake(struct lease *lease)
{
	uint64_t now = monotonic_ms();
	bool decided = lease->told_healthy || now - lease->healthy_ms >= PATIENCE_MS;
	intake_allow(lease->node->intake,
		     lease->held && !lease->given_up && decided && now >= lease->settled_ms);
}

static void on_beat(void *context, const redisReply *reply)
{
	struct lease *lease = context;
	struct node *node = lease->node;
	if (!reply || lease->given_up)
		return;
	if (strcmp(reply_text(reply, 0), "later") == 0) {
		struct error cause;
		fail(&cause,
		     "the fleet's keys are in format %.16s, from a later release; upgrade this "
		     "node",
		     reply_text(reply, 1));
		redis_fail(node->redis, cause.text);
		return;
	}
	if (strcmp(reply_text(reply, 0), "taken") == 0) {
		redis_fail(node->redis, "another control holds this node's name; give each node a "
					"[node] name of its own");
		return;
	}
	bool joining = !lease->held, forgotten = strcmp(reply_text(reply, 0), "new") == 0;
	uint64_t now = monotonic_ms();
	if (lease->answered_ms && !lease_is_fresh(lease))
		lease->recovered_ms = now + BEAT_MS;
	lease->answered_ms = now;
	if (forgotten || joining)
		lease->trusted_ms = now + SETTLE_MS;
	if (forgotten && lease->has_peers)
		lease->settled_ms = now + SETTLE_MS;
	if (now >= lease->settled_ms)
		lease->has_peers = reply_number(reply, 1) > 1;
	lease->held = true;
	if (joining)
		redis_confirm(node->redis);
	if (joining || strcmp(reply_text(reply, 0), "renewed") != 0)
		directory_rebuild(node);
	if (joining)
		outbox_resend(node->outbox);
	directory_review(node, reply_text(reply, 3), reply_number(reply, 2) > 0);
	gateways_review(node->gateways, reply_number(reply, 1), reply_text(reply, 3));
	if (*reply_text(reply, 4) && lease_trusts_directory(lease))
		undertaker_visit(node, reply_text(reply, 4));
	gate_intake(lease);
}

static bool takes_rooms(const struct lease *lease, bool healthy)
{
	return healthy && !lease->given_up && !drain_is_on(lease->node->drain) &&
	       profile_has_space(lease->node);
}

static void beat(struct lease *lease)
{
	struct node *node = lease->node;
	const struct keyspace *keys = &node->keyspace;
	struct health health = health_of(node);

	/* The other states of a healthy node last only until this beat arrives. */
	if (health.healthy)
		health.state = drain_is_on(node->drain) ? "draining" : "ready";
	lease->beat_ms = monotonic_ms();
	lease->told_healthy = health.healthy;
	lease->told_takes_rooms = takes_rooms(lease, health.healthy);

	json_t *profile = profile_json(node, &health, lease->told_takes_rooms);
	put_text(profile, "holder", lease->holder);
	char *description = json_into_text(profile);
	redis_run(node->redis, SCRIPT_beat,
		  WORDS(keys->offers.name, keys->visits.name, keys->requests.name, keys->inbox.name,
			keys->letters.name, keys->events.name, keys->format.name),
		  WORDS(lease->given_up ? "0" : LEASE_LIFE_MS, description,
			lease->held ? "again" : "first"),
		  on_beat, lease);
	free(description);
}

void lease_announce(struct lease *lease)
{
	if (lease->held)
		beat(lease);
}

static void on_check(evutil_socket_t unused, short what, void *context)
{
	struct lease *lease = context;
	bool healthy = health_of(lease->node).healthy;
	bool changed = healthy != lease->told_healthy ||
		       takes_rooms(lease, healthy) != lease->told_takes_rooms;
	(void)unused, (void)what;

	if (healthy)
		lease->healthy_ms = monotonic_ms();
	if (!lease->given_up && (changed || monotonic_ms() - lease->beat_ms >= BEAT_MS))
		lease_announce(lease);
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
	lease_announce(lease);
}
