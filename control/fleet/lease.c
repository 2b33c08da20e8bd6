#include "control/fleet/lease.h"

#include <sodium.h>
#include <sys/stat.h>

#include "common/lines.h"
#include "common/log.h"
#include "control/fleet/profile.h"

/* Three heartbeats. With an adoption it makes up the time for which a crash stalls a match. */
enum { LEASE_LIFE_MS = 1500 };

enum {
	CHECK_MS = 50,
	HEARTBEAT_MS = 500,
	/* Longer than HEARTBEAT_MS, and shorter than players wait for a decision. */
	FRESH_MS = 900,
	/* Requests wait this long for a dataplane that is starting, and are then refused. */
	STARTUP_WAIT_MS = 2000,
	/* After Redis lost its data: time for the other nodes to register their rooms again. */
	SETTLE_MS = 1500,
};

#define HEARTBEAT_RESULTS(X) \
	X(LEASE_NEW, "new") \
	X(LEASE_LAPSED, "lapsed") \
	X(LEASE_RENEWED, "renewed") \
	X(LEASE_NAME_TAKEN, "taken") \
	X(LEASE_EARLIER_FORMAT, "earlier") \
	X(LEASE_LATER_FORMAT, "later")

enum heartbeat_result { HEARTBEAT_RESULTS(AS_ENUMERATOR) LEASE_UNKNOWN };

const char *lease_problem(const struct lease *lease)
{
	if (!lease->held)
		return session_problem(lease->redis);
	return monotonic_ms() - lease->answered_ms > LEASE_LIFE_MS ? "no answer to the heartbeats"
								   : NULL;
}

struct health lease_health(const struct lease *lease)
{
	if (lease->conflict.profile)
		return health_state(false, "name_taken", lease->conflict.problem.text);

	struct health health = health_of_dataplane(lease->mirror);
	if (!health.healthy)
		return health;
	if (lease_problem(lease))
		return health_state(true, "no_redis",
				    "Redis is away: matches go on, but none can start");
	if (*lease->draining)
		return health_state(true, "draining",
				    "rooms move to other nodes; `tickrelay undrain` ends that");
	if (!lease->told_healthy || monotonic_ms() < lease->settled_ms)
		return health_state(true, "starting", "joining the fleet");
	return health;
}

bool lease_is_fresh(const struct lease *lease)
{
	return lease->held && monotonic_ms() - lease->answered_ms < FRESH_MS;
}

uint64_t lease_redis_ms(const struct lease *lease)
{
	return lease->redis_ms + (monotonic_ms() - lease->answered_ms);
}

bool lease_saw_stall(const struct lease *lease)
{
	return !lease_is_fresh(lease) || monotonic_ms() < lease->recovered_ms;
}

bool lease_trusts_directory(const struct lease *lease)
{
	return lease->held && monotonic_ms() >= lease->trusted_ms;
}

static void gate_requests(struct lease *lease)
{
	uint64_t now = monotonic_ms();
	bool decided = lease->told_healthy || now - lease->healthy_ms >= STARTUP_WAIT_MS;
	lease->listener.gate(lease->listener.context, lease->held && !lease->given_up && decided &&
							      now >= lease->settled_ms);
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
	struct location core = location_in_profile(conflict->profile, 0);
	bool dead = conflict->profile && !conflict->lapses_ms &&
		    probes_find_dead(lease->probes, &core, false, monotonic_ms());
	return dead ? text_at(conflict->profile, "boot") : "";
}

static void note_renewal(struct lease *lease, enum heartbeat_result result, const redisReply *reply)
{
	struct heartbeat heartbeat = {
		.joined = !lease->held,
		.is_new = result == LEASE_NEW,
		.continuous = lease->held && result == LEASE_RENEWED,
		.live_count = reply_number(reply, 1),
		.version = reply_text(reply, 2),
		.dead = reply_text(reply, 3),
		.serial = session_own_serial(lease->redis, reply_number(reply, 4)),
		.edits = reply_number(reply, 5),
		.redis_ms = reply_number(reply, 6),
		.overdue = *reply_text(reply, 7),
		.evicted = reply_text(reply, 8),
	};
	uint64_t now = monotonic_ms();

	if (*heartbeat.evicted)
		log_warning(
			"Redis has evicted %s, or somebody deleted it, so the nodes write their "
			"parts again; set maxmemory-policy to noeviction",
			heartbeat.evicted);
	else if (lease->held && result != LEASE_RENEWED)
		log_warning(result == LEASE_NEW
				    ? "Redis has lost its data; writing this node's part again"
				    : "the lease lapsed, since Redis or control stood still; "
				      "requests waited");
	json_decref(lease->conflict.profile);
	lease->conflict = (struct name_conflict){0};
	if (!lease_is_fresh(lease))
		lease->recovered_ms = now + HEARTBEAT_MS;
	if (lease->answered_ms && (result == LEASE_NEW || heartbeat.joined))
		lease->rejoined_ms = now;
	lease->answered_ms = now;
	lease->redis_ms = heartbeat.redis_ms;
	if (result == LEASE_NEW || heartbeat.joined)
		lease->trusted_ms = now + SETTLE_MS;
	if (result == LEASE_NEW && lease->has_peers)
		lease->settled_ms = now + SETTLE_MS;
	if (now >= lease->settled_ms)
		lease->has_peers = heartbeat.live_count > 1;
	lease->held = true;
	if (heartbeat.joined)
		session_confirm(lease->redis);
	lease->listener.renewed(lease->listener.context, &heartbeat);
	gate_requests(lease);
}

