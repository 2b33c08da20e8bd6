#include "dataplane/dpdk/port.h"

#include <sys/socket.h>

#include "common/log.h"
#include "dataplane/dpdk/failures.h"
#include "dataplane/dpdk/rss.h"
#include "dataplane/dpdk/sysfs.h"

enum { DESCRIPTORS_SEARCHED = 4096, LAST_PACKETS_MS = 10, FOREIGN_PACKETS_MAX = 4096 };

bool port_fail(const struct config *config, const char *step, int status, struct error *error)
{
	return config_fail(config, CONFIG_dataplane_device, error,
			   "cannot %s %s: %s; see DPDK's messages above", step,
			   config->dataplane.device.name, rte_strerror(-status));
}

static int configure(const struct dpdk_port *port, const struct config *config,
		     const struct rte_eth_dev_info *info)
{
	struct rte_eth_conf settings = {
		.rxmode.offloads = port->rx_offloads,
		.txmode.offloads = port->tx_offloads,
		.intr_conf.rxq = config->dataplane.idle_sleep && port->quirks.has_rx_descriptors,
		.intr_conf.rmv = (*info->dev_flags & RTE_ETH_DEV_INTR_RMV) != 0,
	};
	if (config->dataplane.link_mbps)
		settings.link_speeds = RTE_ETH_LINK_SPEED_FIXED |
				       rte_eth_speed_bitflag(config->dataplane.link_mbps,
							     RTE_ETH_LINK_FULL_DUPLEX);
	/* Even where it cannot steer, RSS shares out the work of passing packets on. */
	uint16_t queues = port->netif.port_count;
	if (queues > 1 && rss_fields(info)) {
		settings.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		settings.rx_adv_conf.rss_conf.rss_hf = rss_fields(info);
	}
	return rte_eth_dev_configure(port->id, queues, queues, &settings);
}

static int set_up_queues(const struct dpdk_port *port, struct rte_eth_rxconf rx,
			 struct rte_mempool *packets)
{
	unsigned node = (unsigned)port->numa_node;
	int status = 0;
	/* Or on ixgbe and igb, one core that stalls would hold up the other cores' packets. */
	rx.rx_drop_en |= port->netif.port_count > 1;
	for (uint16_t queue = 0; !status && queue < port->netif.port_count; queue++) {
		status =
			rte_eth_rx_queue_setup(port->id, queue, port->rings.rx, node, &rx, packets);
		if (!status)
			status =
				rte_eth_tx_queue_setup(port->id, queue, port->rings.tx, node, NULL);
	}
	return status;
}

static void discard_foreign_packets(const struct dpdk_port *port, uint16_t member)
{
	struct rte_mbuf *packet;
	for (uint16_t queue = 0; queue < port->netif.port_count; queue++)
		for (unsigned i = 0;
		     i < FOREIGN_PACKETS_MAX && rte_eth_rx_burst(member, queue, &packet, 1); i++)
			rte_pktmbuf_free(packet);
}

/*
 * Neighbour discovery is multicast, which i40e and bonds shut out until told otherwise. A bond's
 * members keep their own MACs, so the second hears the bond's only if it hears everything.
 */
static int open_filters(struct dpdk_port *port)
{
	bool needs_multicast = port->netif.has_address[IPV6];
	if (port_is_bond(port) || (needs_multicast && rte_eth_allmulticast_enable(port->id))) {
		port->promiscuous = rte_eth_promiscuous_enable(port->id) == 0;
		if (!port->promiscuous)
			log_warning("%s refuses promiscuous mode, so %s may be lost; on a virtual "
				    "function, set trust on",
				    port->driver,
				    port_is_bond(port) ? "one member's packets"
						       : "IPv6 neighbours' questions");
	}
	if (port->rx_offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER)
		return rte_eth_dev_vlan_filter(port->id, port->netif.vlan, true);
	return 0;
}

