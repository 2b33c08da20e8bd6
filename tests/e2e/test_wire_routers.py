"""Players on other networks: gateways, VRRP and NAT."""

import pytest
from scapy.layers.inet import UDP
from scapy.layers.inet6 import ICMPv6ND_NA, ICMPv6ND_NS, ICMPv6NDOptDstLLAddr
from scapy.layers.l2 import ARP

from harness import run, wait_until
from harness.link import EVERYONE, KERNEL6, PING, RELAY6, FarHost, Neighbour, add_ipv6


def play_from(fleet, hosts):
    """A player on each host. All must see everyone's input, and agree."""
    tickets = fleet.create("room", [host.address.replace(":", "-") for host in hosts], tick_hz=60)
    players = []
    for host, ticket in zip(hosts, tickets.values()):
        with host.inside():
            players.append(fleet.player(ticket))
    for host, player in zip(hosts, players):
        player.wait_frame(0)
        player.send(host.address.encode())
    for player in players:
        for host in hosts:
            player.wait_entry("input", data=host.address.encode())
    last = min(player.last_frame for player in players)
    assert len({player.states[last] for player in players}) == 1


@pytest.mark.parametrize("device, cores", [("tap", 2), ("af_packet", 1)])
def test_ipv4_and_ipv6_players_behind_a_router_share_a_room(fleet, device, cores):
    node = fleet.add_node(device, cores, {"dataplane": {
        "gateway": "198.18.1.1", "address6": f"{RELAY6}/64", "gateway6": "fe80::1"}})
    add_ipv6(node.interface, f"{KERNEL6}/64")
    add_ipv6(node.interface, "fe80::1/64")
    play_from(fleet, [FarHost(fleet, 1), FarHost(fleet, 2, ipv6=True)])
    for key in "gateway", "gateway6":
        wait_until(lambda: f"{key} is at 02:00:00:00:01:01" in node.dataplane.log(), key)


def test_tickets_name_the_public_side_of_a_nat(fleet):
    node = fleet.add_node(settings={"dataplane": {
        "gateway": "198.18.1.1", "public_address": "198.51.100.7:9000"}})
    run("nft", "--file", "-", input=f"""table ip edge {{
        chain inward {{ type nat hook prerouting priority -100;
            ip daddr 198.51.100.7 udp dport 9000 dnat to {node.address}:7700; }}
        chain private {{ type filter hook prerouting priority -300;
            ip daddr {node.address} drop; }}
    }}""")
    play_from(fleet, [FarHost(fleet, 1), FarHost(fleet, 2)])


class VirtualRouter(Neighbour):
    """As under VRRP, it forwards from its own MAC, and is to be sent to at another."""

    gateway, gateway6 = "198.18.1.254", "fe80::fe"

    def await_question(self):
        wait_until(lambda: self.next_frame(EVERYONE).pdst == self.gateway)
        question = self.next_frame("33:33:ff:00:00:fe", ICMPv6ND_NS)
        assert (question.tgt, question.hlim) == (self.gateway6, 255)
        self.relay_mac = question.lladdr

    def claim(self, mac, hop_limit=255):
        self.send(ARP(op="is-at", hwsrc=mac, psrc=self.gateway, pdst=self.node.address),
                  self.relay_mac)
        self.send(self.ip6(src=self.gateway6, hlim=hop_limit) / ICMPv6ND_NA(tgt=self.gateway6)
                  / ICMPv6NDOptDstLLAddr(lladdr=mac), self.relay_mac)

    def ways_back(self, source, source6):
        """The MACs that each core's pongs go to, for IPv4 and for IPv6."""
        def way_back(header, port):
            self.send(header / UDP(sport=5000, dport=port) / PING, self.relay_mac)
            return self.next_frame(None, UDP).dst
        return [{way_back(header, port) for port in self.node.udp_ports}
                for header in (self.ip(src=source), self.ip6(src=source6))]


def test_every_core_answers_far_peers_through_the_gateways_own_mac(fleet):
    node = fleet.add_node(cores=2, settings={"dataplane": {
        "gateway": VirtualRouter.gateway, "address6": f"{RELAY6}/64",
        "gateway6": VirtualRouter.gateway6}})
    router, far = VirtualRouter(node), ("198.19.0.5", "2001:db8:f::5")
    router.await_question()
    assert router.ways_back(*far) == [{router.mac}] * 2

    for virtual in "00:00:5e:00:01:01", "00:00:5e:00:01:02":
        router.claim(virtual)
        wait_until(lambda: router.ways_back(*far) == [{virtual}] * 2, "the gateway's MAC")
    assert router.ways_back(router.address, router.address6) == [{router.mac}] * 2

    router.claim("00:00:5e:00:01:03", hop_limit=254)
    wait_until(lambda: node.total("bad_frame"), "a forwarded advertisement to be refused")
    assert router.ways_back(*far)[1] == {virtual}
