"""The relay as a host on its link, with the kernel's stack and scapy as the other hosts."""

import select
import socket

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_NOP
from scapy.layers.l2 import ARP, Ether

from harness import network, run, wait_until

ETH_P_ALL = 3
EVERYONE = "ff:ff:ff:ff:ff:ff"


class Neighbour:
    """A host on the node's link that is not the kernel."""

    mac, address = "02:00:00:00:01:99", "198.18.1.99"

    def __init__(self, node):
        self.node = node
        self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(ETH_P_ALL))
        self.socket.bind((node.interface, ETH_P_ALL))
        node.fleet.callback(self.socket.close)

    def send(self, packet, to):
        self.socket.send(bytes(Ether(src=self.mac, dst=to) / packet))

    def next_frame(self, to=mac):
        def arrived():
            while select.select([self.socket], [], [], 0)[0]:
                frame = Ether(self.socket.recv(2048))
                if frame.dst == to:
                    return frame
        return wait_until(arrived, f"a frame to {to}")

    def resolve(self):
        self.send(ARP(hwsrc=self.mac, psrc=self.address, pdst=self.node.address), EVERYONE)
        return self.next_frame()

    def ip(self, **fields):
        return IP(**{"src": self.address, "dst": self.node.address, **fields})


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
        "bad_frame": [ip(len=999) / udp, ip(options=[IPOption_NOP()] * 4) / udp],
        "bad_checksum": [ip(chksum=1) / udp, ip() / ICMP(chksum=1)],
        "not_for_us": [ip(dst="198.18.1.3") / udp,
                       ARP(hwsrc=neighbour.mac, psrc=neighbour.address, pdst="198.18.1.3")],
        "other_protocol": [ip() / TCP(), ip() / ICMP(type="echo-reply")],
        "fragment": [ip(flags="MF") / udp],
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
