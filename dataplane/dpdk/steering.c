/* Flow rules that put each core's UDP port on that core's queue. */
#include <rte_flow.h>

#include "dataplane/dpdk/port.h"

/* One exact port for each rule: i40e ignores a mask and ice refuses it. */
static struct rte_flow *add_rule(const struct dpdk_port *port, enum ip_family family,
				 uint16_t queue, struct rte_flow_error *error)
{
	uint16_t udp_port = port->netif.first_port + queue;
	const struct rte_flow_attr attributes = {.ingress = 1};
	const struct rte_flow_item_udp udp = {.hdr.dst_port = htobe16(udp_port)};
	const struct rte_flow_item_udp mask = {.hdr.dst_port = UINT16_MAX};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = family == IPV4 ? RTE_FLOW_ITEM_TYPE_IPV4 : RTE_FLOW_ITEM_TYPE_IPV6},
		{.type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &udp, .mask = &mask},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	const struct rte_flow_action_queue target = {.index = queue};
	const struct rte_flow_action actions[] = {
		{.type = RTE_FLOW_ACTION_TYPE_QUEUE, .conf = &target},
		{.type = RTE_FLOW_ACTION_TYPE_END},
	};
	/* A rule can pass rte_flow_validate() and still not apply, so only creation is trusted. */
	return rte_flow_create(port->id, &attributes, pattern, actions, error);
}

/* All of a family's rules or none. Some NICs, such as the 82599, take only IPv4's. */
static bool steer_family(struct dpdk_port *port, enum ip_family family)
{
	struct rte_flow *rules[CORES_MAX];
	struct rte_flow_error error = {0};
	uint16_t count = 0;
	while (count < port->netif.port_count &&
	       (rules[count] = add_rule(port, family, count, &error)))
		count++;
	if (count == port->netif.port_count)
		return true;

	snprintf(port->flow_refusal, sizeof port->flow_refusal,
		 "cores pass packets to each other where the driver takes no flow rule, as for %s "
		 "(%s)",
		 family == IPV4 ? "IPv4" : "IPv6",
		 error.message ? error.message : "it gave no reason");
	while (count)
		rte_flow_destroy(port->id, rules[--count], &error);
	return false;
}

void port_steer(struct dpdk_port *port, const struct config *config)
{
	if (port->netif.port_count == 1) {
		port->steering = (struct device_choice){"none", "there is one core"};
		return;
	}
	if (config->dataplane.steering == STEERING_CHOICE_RING) {
		port->steering = (struct device_choice){"ring", "steering is set to ring"};
		return;
	}
	for (enum ip_family family = 0; family < FAMILY_COUNT; family++)
		if (port->netif.has_address[family])
			port->steers |= steer_family(port, family);
	port->steering.name = port->steers ? "hardware" : "ring";
	port->steering.reason = port->flow_refusal[0]
					? port->flow_refusal
					: "the NIC took a flow rule for each core and family";
}
