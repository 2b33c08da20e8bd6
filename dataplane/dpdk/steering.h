/*
 * How each IP family's datagrams reach the core that owns their port. A NIC may take a method and
 * not apply it, so each is on trial for as long as the port runs.
 */
#pragma once

#include "dataplane/base/device.h"
#include "dataplane/dpdk/flow_rules.h"

/* In the order in which they are tried. */
enum steering_method { STEER_BY_RULES, STEER_BY_RSS, STEER_BY_RING };

/* Since the port's start, on all cores. */
struct arrivals {
	uint64_t packets, astray[FAMILY_COUNT];
};

struct steering {
	uint16_t port_id;
	const struct netif *netif;
	enum steering_method methods[FAMILY_COUNT];
	struct flow_rules rules[FAMILY_COUNT];
	struct arrivals judged;
	bool is_settling; /* the queues may still hold packets from before a change */
	struct device_choice choice;
	char reason[CHOICE_REASON_BYTES];
};

/* `steering` starts zeroed, and may be stopped so. */
void steering_start(struct steering *steering, uint16_t port_id, const struct netif *netif,
		    enum steering_choice setting);
void steering_stop(struct steering *steering);

/* Moves a family on to the next method if too many of its datagrams arrive astray. */
void steering_judge(struct steering *steering, struct arrivals arrivals);
