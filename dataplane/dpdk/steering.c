#include "dataplane/dpdk/steering.h"

#include "common/log.h"
#include "dataplane/dpdk/rss.h"

/* A method that has no effect sends at least half of its family's packets astray. */
enum { JUDGED_PACKETS_MIN = 128, ASTRAY_PERCENT_MAX = 10 };

static bool is_used(const struct steering *steering, enum steering_method method)
{
	return steering->methods[IPV4] == method || steering->methods[IPV6] == method;
}

static void describe(struct steering *steering)
{
	static const char *const FAMILIES[] = {[IPV4] = "IPv4", [IPV6] = "IPv6"};
	static const char *const METHODS[] = {
		[STEER_BY_RULES] = "by flow rules",
		[STEER_BY_RSS] = "by an RSS key",
		[STEER_BY_RING] = "from core to core",
	};
	char *reason = steering->reason;
	size_t used = 0;
	for (enum ip_family family = 0; family < FAMILY_COUNT; family++) {
		const char *refusal = steering->rules[family].refusal;
		bool by_rules = steering->methods[family] == STEER_BY_RULES;
		if (steering->netif->has_address[family])
			snprintf(reason + used, sizeof steering->reason - used, "%s%s %s%s%s%s",
				 used ? "; " : "", FAMILIES[family],
				 METHODS[steering->methods[family]],
				 by_rules ? "" : " (flow rules: ", by_rules ? "" : refusal,
				 by_rules ? "" : ")");
		used = strlen(reason);
	}
	bool in_nic = is_used(steering, STEER_BY_RULES) || is_used(steering, STEER_BY_RSS);
	steering->choice = (struct device_choice){in_nic ? "hardware" : "ring", reason};
}

/* The RSS key serves one family, and IPv4 comes first, as most players have that. */
static void do_without_rules(struct steering *steering, enum ip_family family)
{
	bool by_rss = steering->methods[IPV4] != STEER_BY_RSS &&
		      rss_steer_by_port(steering->port_id, steering->netif, family);
	if (by_rss && steering->methods[IPV6] == STEER_BY_RSS)
		steering->methods[IPV6] = STEER_BY_RING;
	steering->methods[family] = by_rss ? STEER_BY_RSS : STEER_BY_RING;
}

/* What no rule matches goes by the RSS table, which can thus stand in for queue 0's rule. */
static void cover_first_queue(struct steering *steering)
{
	for (enum ip_family family = 0; family < FAMILY_COUNT; family++)
		if (steering->methods[family] == STEER_BY_RULES &&
		    !steering->rules[family].of_queue[0] && !is_used(steering, STEER_BY_RSS))
			rss_use_first_queue(steering->port_id);
}

void steering_start(struct steering *steering, uint16_t port_id, const struct netif *netif,
		    enum steering_choice setting)
{
	*steering = (struct steering){port_id, netif, .methods = {STEER_BY_RING, STEER_BY_RING}};
	if (netif->port_count == 1) {
		steering->choice = (struct device_choice){"none", "there is one core"};
		return;
	}
	if (setting == STEERING_CHOICE_RING) {
		steering->choice = (struct device_choice){"ring", "steering is set to ring"};
		return;
	}
	for (enum ip_family family = 0; family < FAMILY_COUNT; family++) {
		if (!netif->has_address[family])
			continue;
		if (flow_rules_create(&steering->rules[family], port_id, netif, family))
			steering->methods[family] = STEER_BY_RULES;
		else
			do_without_rules(steering, family);
	}
	cover_first_queue(steering);
	describe(steering);
}

void steering_stop(struct steering *steering)
{
	for (enum ip_family family = 0; family < FAMILY_COUNT; family++)
		flow_rules_destroy(&steering->rules[family], steering->port_id);
}

static void try_next_method(struct steering *steering, enum ip_family family)
{
	struct flow_rules *rules = &steering->rules[family];
	if (steering->methods[family] == STEER_BY_RULES) {
		flow_rules_destroy(rules, steering->port_id);
		snprintf(rules->refusal, sizeof rules->refusal, "they had no effect");
		do_without_rules(steering, family);
	} else {
		steering->methods[family] = STEER_BY_RING;
		rss_spread(steering->port_id, steering->netif);
	}
	cover_first_queue(steering);
	describe(steering);
	steering->is_settling = true;
	log_info("packets arrive astray, so steering is now %s: %s", steering->choice.name,
		 steering->reason);
}

void steering_judge(struct steering *steering, struct arrivals arrivals)
{
	struct arrivals before = steering->judged;
	uint64_t packets = arrivals.packets - before.packets;
	if (packets < JUDGED_PACKETS_MIN)
		return;
	steering->judged = arrivals;
	if (steering->is_settling) {
		steering->is_settling = false;
		return;
	}
	for (enum ip_family family = 0; family < FAMILY_COUNT; family++) {
		uint64_t astray = arrivals.astray[family] - before.astray[family];
		if (steering->methods[family] != STEER_BY_RING &&
		    100 * astray > ASTRAY_PERCENT_MAX * packets)
			try_next_method(steering, family);
	}
}
