#include "dataplane/net/announcements.h"

#include "common/log.h"

enum { CONFLICT_WARNING_INTERVAL_US = 60 * US_PER_S, MAC_TEXT_BYTES = 3 * MAC_BYTES };

static const struct {
	const char *address_key, *gateway_key;
	enum announcement ask;
} FAMILIES[] = {
	[IPV4] = {"address", "gateway", ANNOUNCE_GATEWAY_PROBE},
	[IPV6] = {"address6", "gateway6", ANNOUNCE_GATEWAY6_PROBE},
};

static const char *format_mac(uint64_t word, char text[MAC_TEXT_BYTES])
{
	const uint8_t *mac = (const uint8_t *)&word;
	snprintf(text, MAC_TEXT_BYTES, "%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2],
		 mac[3], mac[4], mac[5]);
	return text;
}

/* The cable may lead somewhere else now, so all is said and asked again. */
static void follow_link(struct announcement_schedule *schedule, bool up)
{
	if (up == schedule->link_up)
		return;
	log_info("the link is %s", up ? "up" : "down");
	schedule->link_up = up;
	schedule->link_losses += !up;
	schedule->announcements_left = ANNOUNCEMENT_REPEATS;
	schedule->announce_at_us = 0;
	for (enum ip_family family = 0; family < FAMILY_COUNT; family++) {
		schedule->gateways[family].ask_at_us = 0;
		schedule->gateways[family].unanswered = 0;
	}
}

static unsigned address_announcements_due(struct announcement_schedule *schedule,
					  const struct netif *netif, uint64_t now_us)
{
	if (!schedule->announcements_left || now_us < schedule->announce_at_us)
		return 0;
	schedule->announcements_left--;
	schedule->announce_at_us = now_us + ANNOUNCEMENT_INTERVAL_US;
	unsigned due = netif->has_address[IPV4] ? 1U << ANNOUNCE_ADDRESS : 0;
	if (netif->has_address[IPV6])
		due |= 1U << ANNOUNCE_ADDRESS6 |
		       1U << (schedule->querier_is_v1 ? ANNOUNCE_REPORT_V1 : ANNOUNCE_JOIN_GROUP);
	return due;
}

static unsigned report_due(struct announcement_schedule *schedule, struct neighbours *neighbours)
{
	unsigned version = atomic_exchange(&neighbours->mld_query, 0);
	if (!version)
		return 0;
	schedule->querier_is_v1 = version == MLD_VERSION_1;
	return 1U << (schedule->querier_is_v1 ? ANNOUNCE_REPORT_V1 : ANNOUNCE_REPORT_V2);
}

static unsigned gateway_probe_due(struct gateway_schedule *gateway, _Atomic uint64_t *word,
				  enum ip_family family, uint64_t now_us)
{
	char text[MAC_TEXT_BYTES];
	uint64_t mac = atomic_fetch_and(word, ~GATEWAY_HEARD);
	if (mac & GATEWAY_HEARD) {
		if (mac != gateway->logged_mac)
			log_info("%s is at %s", FAMILIES[family].gateway_key,
				 format_mac(mac, text));
		*gateway = (struct gateway_schedule){now_us + GATEWAY_REFRESH_US, mac, 0};
	}
	if (now_us < gateway->ask_at_us)
		return 0;
	/* The exchange fails if a core has heard the gateway this very moment. */
	if (gateway->unanswered++ == GATEWAY_PROBES_MAX &&
	    atomic_compare_exchange_strong(word, &mac, 0)) {
		gateway->logged_mac = 0;
		log_warning("%s does not answer, so replies go to the MAC that each packet came "
			    "from; check it, vlan and the cable",
			    FAMILIES[family].gateway_key);
	}
	gateway->ask_at_us = now_us + GATEWAY_RETRY_US;
	return 1U << FAMILIES[family].ask;
}

static void warn_of_conflict(struct announcement_schedule *schedule, struct neighbours *neighbours,
			     enum ip_family family, uint64_t now_us)
{
	char text[MAC_TEXT_BYTES];
	uint64_t mac = atomic_exchange(&neighbours->conflicts[family], 0);
	if (!mac || now_us < schedule->conflict_warning_at_us[family])
		return;
	schedule->conflict_warning_at_us[family] = now_us + CONFLICT_WARNING_INTERVAL_US;
	log_warning("%s is also claimed by the host at %s; give one of them another",
		    FAMILIES[family].address_key, format_mac(mac, text));
}

static enum gateway_state gateway_state(const struct netif *netif, enum ip_family family)
{
	if (!netif->has_gateway[family])
		return GATEWAY_NONE;
	return atomic_load(&netif->neighbours->gateways[family]) ? GATEWAY_RESOLVED
								 : GATEWAY_UNRESOLVED;
}

unsigned announcements_due(struct announcement_schedule *schedule, const struct netif *netif,
			   struct ipc_stats *stats)
{
	struct neighbours *neighbours = netif->neighbours;
	uint64_t now_us = stats->uptime_us;
	follow_link(schedule, stats->link_up);

	unsigned due = 0;
	if (schedule->link_up)
		due = address_announcements_due(schedule, netif, now_us) |
		      report_due(schedule, neighbours);
	for (enum ip_family family = 0; schedule->link_up && family < FAMILY_COUNT; family++) {
		warn_of_conflict(schedule, neighbours, family, now_us);
		if (netif->has_gateway[family])
			due |= gateway_probe_due(&schedule->gateways[family],
						 &neighbours->gateways[family], family, now_us);
	}
	stats->link_losses = schedule->link_losses;
	stats->gateway = gateway_state(netif, IPV4);
	stats->gateway6 = gateway_state(netif, IPV6);
	return due;
}
