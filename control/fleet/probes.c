#include "control/fleet/probes.h"

#include <errno.h>
#include <sodium.h>

#include "common/log.h"
#include "common/socket_name.h"
#include "control/base/memory.h"
#include "control/fleet/takeover_policy.h"
#include "protocol/datagram.h"

enum { CHECK_MS = 10 };
enum { IPV4, IPV6, FAMILY_COUNT };

/* One core of one run of a dataplane. */
struct probe_target {
	uint64_t boot_id, token, until_ms;
	struct node_addresses core;
	struct takeover_policy policy;
	LIST_ENTRY(probe_target) link;
};

struct probes {
	int sockets[FAMILY_COUNT]; /* -1 where the host lacks the family */
	struct event *timer;
	LIST_HEAD(, probe_target) targets;
};

static void send_ping(const struct probes *probes, const struct address *to, uint64_t token)
{
	uint8_t ping[PING_BYTES] = {0};
	struct writer writer = writer_of(ping, sizeof ping);
	union socket_name name;
	socklen_t size = socket_name_from_address(&name, to);

	write_u8(&writer, DATAGRAM_PING);
	write_u64(&writer, token);
	sendto(probes->sockets[!address_is_ipv4(to)], ping, sizeof ping, 0, &name.any, size);
}

static void on_readable(evutil_socket_t socket, short what, void *context)
{
	struct probes *probes = context;
	uint8_t pong[PONG_BYTES];
	(void)what;

	if (recv(socket, pong, sizeof pong, 0) != sizeof pong)
		return;
	struct reader reader = reader_of(pong, sizeof pong);
	bool is_pong = read_u8(&reader) == DATAGRAM_PONG;
	uint64_t token = read_u64(&reader), boot_id = read_u64(&reader);
	for (struct probe_target *target = LIST_FIRST(&probes->targets); target && is_pong;
	     target = LIST_NEXT(target, link))
		if (target->token == token && target->boot_id == boot_id)
			takeover_policy_note_answer(&target->policy);
}

static void on_timer(void *context)
{
	struct probes *probes = context;
	uint64_t now_ms = monotonic_ms();
	struct probe_target *next;

	for (struct probe_target *target = LIST_FIRST(&probes->targets); target; target = next) {
		next = LIST_NEXT(target, link);
		if (now_ms >= target->until_ms) {
			LIST_REMOVE(target, link);
			free(target);
		} else if (takeover_policy_take_probe(&target->policy, now_ms * US_PER_MS)) {
			for (unsigned i = 0; i < target->core.count; i++)
				send_ping(probes, &target->core.addresses[i], target->token);
		}
	}
	if (!LIST_EMPTY(&probes->targets))
		timer_set(probes->timer, CHECK_MS);
}

static struct probe_target *target_of(struct probes *probes, const struct location *core)
{
	struct probe_target *target = LIST_FIRST(&probes->targets);

	while (target && (target->boot_id != core->boot_id ||
			  target->core.addresses[0].port != core->addresses.addresses[0].port))
		target = LIST_NEXT(target, link);
	if (target)
		return target;
	target = allocate_zeroed(sizeof *target);
	*target = (struct probe_target){.boot_id = core->boot_id, .core = core->addresses};
	randombytes_buf(&target->token, sizeof target->token);
	LIST_INSERT_HEAD(&probes->targets, target, link);
	timer_set(probes->timer, 0);
	return target;
}

bool probes_find_dead(struct probes *probes, const struct location *core, bool lease_held,
		      uint64_t asked_ms)
{
	struct probe_target *target = target_of(probes, core);
	uint64_t now_ms = monotonic_ms();

	target->until_ms = now_ms + PROBING_MS;
	takeover_policy_note_lease(&target->policy, lease_held, asked_ms * US_PER_MS);
	return takeover_policy_may_adopt(&target->policy, now_ms * US_PER_MS);
}

struct probes *probes_new(struct event_base *loop)
{
	struct probes *probes = allocate_zeroed(sizeof *probes);
	probes->timer = timer_new(loop, on_timer, probes);
	for (unsigned family = 0; family < FAMILY_COUNT; family++) {
		int descriptor = socket(family == IPV4 ? AF_INET : AF_INET6,
					SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
		probes->sockets[family] = descriptor;
		if (descriptor >= 0)
			event_add(must(event_new(loop, descriptor, EV_READ | EV_PERSIST,
						 on_readable, probes)),
				  NULL);
		else if (family == IPV4)
			log_warning("no UDP socket for probes: %s; allow control AF_INET, or it "
				    "will take other nodes for dead whenever their lease lapses",
				    strerror(errno));
	}
	return probes;
}