/* Whether an af_xdp interface receives on a queue beyond the cores' own. */
static bool has_unheard_queue(const struct dpdk_port *port)
{
	for (unsigned i = 0; i < port->member_count; i++)
		if (port->members[i].quirks.socket_family == AF_XDP &&
		    sysfs_number(-1, "/sys/class/net/%s/queues/rx-%u/rps_flow_cnt",
				 port->members[i].name, port->netif.port_count) >= 0)
			return true;
	return false;
}

bool port_start(struct dpdk_port *port, const struct config *config, const struct pools *pools,
		struct error *error)
{
	bool had_unheard_queue = has_unheard_queue(port);
	if (had_unheard_queue)
		log_warning(
			"the interface has more queues than there are cores, and what arrives on "
			"the others is lost; run `tickrelay-nic apply`");
	struct rte_eth_dev_info info;
	int status = rte_eth_dev_info_get(port->id, &info) ?: configure(port, config, &info);
	if (status)
		return port_fail(config, "configure", status, error);
	status = set_up_queues(port, info.default_rxconf, pools->of[POOL_PACKETS]);
	if (status)
		return port_fail(config, "set up the queues of", status, error);
	port_watch_failures(port);
	status = rte_eth_dev_start(port->id);
	if (status)
		return port_fail(config, "start", status, error);
	/* virtio does so if it has a spare queue for each CPU. */
	if (!had_unheard_queue && has_unheard_queue(port))
		return config_fail(
			config, CONFIG_dataplane_device, error,
			"the driver added queues for XDP, whose packets would be lost; give "
			"the NIC no more queues than the machine has CPUs, or use socket");
	status = open_filters(port);
	if (status)
		return port_fail(config, "set the VLAN of", status, error);

	for (unsigned i = 0; i < port->member_count; i++)
		if (port->members[i].quirks.gets_foreign_packets)
			discard_foreign_packets(port, port->members[i].id);
	if (port->quirks.keeps_rx_mbufs)
		port->kept_mbufs = pools_total(pools).in_use;
	steering_start(&port->steering, port->id, &port->netif, config->dataplane.steering);
	return true;
}

static void stop_and_close(uint16_t id, const char *name)
{
	if (rte_eth_dev_stop(id) || rte_eth_dev_close(id))
		log_warning("%s did not stop cleanly", name);
}

void port_close(struct dpdk_port *port)
{
	/* The goodbyes need a moment to leave, and an empty burst makes af_xdp collect them. */
	rte_delay_us_sleep(LAST_PACKETS_MS * US_PER_MS);
	struct rte_mbuf *none = NULL;
	for (unsigned i = 0; port->kept_mbufs && i < port->member_count; i++)
		for (uint16_t queue = 0; queue < port->netif.port_count; queue++)
			rte_eth_tx_burst(port->members[i].id, queue, &none, 0);

	steering_stop(&port->steering);
	port_ignore_failures(port);
	/* A borrowed interface would stay so. */
	if (port->promiscuous)
		rte_eth_promiscuous_disable(port->id);
	stop_and_close(port->id, port->driver);
	for (unsigned i = 0; port_is_bond(port) && i < port->member_count; i++)
		stop_and_close(port->members[i].id, port->members[i].name);
}

/* These drivers don't tell their sockets, but open them in the order of the queues. */
static int find_socket(int family, unsigned skipped)
{
	for (int descriptor = 0; descriptor < DESCRIPTORS_SEARCHED; descriptor++) {
		int found;
		socklen_t size = sizeof found;
		if (getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &found, &size) == 0 &&
		    found == family && skipped-- == 0)
			return descriptor;
	}
	return -1;
}

int port_queue_descriptor(const struct dpdk_port *port, uint16_t queue)
{
	if (port->quirks.has_rx_descriptors)
		return rte_eth_dev_rx_intr_ctl_q_get_fd(port->id, queue);
	return port->quirks.socket_family ? find_socket(port->quirks.socket_family, queue) : -1;
}
