/* Flow rules that put each core's UDP port on that core's queue. */
#include <rte_flow.h>

#include "dataplane/dpdk/port.h"

/* One exact port for each rule: i40e ignores a mask and ice refuses it. */
static bool add_rule(const struct port *port, uint16_t queue, struct rte_flow_error *error)
{
	uint16_t udp_port = port->station.first_port + queue;
	const struct rte_flow_attr attributes = {.ingress = 1};
	const struct rte_flow_item_udp udp = {.hdr.dst_port = htobe16(udp_port)};
	const struct rte_flow_item_udp mask = {.hdr.dst_port = UINT16_MAX};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_IPV4},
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

static bool add_rules(struct port *port)
{
	struct rte_flow_error error = {0};
	for (uint16_t queue = 0; queue < port->station.port_count; queue++) {
		if (add_rule(port, queue, &error))
			continue;
		snprintf(port->flow_refusal, sizeof port->flow_refusal,
			 "the driver takes no flow rule (%s)",
			 error.message ? error.message : "it gave no reason");
		if (queue)
			rte_flow_flush(port->id, &error);
		return false;
	}
	return true;
}

void port_steer(struct port *port, const struct config *config)
{
	if (port->station.port_count == 1) {
		port->steering = (struct choice){"none", "there is one core"};
	} else if (config->dataplane.steering == STEERING_CHOICE_RING) {
		port->steering = (struct choice){"ring", "steering is set to ring"};
	} else if (add_rules(port)) {
		port->steers = true;
		port->steering =
			(struct choice){"hardware", "the NIC took a flow rule for each core"};
	} else {
		port->steering = (struct choice){"ring", port->flow_refusal};
	}
}
