"""The relay as a host on its link, with the kernel's stack and scapy as the other hosts."""

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_LSRR, IPOption_NOP, IPOption_RR
from scapy.layers.inet6 import ICMPv6EchoReply, ICMPv6EchoRequest
from scapy.layers.l2 import ARP, Dot1Q
from scapy.packet import Padding

from harness import network, run, wait_until
from harness.link import EVERYONE, PING, RELAY6, Neighbour, is_sound


def test_arp_is_answered_with_a_mac_that_is_not_the_kernels(fleet):
    node = fleet.add_node(start=False)
    node.dataplane.start()
    wait_until(lambda: "ready" in node.dataplane.log())
    neighbour = Neighbour(node)
    reply = neighbour.resolve()
    assert (reply.op, reply.psrc, reply.pdst) == (2, node.address, neighbour.address)
    assert reply.hwsrc == reply.src != network.links()[node.interface]["address"]


@pytest.mark.parametrize("size", [0, 57, 1472])
def test_the_kernel_can_ping(node, size):
    run("ping", "-c", 2, "-i", 0.01, "-w", 20, "-s", size, node.address)


def test_the_address_is_announced_at_the_start_and_when_the_link_returns(fleet):
    node = fleet.add_node("af_packet", start=False)
    neighbour = Neighbour(node)
    node.start()
    announcement = neighbour.next_frame(to=EVERYONE)
    assert announcement.psrc == announcement.pdst == node.address

    run("ip", "link", "set", node.interface, "down")
    node.wait_status(lambda status: status["port"]["link"] == "down")
    run("ip", "link", "set", node.interface, "up")
    assert Neighbour(node).next_frame(to=EVERYONE).psrc == node.address
    run("ping", "-c", 1, "-w", 20, node.address)


def test_junk_is_dropped_in_silence_and_counted(node):
    neighbour = Neighbour(node)
    relay_mac = neighbour.resolve().hwsrc
    ip, udp = neighbour.ip, UDP(sport=5000, dport=node.udp_ports[0])
    junk = {
        "bad_frame": [ip(len=999) / udp, ip(options=b"\x07\x09\x00\x00") / udp],
        "bad_checksum": [ip(chksum=1) / udp, ip() / ICMP(chksum=1)],
        "not_for_us": [ip(dst="198.18.1.3") / udp,
                       ARP(hwsrc=neighbour.mac, psrc=neighbour.address, pdst="198.18.1.3")],
        "other_protocol": [ip() / TCP(), ip() / ICMP(type="echo-reply"),
                           ip(options=IPOption_LSRR(routers=[node.address])) / udp],
        "fragment": [ip(flags="MF") / udp, ip(frag=1) / udp],
        "closed_port": [ip() / UDP(sport=5000, dport=node.udp_ports[0] + 1)],
        "malformed": [ip() / udp, ip() / udp / bytes(1400)],
    }
    for packets in junk.values():
        for packet in packets:
            neighbour.send(packet, relay_mac)

    # One queue keeps its order, so any answer to the junk would come before this one.
    neighbour.send(ip() / ICMP(id=7) / b"odd", relay_mac)
    answer = neighbour.next_frame()
    assert (answer[ICMP].type, answer[ICMP].id, answer.load) == (0, 7, b"odd")
    wait_until(lambda: node.total("malformed") == 2, "the counters")
    assert {reason: node.total(reason) for reason in junk} == {
        reason: len(packets) for reason, packets in junk.items()}


def test_options_and_padding_are_ignored(node):
    neighbour = Neighbour(node)
    relay_mac = neighbour.resolve().hwsrc
    options = [IPOption_NOP(), IPOption_RR(routers=["0.0.0.0"])]
    neighbour.send(neighbour.ip(options=options) / UDP(sport=5000, dport=7700) / PING, relay_mac)
    assert neighbour.next_frame(having=UDP).load[1:9] == PING[1:9]
    neighbour.send(neighbour.ip(options=options) / ICMP() / b"x" / Padding(bytes(30)), relay_mac)
    answer = neighbour.next_frame(having=ICMP)
    assert (answer[IP].len, answer.load) == (29, b"x") and is_sound(answer)


@pytest.mark.parametrize("device", ["tap", "af_packet"])
def test_every_frame_has_the_vlan_and_the_code_point(fleet, device):
    node = fleet.add_node(device, settings={"dataplane": {
        "vlan": 42, "dscp": 46, "address6": f"{RELAY6}/64"}})
    neighbour = Neighbour(node, vlan=42)
    answers = [neighbour.resolve(), neighbour.resolve6()]
    relay_mac, udp = answers[0].src, UDP(sport=5000, dport=7700) / PING
    for stranger in Neighbour(node), Neighbour(node, vlan=43):
        stranger.send(stranger.ip() / ICMP(), relay_mac)
    for packet, layer in [(neighbour.ip() / udp, UDP), (neighbour.ip6() / udp, UDP),
                          (neighbour.ip() / ICMP() / bytes(1472), ICMP),
                          (neighbour.ip6() / ICMPv6EchoRequest(), ICMPv6EchoReply)]:
        neighbour.send(packet, relay_mac)
        answer = neighbour.next_frame()
        assert layer in answer and is_sound(answer)
        assert (answer.tos if IP in answer else answer.tc) == 46 << 2
        answers.append(answer)
    assert [answer[Dot1Q].vlan for answer in answers] == [42] * 6
    wait_until(lambda: node.total("not_for_us") == 2, "other VLANs' packets to be counted")


def test_sockets_mark_their_datagrams_too(fleet):
    node = fleet.add_node("socket", settings={"dataplane": {"dscp": 46}})
    observer = Neighbour(node)
    fleet.cli("ping", "--count", 1)
    assert [frame.tos for frame in observer.arrivals()
            if UDP in frame and frame.sport == 7700] == [46 << 2]


def test_an_address_conflict_is_named(node):
    other = Neighbour(node)
    other.send(ARP(hwsrc=other.mac, psrc=node.address, pdst=node.address), EVERYONE)
    wait_until(lambda: f"address is also claimed by the host at {other.mac}"
               in node.dataplane.log())
