#include "dataplane/dpdk/flow_rules.h"

/* One exact port for each rule: i40e ignores a mask and ice refuses it. */
static struct rte_flow *create_rule(uint16_t port_id, struct rte_flow_item ip, uint16_t udp_port,
				    uint16_t queue, struct rte_flow_error *error)
{
	const struct rte_flow_attr attributes = {.ingress = 1};
	const struct rte_flow_item_udp udp = {.hdr.dst_port = htobe16(udp_port)};
	const struct rte_flow_item_udp mask = {.hdr.dst_port = UINT16_MAX};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		ip,
		{.type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &udp, .mask = &mask},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	const struct rte_flow_action_queue target = {.index = queue};
	const struct rte_flow_action actions[] = {
		{.type = RTE_FLOW_ACTION_TYPE_QUEUE, .conf = &target},
		{.type = RTE_FLOW_ACTION_TYPE_END},
	};
	/* A rule can pass rte_flow_validate() and still not apply, so only creation is trusted. */
	return rte_flow_create(port_id, &attributes, pattern, actions, error);
}

static bool create_all(struct flow_rules *rules, uint16_t port_id, const struct netif *netif,
		       struct rte_flow_item ip)
{
	for (uint16_t queue = 0; queue < netif->port_count; queue++) {
		struct rte_flow_error error = {0};
		rules->of_queue[queue] =
			create_rule(port_id, ip, netif->first_port + queue, queue, &error);
		if (rules->of_queue[queue] || !queue)
			continue;
		snprintf(rules->refusal, sizeof rules->refusal, "%s", error.message ?: "refused");
		flow_rules_destroy(rules, port_id);
		return false;
	}
	return true;
}

bool flow_rules_create(struct flow_rules *rules, uint16_t port_id, const struct netif *netif,
		       enum ip_family family)
{
	const struct rte_flow_item_ipv4 address = {.hdr.dst_addr = netif->ipv4};
	const struct rte_flow_item_ipv4 mask = {.hdr.dst_addr = UINT32_MAX};
	struct rte_flow_item ip = {.type = family == IPV4 ? RTE_FLOW_ITEM_TYPE_IPV4
							  : RTE_FLOW_ITEM_TYPE_IPV6};
	if (create_all(rules, port_id, netif, ip))
		return true;
	/* X550 and igb want a mask on the IP item. Neither has exact rules for IPv6. */
	ip.spec = &address;
	ip.mask = &mask;
	return family == IPV4 && create_all(rules, port_id, netif, ip);
}

void flow_rules_destroy(struct flow_rules *rules, uint16_t port_id)
{
	struct rte_flow_error ignored;
	for (unsigned queue = 0; queue < CORES_MAX; queue++)
		if (rules->of_queue[queue])
			rte_flow_destroy(port_id, rules->of_queue[queue], &ignored);
	memset(rules->of_queue, 0, sizeof rules->of_queue);
}