static void on_heartbeat(void *context, const redisReply *reply)
{
	struct lease *lease = context;
	struct error cause = {"the heartbeat's result is unknown"};
	if (!reply || lease->given_up)
		return;

	enum heartbeat_result result = SCRIPT_RESULT(reply, HEARTBEAT_RESULTS);
	if (result <= LEASE_RENEWED) {
		note_renewal(lease, result, reply);
		return;
	}
	if (result == LEASE_NAME_TAKEN) {
		note_conflict(&lease->conflict, lease->config->node.name, reply);
		cause = lease->conflict.problem;
	} else if (result == LEASE_EARLIER_FORMAT) {
		fail(&cause,
		     "the fleet's keys are in format %.16s, from an earlier release; this node "
		     "joins 5 seconds after the last node of that release has stopped",
		     reply_text(reply, 1));
	} else if (result == LEASE_LATER_FORMAT) {
		fail(&cause,
		     "the fleet's keys are in format %.16s, from a later release; upgrade this "
		     "node",
		     reply_text(reply, 1));
	}
	session_fail(lease->redis, cause.text);
}

static bool takes_rooms(const struct lease *lease, bool healthy)
{
	return healthy && !lease->given_up && !*lease->draining && profile_has_space(lease->mirror);
}

static void send_heartbeat(struct lease *lease)
{
	const struct keyspace *keys = session_keys(lease->redis);
	struct health health = health_of_dataplane(lease->mirror);

	if (health.healthy && *lease->draining)
		health.state = "draining";
	lease->heartbeat_ms = monotonic_ms();
	lease->told_healthy = health.healthy;
	lease->told_takes_rooms = takes_rooms(lease, health.healthy);

	json_t *profile = profile_json(lease->mirror, lease->keys, &health, lease->told_takes_rooms,
				       lease->gateway_hints);
	put_number(profile, "rooms_unprotected", *lease->rooms_unprotected);
	put(profile, "drain", lease->listener.describe_drain(lease->listener.context));
	put_text(profile, "peer_address", *lease->peer_address ? lease->peer_address : NULL);
	put_text(profile, "holder", lease->holder);
	char *description = json_into_text(profile);
	session_run(lease->redis, SCRIPT_heartbeat,
		    WORDS(keys->reap_times.name, keys->requests.name, keys->inbox.name,
			  keys->peer_rpc.name, keys->format.name, keys->upgrade.name),
		    WORDS(conflict_state(lease),
			  number_to_text(lease->given_up ? 0 : LEASE_LIFE_MS).text, description,
			  lease->held ? "again" : "first", *lease->listing ? "listing" : "",
			  health.healthy && *lease->catching_up ? "catching up" : ""),
		    on_heartbeat, lease);
	free(description);
}

void lease_announce(struct lease *lease)
{
	if (lease->held)
		send_heartbeat(lease);
}

/* By Redis's clock, as the nodes' own may differ. */
static void renew_owner(struct lease *lease)
{
	uint64_t boot_id = lease->mirror->hello.boot_id;
	if (!lease->redis_ms ||
	    (boot_id == lease->owner_boot_id && monotonic_ms() < lease->owner_due_ms))
		return;
	lease->owner_boot_id = boot_id;
	lease->owner_due_ms = monotonic_ms() + OWNER_INTERVAL_MS;
	mirror_tell_owner(lease->mirror, lease_redis_ms(lease));
}

static void on_check(void *context)
{
	struct lease *lease = context;
	bool healthy = health_of_dataplane(lease->mirror).healthy;
	bool changed = healthy != lease->told_healthy ||
		       takes_rooms(lease, healthy) != lease->told_takes_rooms;

	if (healthy) {
		lease->healthy_ms = monotonic_ms();
		renew_owner(lease);
	}
	if (!lease->given_up && (changed || monotonic_ms() - lease->heartbeat_ms >= HEARTBEAT_MS))
		lease_announce(lease);
	gate_requests(lease);
}

void lease_take_session(void *context, bool up)
{
	struct lease *lease = context;
	lease->held = false;
	if (!up) {
		lease->listener.lost(lease->listener.context);
		return;
	}
	lease->listener.connected(lease->listener.context);
	send_heartbeat(lease);
}

/*
 * The same after a restart of control, which may then take over its own lease at once. A cloned
 * machine has the same names and files, so it is made of what clones do not share: the kernel's
 * boot, run_dir's inode (for containers on one kernel) and the addresses (for copies of memory).
 */
static void name_holder(struct lease *lease)
{
	const struct config *config = lease->config;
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

void lease_start(struct lease *lease, struct event_base *loop)
{
	lease->healthy_ms = monotonic_ms();
	name_holder(lease);
	timer_repeat(loop, CHECK_MS, on_check, lease);
}

void lease_give_up(struct lease *lease)
{
	lease->given_up = true;
	gate_requests(lease);
	lease_announce(lease);
}
