"""The relay as an IPv6 host, with the kernel's stack and scapy as the other hosts."""

import signal

import pytest
from scapy.layers.inet import TCP, UDP
from scapy.layers.inet6 import (
    HBHOptUnknown, ICMPv6EchoReply, ICMPv6EchoRequest, ICMPv6MLQuery, ICMPv6MLQuery2,
    ICMPv6MLReport, ICMPv6MLReport2, ICMPv6ND_NA, ICMPv6ND_NS, ICMPv6NDOptDstLLAddr, IPv6,
    IPv6ExtHdrDestOpt, IPv6ExtHdrFragment, IPv6ExtHdrHopByHop, IPv6ExtHdrRouting, RouterAlert)
from scapy.layers.l2 import ARP

from harness import network, run, wait_until
from harness.link import (KERNEL6, PING, RELAY6, RELAY_GROUP, RELAY_GROUP_MAC, Neighbour, add_ipv6,
                          is_sound, sysctl)

ALL_NODES_MAC = "33:33:00:00:00:01"
IPV6_ONLY = {"dataplane": {"address": None, "address6": f"{RELAY6}/64"}}


@pytest.fixture
def node(fleet):
    return fleet.add_node(settings=IPV6_ONLY)


def test_the_kernel_pings_and_plays_with_ipv6_alone(fleet, node):
    assert "ALLMULTI" in network.links()[node.interface]["flags"]
    add_ipv6(node.interface, f"{KERNEL6}/64")
    for size in 0, 57, 1452:
        run("ping", "-c", 1, "-w", 20, "-s", size, RELAY6)
    ann, bob = fleet.match("room", ["ann", "bob"], tick_hz=120)
    for size in 1, 2, 333, 1024:
        ann.send(bytes(size))
        bob.wait_entry("input", data=bytes(size))
    assert node.total("tx_zero_copy") > 0
    fleet.cli("ping", "--count", 1)


def test_solicitations_are_answered_and_the_address_is_defended(node):
    neighbour = Neighbour(node)
    answer = neighbour.resolve6()
    assert (answer[IPv6].src, answer[IPv6].dst, answer.hlim) == (RELAY6, neighbour.address6, 255)
    assert (answer.tgt, answer.lladdr) == (RELAY6, answer.src)
    assert (answer.R, answer.S, answer.O) == (0, 1, 1)
    assert is_sound(answer)

    add_ipv6(node.interface, f"{KERNEL6}/64")
    sysctl(f"ipv6/conf/{node.interface}/accept_dad", 1)
    run("ip", "address", "add", f"{RELAY6}/64", "dev", node.interface)
    wait_until(lambda: "dadfailed" in run("ip", "address").stdout, "the kernel to give way")


def test_the_group_and_address_are_announced_at_the_start_and_when_the_link_returns(fleet):
    node = fleet.add_node("af_packet", settings=IPV6_ONLY, start=False)
    neighbour = Neighbour(node)
    node.start()
    for _ in range(2):
        report = neighbour.next_frame(to=None)
        record = report[ICMPv6MLReport2].records[0]
        assert (record.dst, record.rtype, report.hlim) == (RELAY_GROUP, 4, 1)
        assert RouterAlert in report and report[IPv6].src.startswith("fe80:")
        announcement = neighbour.next_frame(to=None)
        assert ARP not in announcement and announcement.dst == ALL_NODES_MAC
        assert (announcement.tgt, announcement.S, announcement.O) == (RELAY6, 0, 1)

        run("ip", "link", "set", node.interface, "down")
        node.wait_status(lambda status: status["port"]["link"] == "down")
        node.dataplane.signal(signal.SIGSTOP)  # until somebody listens again
        run("ip", "link", "set", node.interface, "up")
        neighbour = Neighbour(node)
        node.dataplane.signal(signal.SIGCONT)
    node.dataplane.stop()
    assert "PROMISC" not in network.links()["port1"]["flags"]


