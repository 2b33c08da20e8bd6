#include "control/fleet/lease.h"

#include <sodium.h>
#include <sys/stat.h>

#include "common/lines.h"
#include "control/api/consumer.h"
#include "control/base/clock.h"
#include "control/base/json.h"
#include "control/base/memory.h"
#include "control/fleet/directory.h"
#include "control/fleet/event_queue.h"
#include "control/fleet/gateways.h"
#include "control/fleet/probes.h"
#include "control/fleet/profile.h"
#include "control/fleet/session.h"
#include "control/migration/drain.h"
#include "control/migration/reaper.h"
#include "control/rooms/health.h"

/* Three heartbeats. With an adoption it makes up the time for which a crash stalls a match. */
#define LEASE_LIFE_MS "1500"

enum {
	CHECK_MS = 50,
	HEARTBEAT_MS = 500,
	/* Longer than HEARTBEAT_MS, and shorter than players wait for a decision. */
	FRESH_MS = 900,
	/* Requests wait this long for a dataplane that is starting, and are then refused. */
	STARTUP_WAIT_MS = 2000,
	/* After Redis lost its data: time for the other nodes to list their rooms again. */
	SETTLE_MS = 1500,
};

/* Another host that has this node's name, or had it last. */
struct name_conflict {
	json_t *profile;    /* NULL if there is none */
	uint64_t lapses_ms; /* by Redis's clock; 0 if its lease has lapsed */
	/* It was seen to renew its lease. The name then stays its own, even while it reboots. */
	bool confirmed;
	struct error problem;
};

struct lease {
	struct node *node;
	struct name_conflict conflict;
	char holder[2 * DIGEST_BYTES + 1];
	bool held, given_up;
	bool told_healthy, told_takes_rooms;
	bool has_peers;
	uint64_t heartbeat_ms, answered_ms, healthy_ms, settled_ms, trusted_ms, recovered_ms;
};

bool lease_is_held(const struct lease *lease)
{
	return lease->held;
}

const char *lease_name_conflict(const struct lease *lease)
{
	return lease->conflict.profile ? lease->conflict.problem.text : NULL;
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

static void gate_requests(struct lease *lease)
{
	uint64_t now = monotonic_ms();
	bool decided = lease->told_healthy || now - lease->healthy_ms >= STARTUP_WAIT_MS;
	consumer_allow(lease->node->consumer,
		       lease->held && !lease->given_up && decided && now >= lease->settled_ms);
}

static void note_conflict(struct name_conflict *conflict, const char *name, const redisReply *reply)
{
	if (conflict->confirmed)
		return;
	uint64_t lapses_ms = reply_number(reply, 2);
	conflict->confirmed = lapses_ms && conflict->lapses_ms && lapses_ms != conflict->lapses_ms;
	conflict->lapses_ms = lapses_ms;
	json_decref(conflict->profile);
	conflict->profile = json_loads(reply_text(reply, 1), 0, NULL) ?: json_object();

	const json_t *addresses = json_object_get(conflict->profile, "addresses");
	const char *address = json_string_value(json_array_get(addresses, 0)) ?: "no known address";
	if (conflict->confirmed)
		fail(&conflict->problem,
		     "another host, at %s, holds this node's name, %s; give this one a [node] name "
		     "of its own, or retire the other, and restart control",
		     address, name);
	else
		fail(&conflict->problem,
		     "the dataplane at %s last had this node's name, %s; waiting until it is gone. "
		     "If that is another host, give this one a [node] name of its own",
		     address, name);
}

/* What the script needs to know of the other host. Each call keeps the probes going. */
static const char *conflict_state(const struct lease *lease)
{
	const struct name_conflict *conflict = &lease->conflict;
	if (conflict->confirmed)
		return "refused";
	bool dead = conflict->profile && !conflict->lapses_ms &&
		    probes_find_dead(lease->node->probes, conflict->profile, false, monotonic_ms());
	return dead ? text_at(conflict->profile, "boot") : "";
}

static void on_heartbeat(void *context, const redisReply *reply)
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
		session_fail(node->redis, cause.text);
		return;
	}
	if (strcmp(reply_text(reply, 0), "taken") == 0) {
		note_conflict(&lease->conflict, node->config.node.name, reply);
		session_fail(node->redis, lease->conflict.problem.text);
		return;
	}
	json_decref(lease->conflict.profile);
	lease->conflict = (struct name_conflict){0};
	bool joining = !lease->held, forgotten = strcmp(reply_text(reply, 0), "new") == 0;
	uint64_t now = monotonic_ms();
	if (lease->answered_ms && !lease_is_fresh(lease))
		lease->recovered_ms = now + HEARTBEAT_MS;
	lease->answered_ms = now;
	if (forgotten || joining)
		lease->trusted_ms = now + SETTLE_MS;
	if (forgotten && lease->has_peers)
		lease->settled_ms = now + SETTLE_MS;
	if (now >= lease->settled_ms)
		lease->has_peers = reply_number(reply, 1) > 1;
	lease->held = true;
	if (joining)
		session_confirm(node->redis);
	if (joining || strcmp(reply_text(reply, 0), "renewed") != 0)
		directory_rebuild(node);
	if (joining)
		event_queue_resend(node->event_queue);
	directory_review(node, reply_text(reply, 3), reply_number(reply, 2) > 0);
	gateways_review(node->gateways, reply_number(reply, 1), reply_text(reply, 3));
	if (*reply_text(reply, 4) && lease_trusts_directory(lease))
		reap_node(node, reply_text(reply, 4));
	gate_requests(lease);
}

