/* What the main thread sees of a running port: its links and the NIC's own counters. */
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/log.h"
#include "dataplane/dpdk/bond.h"
#include "dataplane/dpdk/port.h"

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

static bool link_is_up(const struct port_member *member, uint32_t *mbps)
{
	/* Drivers that borrow an interface call its link up whatever it is. */
	if (member->quirks.socket_family)
		return interface_is_running(member->name);
	struct rte_eth_link link;
	if (rte_eth_link_get_nowait(member->id, &link) || !link.link_status)
		return false;
	*mbps = link.link_speed == RTE_ETH_SPEED_NUM_UNKNOWN ? 0 : link.link_speed;
	return true;
}

static void measure_bond(struct dpdk_port *port, struct ipc_stats *stats)
{
	stats->members = port->member_count;
	for (struct port_member *member = port->members;
	     member < port->members + port->member_count; member++) {
		uint32_t mbps = 0;
		bool distributing = link_is_up(member, &mbps) &&
				    bond_member_is_distributing(port->id, member->id);
		if (distributing != member->distributing)
			log_info("%s has %s the bond", member->name,
				 distributing ? "joined" : "left");
		member->distributing = distributing;
		stats->members_up += distributing;
		stats->link_mbps += distributing ? mbps : 0;
	}
	stats->link_up = stats->members_up > 0;
}

void port_measure(struct dpdk_port *port, struct ipc_stats *stats)
{
	if (port_is_bond(port))
		measure_bond(port, stats);
	else
		stats->link_up = link_is_up(&port->members[0], &stats->link_mbps);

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
