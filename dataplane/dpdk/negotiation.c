/* What to ask of a driver, given what it offers and what is known of it, and the reasons. */
#include <assert.h>
#include <net/if.h>

#include "dataplane/dpdk/bond.h"
#include "dataplane/dpdk/port.h"

static struct quirks quirks_of(const char *driver)
{
	static const struct quirks TABLE[] = {
		{"net_tap", .has_broken_checksums = true, .shares_mac = true,
		 .has_rx_descriptors = true},
		{"net_ena", .needs_power_of_two = true},
		{"net_af_packet", .gets_foreign_packets = true, .socket_family = AF_PACKET},
		{"net_af_xdp", .keeps_rx_mbufs = true, .socket_family = AF_XDP},
	};
	for (size_t i = 0; i < RTE_DIM(TABLE); i++)
		if (strcmp(TABLE[i].driver, driver) == 0)
			return TABLE[i];
	return (struct quirks){.driver = driver};
}

static void choose_offloads(struct dpdk_port *port, const struct config *config,
			    const struct rte_eth_dev_info *info)
{
	uint64_t rx = 0, tx = RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	/* A virtual function passes only the tags that it has been told of. */
	if (config->dataplane.vlan)
		rx |= RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	if (config->dataplane.checksum_offload && !port->quirks.has_broken_checksums) {
		rx |= RTE_ETH_RX_OFFLOAD_IPV4_CKSUM | RTE_ETH_RX_OFFLOAD_UDP_CKSUM;
		tx |= RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM;
	}
	port->rx_offloads = rx & info->rx_offload_capa;
	port->tx_offloads = tx & info->tx_offload_capa;

	/* Drivers that have no limit leave it at 0 or at the highest number. */
	unsigned limit = info->tx_desc_lim.nb_mtu_seg_max;
	port->segments_max = limit ? limit : UINT16_MAX;
	if (!(port->tx_offloads & RTE_ETH_TX_OFFLOAD_MULTI_SEGS))
		port->segments_max = 1;

	/* Without chains, drivers take their vector paths. FAST_FREE ignores shared mbufs' counts.
	 */
	port->shares_bodies =
		port->segments_max > 1 && config->dataplane.copy_below <= RECORD_BYTES_MAX;
	if (!port->shares_bodies) {
		port->tx_offloads &= ~RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
		if (!port_is_bond(port)) /* whose LACP frames are from a pool of its own */
			port->tx_offloads |=
				info->tx_offload_capa & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	}
}

static struct device_choice fan_out_of(const struct dpdk_port *port, const struct config *config)
{
	if (port->segments_max == 1)
		return (struct device_choice){"copy", "the driver cannot chain buffers"};
	if (config->dataplane.copy_below > RECORD_BYTES_MAX)
		return (struct device_choice){"copy", "copy_below is above the size of any record"};
	if (port->segments_max == 2)
		return (struct device_choice){"zero_copy", "the driver chains two buffers, so only "
							   "a body that crosses a page is copied"};
	return (struct device_choice){"zero_copy", "the driver can chain buffers"};
}

struct device_choice port_describe_checksums(const struct dpdk_port *port,
					     const struct config *config,
					     struct nic_checksums by_nic)
{
	bool ip = by_nic.ip;
	if (by_nic.udp[IPV4] && by_nic.udp[IPV6])
		return (struct device_choice){"offloaded",
					      ip ? "the NIC sums UDP and IPv4 headers"
						 : "the NIC sums UDP, but not IPv4 headers"};
	if (by_nic.udp[IPV4] || by_nic.udp[IPV6])
		return (struct device_choice){
			"offloaded", by_nic.udp[IPV4] ? "for IPv4; the driver refuses IPv6"
						      : "for IPv6; the driver refuses IPv4"};
	if (port->tx_offloads & RTE_ETH_TX_OFFLOAD_UDP_CKSUM)
		return (struct device_choice){"software", "the driver refuses what it offers"};
	if (!config->dataplane.checksum_offload)
		return (struct device_choice){"software", "checksum_offload is no"};
	if (port->quirks.has_broken_checksums)
		return (struct device_choice){"software",
					      "the driver's own sums are wrong for chains"};
	return (struct device_choice){"software", ip ? "the NIC sums IPv4 headers, but not UDP"
						     : "the driver offers no checksum offload"};
}