static bool takes_rooms(const struct lease *lease, bool healthy)
{
	return healthy && !lease->given_up && !drain_is_on(lease->node->drain) &&
	       profile_has_space(lease->node);
}

static void send_heartbeat(struct lease *lease)
{
	struct node *node = lease->node;
	const struct keyspace *keys = &node->keyspace;
	struct health health = health_of_dataplane(node);

	if (health.healthy && drain_is_on(node->drain))
		health.state = "draining";
	lease->heartbeat_ms = monotonic_ms();
	lease->told_healthy = health.healthy;
	lease->told_takes_rooms = takes_rooms(lease, health.healthy);

	json_t *profile = profile_json(node, &health, lease->told_takes_rooms);
	put_text(profile, "holder", lease->holder);
	char *description = json_into_text(profile);
	session_run(node->redis, SCRIPT_heartbeat,
		    WORDS(keys->offers.name, keys->reap_times.name, keys->requests.name,
			  keys->inbox.name, keys->peer_rpc.name, keys->events.name,
			  keys->format.name),
		    WORDS(conflict_state(lease), lease->given_up ? "0" : LEASE_LIFE_MS, description,
			  lease->held ? "again" : "first"),
		    on_heartbeat, lease);
	free(description);
}

void lease_announce(struct lease *lease)
{
	if (lease->held)
		send_heartbeat(lease);
}

static void on_check(evutil_socket_t unused, short what, void *context)
{
	struct lease *lease = context;
	bool healthy = health_of_dataplane(lease->node).healthy;
	bool changed = healthy != lease->told_healthy ||
		       takes_rooms(lease, healthy) != lease->told_takes_rooms;
	(void)unused, (void)what;

	if (healthy)
		lease->healthy_ms = monotonic_ms();
	if (!lease->given_up && (changed || monotonic_ms() - lease->heartbeat_ms >= HEARTBEAT_MS))
		lease_announce(lease);
	gate_requests(lease);
}

static void on_session(void *context, bool up)
{
	struct lease *lease = context;
	lease->held = false;
	if (up)
		send_heartbeat(lease);
	else
		consumer_rewind(lease->node->consumer);
}

/*
 * The same after a restart of control, which may then take over its own lease at once. A cloned
 * machine has the same names and files, so it is made of what clones do not share: the kernel's
 * boot, run_dir's inode (for containers on one kernel) and the addresses (for copies of memory).
 */
static void name_holder(struct lease *lease)
{
	const struct config *config = &lease->node->config;
	struct address address = config_public_address(config);
	char text[ADDRESS_TEXT_BYTES];
	uint8_t digest[DIGEST_BYTES];
	struct lines boot_id;
	struct error unreadable;
	struct stat folder;

	if (lines_read(&boot_id, "/proc/sys/kernel/random/boot_id", &unreadable) &&
	    stat(config->node.run_dir, &folder) == 0) {
		char *place =
			allocate_text("%s:%ju:%ju:%s", boot_id.text, (uintmax_t)folder.st_dev,
				      (uintmax_t)folder.st_ino, address_format(&address, text));
		crypto_generichash(digest, sizeof digest, (const uint8_t *)place, strlen(place),
				   NULL, 0);
		free(place);
	} else {
		randombytes_buf(digest, sizeof digest); /* a restart waits for the lease to lapse */
	}
	sodium_bin2hex(lease->holder, sizeof lease->holder, digest, sizeof digest);
}

void lease_start(struct node *node)
{
	struct lease *lease = allocate_zeroed(sizeof *lease);
	*lease = (struct lease){.node = node, .healthy_ms = monotonic_ms()};
	name_holder(lease);
	node->lease = lease;
	node->redis = session_new(node->loop, &node->config, &node->keyspace, on_session, lease);
	timer_repeat(node->loop, CHECK_MS, on_check, lease);
}

void lease_give_up(struct lease *lease)
{
	lease->given_up = true;
	gate_requests(lease);
	lease_announce(lease);
}
