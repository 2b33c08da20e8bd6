#include "dataplane/net/announcements.h"

#include "common/log.h"

enum { RIVAL_WARNING_INTERVAL_US = 60 * US_PER_S, MAC_TEXT_BYTES = 3 * MAC_BYTES };

static const struct {
	const char *address_key, *gateway_key;
	enum errand ask;
} FAMILIES[] = {
	[IPV4] = {"address", "gateway", ERRAND_ASK_GATEWAY},
	[IPV6] = {"address6", "gateway6", ERRAND_ASK_GATEWAY6},
};

void errand_write(enum errand errand, const struct station *station, struct link_frame *frame)
{
	static void (*const WRITERS[])(const struct station *, struct link_frame *) = {
		[ERRAND_JOIN_GROUP] = report_joining,     [ERRAND_REPORT_V1] = report_group_v1,
		[ERRAND_REPORT_V2] = report_group_v2,     [ERRAND_ANNOUNCE] = announce_ipv4,
		[ERRAND_ANNOUNCE6] = announce_ipv6,       [ERRAND_ASK_GATEWAY] = ask_for_gateway,
		[ERRAND_ASK_GATEWAY6] = ask_for_gateway6,
	};
	WRITERS[errand](station, frame);
}

static const char *format_mac(uint64_t word, char text[MAC_TEXT_BYTES])
{
	const uint8_t *mac = (const uint8_t *)&word;
	snprintf(text, MAC_TEXT_BYTES, "%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2],
		 mac[3], mac[4], mac[5]);
	return text;
}

/* The cable may lead somewhere else now, so all is said and asked again. */
static void follow_link(struct schedule *schedule, bool up)
{
	if (up == schedule->link_up)
		return;
	log_info("the link is %s", up ? "up" : "down");
	schedule->link_up = up;
	schedule->link_losses += !up;
	schedule->announcements_left = ANNOUNCEMENTS;
	schedule->announce_at_us = 0;
	for (enum ip_family family = 0; family < FAMILY_COUNT; family++) {
		schedule->gateways[family].ask_at_us = 0;
		schedule->gateways[family].unanswered = 0;
	}
}

static unsigned announcements_due(struct schedule *schedule, const struct station *station,
				  uint64_t now_us)
{
	if (!schedule->announcements_left || now_us < schedule->announce_at_us)
		return 0;
	schedule->announcements_left--;
	schedule->announce_at_us = now_us + ANNOUNCEMENT_INTERVAL_US;
	unsigned due = station->speaks[IPV4] ? 1U << ERRAND_ANNOUNCE : 0;
	if (station->speaks[IPV6])
		due |= 1U << ERRAND_ANNOUNCE6 |
		       1U << (schedule->querier_is_v1 ? ERRAND_REPORT_V1 : ERRAND_JOIN_GROUP);
	return due;
}

static unsigned report_due(struct schedule *schedule, struct neighbours *neighbours)
{
	unsigned version = atomic_exchange(&neighbours->mld_query, 0);
	if (!version)
		return 0;
	schedule->querier_is_v1 = version == MLD_VERSION_1;
	return 1U << (schedule->querier_is_v1 ? ERRAND_REPORT_V1 : ERRAND_REPORT_V2);
}

static unsigned question_due(struct gateway_schedule *gateway, _Atomic uint64_t *word,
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
	if (gateway->unanswered++ == GATEWAY_QUESTIONS_MAX &&
	    atomic_compare_exchange_strong(word, &mac, 0)) {
		gateway->logged_mac = 0;
		log_warning(
			"%s does not answer, so replies go to the MAC that each packet came from; "
			"check it, vlan and the cable",
			FAMILIES[family].gateway_key);
	}
	gateway->ask_at_us = now_us + GATEWAY_RETRY_US;
	return 1U << FAMILIES[family].ask;
}

static void warn_of_rival(struct schedule *schedule, struct neighbours *neighbours,
			  enum ip_family family, uint64_t now_us)
{
	char text[MAC_TEXT_BYTES];
	uint64_t mac = atomic_exchange(&neighbours->rivals[family], 0);
	if (!mac || now_us < schedule->warn_of_rival_at_us[family])
		return;
	schedule->warn_of_rival_at_us[family] = now_us + RIVAL_WARNING_INTERVAL_US;
	log_warning("%s is also claimed by the host at %s; give one of them another",
		    FAMILIES[family].address_key, format_mac(mac, text));
}

static enum gateway_state gateway_state(const struct station *station, enum ip_family family)
{
	if (!station->has_gateway[family])
		return GATEWAY_NONE;
	return atomic_load(&station->neighbours->gateways[family]) ? GATEWAY_RESOLVED
								   : GATEWAY_UNRESOLVED;
}

unsigned errands_due(struct schedule *schedule, const struct station *station,
		     struct ipc_stats *stats)
{
	struct neighbours *neighbours = station->neighbours;
	uint64_t now_us = stats->uptime_us;
	follow_link(schedule, stats->link_up);

	unsigned due = 0;
	if (schedule->link_up)
		due = announcements_due(schedule, station, now_us) |
		      report_due(schedule, neighbours);
	for (enum ip_family family = 0; schedule->link_up && family < FAMILY_COUNT; family++) {
		warn_of_rival(schedule, neighbours, family, now_us);
		if (station->has_gateway[family])
			due |= question_due(&schedule->gateways[family],
					    &neighbours->gateways[family], family, now_us);
	}
	stats->link_losses = schedule->link_losses;
	stats->gateway = gateway_state(station, IPV4);
	stats->gateway6 = gateway_state(station, IPV6);
	return due;
}
