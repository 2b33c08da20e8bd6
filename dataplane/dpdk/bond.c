/* DPDK 23.11 renamed the calls, and for a while counted the new names as experimental. */
#define ALLOW_EXPERIMENTAL_API

#include "dataplane/dpdk/bond.h"

#include <rte_eth_bond.h>
#include <rte_eth_bond_8023ad.h>
#include <rte_ethdev.h>
#include <rte_version.h>

#if RTE_VERSION < RTE_VERSION_NUM(23, 11, 0, 0)
#define rte_eth_bond_member_add rte_eth_bond_slave_add
#define rte_eth_bond_8023ad_member_info rte_eth_bond_8023ad_slave_info
#endif

bool bond_create(uint16_t *bond, const uint16_t members[BOND_MEMBERS], const struct config *config,
		 struct error *error)
{
	int numa_node = config->dataplane.hugepages ? rte_eth_dev_socket_id(members[0]) : 0;
	int id = rte_eth_bond_create("net_bonding0", BONDING_MODE_8023AD,
				     (uint8_t)RTE_MAX(numa_node, 0));
	*bond = (uint16_t)id;
	/* The default hash is of MACs, which would put all routed traffic on one member. */
	if (id < 0 || rte_eth_bond_xmit_policy_set(*bond, BALANCE_XMIT_POLICY_LAYER34))
		return config_fail(config, CONFIG_dataplane_device, error,
				   "DPDK cannot make a bond; see its messages above");
	for (unsigned i = 0; i < BOND_MEMBERS; i++)
		if (rte_eth_bond_member_add(*bond, members[i]))
			return config_fail(config, CONFIG_dataplane_device, error,
					   "%s cannot join the bond; use two ports of one kind",
					   config->dataplane.device.ports[i].name);
	return true;
}

bool bond_member_is_distributing(uint16_t bond, uint16_t member)
{
	struct rte_eth_bond_8023ad_member_info info;
	return rte_eth_bond_8023ad_member_info(bond, member, &info) == 0 &&
	       info.actor_state & STATE_DISTRIBUTING;
}
