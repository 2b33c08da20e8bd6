#include "dataplane/dpdk/port.h"

#include <net/if.h>
#include <rte_flow.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/log.h"

enum { DESCRIPTORS_SEARCHED = 4096, LAST_PACKETS_MS = 10, OVERHEARD_MAX = 4096 };

static struct quirks quirks_of(const char *driver)
{
	static const struct quirks TABLE[] = {
		{"net_tap", .feigns_checksums = true, .shares_mac = true,
		 .has_rx_descriptors = true},
		{"net_af_packet", .overhears = true, .socket_family = AF_PACKET},
		{"net_af_xdp", .keeps_rx_mbufs = true, .socket_family = AF_XDP},
	};
	for (size_t i = 0; i < RTE_DIM(TABLE); i++)
		if (strcmp(TABLE[i].driver, driver) == 0)
			return TABLE[i];
	return (struct quirks){.driver = driver};
}

static bool refuse(const struct config *config, const char *step, int status, struct error *error)
{
	return config_fail(config, CONFIG_dataplane_device, error,
			   "cannot %s %s: %s; see DPDK's messages above", step,
			   config->dataplane.device.name, rte_strerror(-status));
}

/* MBUF_FAST_FREE is never asked for: it frees shared mbufs without looking at their counts. */
static void choose_offloads(struct port *port, const struct config *config,
			    const struct rte_eth_dev_info *info)
{
	uint64_t rx = 0, tx = RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	if (config->dataplane.checksum_offload && !port->quirks.feigns_checksums) {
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
}

static struct choice fan_out_of(const struct port *port, const struct config *config)
{
	if (port->segments_max == 1)
		return (struct choice){"copy", "the driver cannot chain buffers"};
	if (config->dataplane.copy_below > RECORD_BYTES_MAX)
		return (struct choice){"copy", "copy_below is above the size of any record"};
	if (port->segments_max == 2)
		return (struct choice){"zero_copy", "the driver chains two buffers, so only a body "
						    "that crosses a page is copied"};
	return (struct choice){"zero_copy", "the driver can chain buffers"};
}

static struct choice checksums_of(const struct port *port, const struct config *config)
{
	bool ip = port->tx_offloads & RTE_ETH_TX_OFFLOAD_IPV4_CKSUM;
	if (port->tx_offloads & RTE_ETH_TX_OFFLOAD_UDP_CKSUM)
		return (struct choice){"offloaded", ip ? "the NIC sums UDP and IPv4 headers"
						       : "the NIC sums UDP, but not IPv4 headers"};
	if (!config->dataplane.checksum_offload)
		return (struct choice){"software", "checksum_offload is no"};
	if (port->quirks.feigns_checksums)
		return (struct choice){"software", "the driver's own sums are wrong for chains"};
	return (struct choice){"software", ip ? "the NIC sums IPv4 headers, but not UDP"
					      : "the driver offers no checksum offload"};
}

static void find_station(struct port *port, const struct config *config)
{
	struct rte_ether_addr mac = {0};
	rte_eth_macaddr_get(port->id, &mac);
	struct station *station = &port->station;
	memcpy(station->mac, mac.addr_bytes, MAC_BYTES);
	/* A tap passes frames for any MAC, so the relay leaves the port's own to the kernel. */
	if (port->quirks.shares_mac)
		station->mac[MAC_BYTES - 1] ^= 1;
	memcpy(&station->ipv4, config->dataplane.address.ip, IPV4_BYTES);
	station->first_port = (uint16_t)config->dataplane.udp_port;
	station->port_count = (uint16_t)config->dataplane.cores.count;
}

bool port_negotiate(struct port *port, uint16_t id, const struct config *config,
		    struct error *error)
{
	struct rte_eth_dev_info info;
	int status = rte_eth_dev_info_get(id, &info);
	if (status)
		return refuse(config, "query", status, error);
	unsigned queues_max = RTE_MIN(info.max_rx_queues, info.max_tx_queues);
	if (config->dataplane.cores.count > queues_max)
		return config_fail(
			config, CONFIG_dataplane_cores, error,
			"each core needs a queue and %s has %u; name no more cores than that",
			config->dataplane.device.name, queues_max);

	int numa_node = rte_eth_dev_socket_id(id);
	*port = (struct port){
		.id = id,
		.driver = info.driver_name,
		.name = config->dataplane.device.name,
		.quirks = quirks_of(info.driver_name),
		/* Without hugepages DPDK has all its memory in one place. */
		.numa_node =
			numa_node >= 0 && config->dataplane.hugepages ? numa_node : SOCKET_ID_ANY,
	};
	choose_offloads(port, config, &info);
	port->shares_bodies =
		port->segments_max > 1 && config->dataplane.copy_below <= RECORD_BYTES_MAX;
	port->fan_out = fan_out_of(port, config);
	port->checksums = checksums_of(port, config);
	find_station(port, config);
	return true;
}

static int configure(const struct port *port, const struct config *config)
{
	struct rte_eth_dev_info info;
	int status = rte_eth_dev_info_get(port->id, &info);
	if (status)
		return status;
	struct rte_eth_conf settings = {
		.rxmode.offloads = port->rx_offloads,
		.txmode.offloads = port->tx_offloads,
		.intr_conf.rxq = config->dataplane.idle_sleep && port->quirks.has_rx_descriptors,
	};
	/* Without flow rules, RSS at least shares out the work of passing packets on. */
	uint16_t queues = port->station.port_count;
	uint64_t hashed = (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP) & info.flow_type_rss_offloads;
	if (queues > 1 && hashed) {
		settings.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		settings.rx_adv_conf.rss_conf.rss_hf = hashed;
	}
	return rte_eth_dev_configure(port->id, queues, queues, &settings);
}

static int set_up_queues(const struct port *port, const struct config *config,
			 struct rte_mempool *packets)
{
	uint16_t rx = (uint16_t)config->dataplane.rx_descriptors;
	uint16_t tx = (uint16_t)config->dataplane.tx_descriptors;
	unsigned node = (unsigned)port->numa_node;
	int status = rte_eth_dev_adjust_nb_rx_tx_desc(port->id, &rx, &tx);
	for (uint16_t queue = 0; !status && queue < port->station.port_count; queue++) {
		status = rte_eth_rx_queue_setup(port->id, queue, rx, node, NULL, packets);
		if (!status)
			status = rte_eth_tx_queue_setup(port->id, queue, tx, node, NULL);
	}
	return status;
}

static void discard_overheard(const struct port *port)
{
	struct rte_mbuf *packet;
	for (uint16_t queue = 0; queue < port->station.port_count; queue++)
		for (unsigned i = 0;
		     i < OVERHEARD_MAX && rte_eth_rx_burst(port->id, queue, &packet, 1); i++)
			rte_pktmbuf_free(packet);
}

bool port_start(struct port *port, const struct config *config, const struct pools *pools,
		struct error *error)
{
	int status = configure(port, config);
	if (status)
		return refuse(config, "configure", status, error);
	status = set_up_queues(port, config, pools->of[POOL_PACKETS]);
	if (status)
		return refuse(config, "set up the queues of", status, error);
	status = rte_eth_dev_start(port->id);
	if (status)
		return refuse(config, "start", status, error);

	if (port->quirks.overhears)
		discard_overheard(port);
	if (port->quirks.keeps_rx_mbufs)
		port->kept_mbufs = pools_in_use(pools);
	port_steer(port, config);
	return true;
}

void port_close(struct port *port)
{
	/* The goodbyes need a moment to leave, and an empty burst makes af_xdp collect them. */
	rte_delay_us_sleep(LAST_PACKETS_MS * US_PER_MS);
	struct rte_mbuf *none = NULL;
	for (uint16_t queue = 0; port->kept_mbufs && queue < port->station.port_count; queue++)
		rte_eth_tx_burst(port->id, queue, &none, 0);

	struct rte_flow_error ignored;
	if (port->steers)
		rte_flow_flush(port->id, &ignored);
	if (rte_eth_dev_stop(port->id) || rte_eth_dev_close(port->id))
		log_warning("%s did not stop cleanly", port->driver);
}

static bool interface_is_running(const char *name)
{
	struct ifreq request = {0};
	snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
	int any_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (any_socket < 0)
		return false;
	bool known = ioctl(any_socket, SIOCGIFFLAGS, &request) == 0;
	close(any_socket);
	return known && request.ifr_flags & IFF_RUNNING;
}

void port_measure(const struct port *port, struct stats_message *stats)
{
	struct rte_eth_link link;
	/* Drivers that borrow an interface call its link up whatever it is. */
	if (port->quirks.socket_family) {
		stats->link_up = interface_is_running(port->name);
	} else if (rte_eth_link_get_nowait(port->id, &link) == 0 && link.link_status) {
		stats->link_up = true;
		stats->link_mbps =
			link.link_speed == RTE_ETH_SPEED_NUM_UNKNOWN ? 0 : link.link_speed;
	}
	struct rte_eth_stats nic;
	stats->has_nic = rte_eth_stats_get(port->id, &nic) == 0;
	if (stats->has_nic)
		stats->nic = (struct nic_counters){
			.rx_packets = nic.ipackets,
			.rx_bytes = nic.ibytes,
			.tx_packets = nic.opackets,
			.tx_bytes = nic.obytes,
			.rx_missed = nic.imissed,
			.rx_errors = nic.ierrors,
			.rx_no_buffer = nic.rx_nombuf,
			.tx_errors = nic.oerrors,
		};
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

int port_queue_descriptor(const struct port *port, uint16_t queue)
{
	if (port->quirks.has_rx_descriptors)
		return rte_eth_dev_rx_intr_ctl_q_get_fd(port->id, queue);
	return port->quirks.socket_family ? find_socket(port->quirks.socket_family, queue) : -1;
}