/* Before the pools are made, which must cover what the driver will really hold. */
static bool choose_ring_sizes(struct dpdk_port *port, const struct config *config,
			      struct error *error)
{
	struct ring_sizes *rings = &port->rings;
	*rings = ring_sizes_wanted(config);
	if (port->quirks.needs_power_of_two)
		*rings = (struct ring_sizes){(uint16_t)rte_align32prevpow2(rings->rx),
					     (uint16_t)rte_align32prevpow2(rings->tx)};
	int status = rte_eth_dev_adjust_nb_rx_tx_desc(port->id, &rings->rx, &rings->tx);
	return !status || port_fail(config, "size the queues of", status, error);
}

static bool check_link_speed(const struct config *config, const struct rte_eth_dev_info *info,
			     struct error *error)
{
	uint32_t mbps = config->dataplane.link_mbps;
	return !mbps || rte_eth_speed_bitflag(mbps, RTE_ETH_LINK_FULL_DUPLEX) & info->speed_capa ||
	       config_fail(config, CONFIG_dataplane_link_mbps, error,
			   "%s cannot be set to %u Mbit/s; name another speed, or none",
			   config->dataplane.device.name, mbps);
}

static void init_netif(struct dpdk_port *port, const struct config *config)
{
	struct rte_ether_addr mac = {0};
	rte_eth_macaddr_get(port->id, &mac);
	/* A tap passes frames for any MAC, so the relay leaves the port's own to the kernel. */
	if (port->quirks.shares_mac)
		mac.addr_bytes[MAC_BYTES - 1] ^= 1;
	netif_init(&port->netif, config, mac.addr_bytes, &port->neighbours);
}

static bool add_member(struct dpdk_port *port, uint16_t id, const struct config *config,
		       struct error *error)
{
	assert(port->member_count < BOND_MEMBERS);
	const char *name = config->dataplane.device.ports[port->member_count].name;
	struct rte_eth_dev_info info;
	int status = rte_eth_dev_info_get(id, &info);
	if (status)
		return port_fail(config, "query", status, error);
	unsigned queues_max = RTE_MIN(info.max_rx_queues, info.max_tx_queues);
	if (config->dataplane.cores.count > queues_max)
		return config_fail(
			config, CONFIG_dataplane_cores, error,
			"each core needs a queue and %s has %u; name no more cores than that", name,
			queues_max);

	struct quirks quirks = quirks_of(info.driver_name);
	port->members[port->member_count++] = (struct port_member){
		id, name, quirks,
		.interface_index = quirks.socket_family ? if_nametoindex(name) : 0};
	port->quirks.has_broken_checksums |= quirks.has_broken_checksums;
	port->quirks.needs_power_of_two |= quirks.needs_power_of_two;
	port->quirks.shares_mac |= quirks.shares_mac;
	port->quirks.keeps_rx_mbufs |= quirks.keeps_rx_mbufs;
	return true;
}

static bool assemble(struct dpdk_port *port, const uint16_t *ids, const struct config *config,
		     struct error *error)
{
	if (config->dataplane.device.kind == DEVICE_BOND)
		return add_member(port, ids[0], config, error) &&
		       add_member(port, ids[1], config, error) &&
		       bond_create(&port->id, ids, config, error);
	bool added = add_member(port, ids[0], config, error);
	port->id = ids[0];
	port->quirks = port->members[0].quirks;
	return added;
}

bool port_negotiate(struct dpdk_port *port, const uint16_t *ids, const struct config *config,
		    struct error *error)
{
	if (!assemble(port, ids, config, error))
		return false;
	/* A bond offers what both of its members do. */
	struct rte_eth_dev_info info;
	int status = rte_eth_dev_info_get(port->id, &info);
	if (status)
		return port_fail(config, "query", status, error);
	port->driver = info.driver_name;
	/* Without hugepages DPDK has all its memory in one place. */
	int numa_node = rte_eth_dev_socket_id(ids[0]);
	port->numa_node = numa_node >= 0 && config->dataplane.hugepages ? numa_node : SOCKET_ID_ANY;

	choose_offloads(port, config, &info);
	port->fan_out = fan_out_of(port, config);
	init_netif(port, config);
	return choose_ring_sizes(port, config, error) && check_link_speed(config, &info, error);
}