def test_a_query_is_answered_in_its_own_version(node):
    querier = Neighbour(node)
    header = (querier.ip6(src="fe80::99", dst="ff02::1", hlim=1)
              / IPv6ExtHdrHopByHop(options=RouterAlert()))
    querier.send(header / ICMPv6MLQuery2(), ALL_NODES_MAC)
    wait_until(lambda: querier.next_frame(None, ICMPv6MLReport2).records[0].rtype == 2)
    querier.send(header / ICMPv6MLQuery(mladdr=RELAY_GROUP), ALL_NODES_MAC)
    report = querier.next_frame(RELAY_GROUP_MAC, ICMPv6MLReport)
    assert (report.mladdr, report.hlim) == (RELAY_GROUP, 1)

    add_ipv6(node.interface, f"{KERNEL6}/64")
    run("ping", "-c", 1, "-w", 20, f"{report[IPv6].src}%{node.interface}")


def test_a_snooping_bridge_learns_the_group(fleet):
    node = fleet.add_node("af_packet", settings=IPV6_ONLY, start=False)
    run("ip", "link", "add", "switch", "up", "type", "bridge", "mcast_snooping", 1)
    run("ip", "link", "set", node.interface, "master", "switch")
    node.start()
    wait_until(lambda: RELAY_GROUP in run("bridge", "mdb").stdout, "the group")


def test_extensions_are_ignored_and_junk_is_counted(node):
    neighbour = Neighbour(node)
    relay_mac = neighbour.resolve6().src
    ip, udp = neighbour.ip6, UDP(sport=5000, dport=7700) / PING
    junk = {
        "bad_frame": [ip(plen=999) / udp, ip(src="::ffff:198.18.1.99") / udp, ip(src="::") / udp,
                      ip(src="ff02::1") / udp, ip(src=RELAY6) / udp,
                      ip() / IPv6ExtHdrDestOpt(len=99) / udp,
                      ip() / IPv6ExtHdrDestOpt() / IPv6ExtHdrHopByHop() / udp,
                      neighbour.solicitation(hlim=254),
                      ip(hlim=255) / ICMPv6ND_NS(tgt=RELAY6) / (b"\x01" + bytes(7)),
                      ip(hlim=1) / ICMPv6MLQuery()],
        "bad_checksum": [ip() / UDP(sport=5000, dport=7700, chksum=0) / PING,
                         ip() / ICMPv6EchoRequest(cksum=1)],
        "not_for_us": [ip(dst="2001:db8:1::3") / udp, ip(dst="ff02::1") / udp,
                       ip(dst="ff02::1") / ICMPv6EchoRequest(),
                       ip(hlim=255) / ICMPv6ND_NS(tgt="2001:db8:2::2"),
                       neighbour.ip(dst="0.0.0.0") / udp],
        "other_protocol": [ip() / TCP(),
                           ip() / IPv6ExtHdrRouting(addresses=[KERNEL6]) / udp,
                           ip() / IPv6ExtHdrDestOpt(options=HBHOptUnknown(otype=0x7e)) / udp],
        "fragment": [ip() / IPv6ExtHdrFragment(m=1) / udp],
        "closed_port": [ip() / UDP(sport=5000, dport=7701)],
    }
    for packets in junk.values():
        for packet in packets:
            neighbour.send(packet, relay_mac)

    # One queue keeps its order, so any answer to the junk would come before these.
    neighbour.send(ip() / ICMPv6EchoRequest(data=b"odd"), relay_mac)
    assert neighbour.next_frame()[ICMPv6EchoReply].data == b"odd"
    neighbour.send(ip() / IPv6ExtHdrHopByHop() / IPv6ExtHdrRouting() / IPv6ExtHdrDestOpt() / udp,
                   relay_mac)
    pong = neighbour.next_frame()
    assert pong.load[1:9] == PING[1:9] and is_sound(pong)
    wait_until(lambda: node.total("closed_port"), "the counters")
    assert {reason: node.total(reason) for reason in junk} == {
        reason: len(packets) for reason, packets in junk.items()}


def test_an_address_conflict_is_named(node):
    other = Neighbour(node)
    other.send(other.ip6(src=RELAY6, dst="ff02::1", hlim=255) / ICMPv6ND_NA(tgt=RELAY6)
               / ICMPv6NDOptDstLLAddr(lladdr=other.mac), ALL_NODES_MAC)
    wait_until(lambda: f"address6 is also claimed by the host at {other.mac}"
               in node.dataplane.log())
