"""Other hosts on a node's link: scapy as a neighbour, and the kernel behind a router."""

import ctypes
import os
import select
import socket
from contextlib import contextmanager
from pathlib import Path

import pytest
from scapy.layers.inet import IP
from scapy.layers.inet6 import ICMPv6ND_NA, ICMPv6ND_NS, ICMPv6NDOptSrcLLAddr, IPv6
from scapy.layers.l2 import ARP, Dot1Q, Ether

from . import network
from .processes import run, wait_until

EVERYONE = "ff:ff:ff:ff:ff:ff"
RELAY6, KERNEL6 = "2001:db8:1::2", "2001:db8:1::1"
RELAY_GROUP, RELAY_GROUP_MAC = "ff02::1:ff00:2", "33:33:ff:00:00:02"
PING = b"\x09token123".ljust(32, b"\0")  # the protocol's own, which needs no ticket


def is_sound(frame):
    """Whether scapy comes to the same lengths and checksums."""
    rebuilt = frame.copy()
    for layer in rebuilt.iterpayloads():
        for field in {"len", "plen", "chksum", "cksum"} & set(layer.fields):
            delattr(layer, field)
    return bytes(rebuilt) == bytes(frame)


def sysctl(name, value):
    Path("/proc/sys/net", name).write_text(str(value))


def add_ipv6(interface, address):
    if not Path("/proc/sys/net/ipv6").exists():
        pytest.skip("this kernel has no IPv6")
    sysctl(f"ipv6/conf/{interface}/accept_dad", 0)
    sysctl(f"ipv6/conf/{interface}/disable_ipv6", 0)
    run("ip", "address", "add", address, "dev", interface)


class Neighbour:
    """A host on the node's link that is not the kernel."""

    mac, address, address6 = "02:00:00:00:01:99", "198.18.1.99", "2001:db8:1::99"

    def __init__(self, node, vlan=None, interface=None):
        self.node, self.vlan = node, vlan
        self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
        self.socket.bind((interface or node.interface, network.ETH_P_ALL))
        self.socket.setsockopt(263, 8, True)  # SOL_PACKET, PACKET_AUXDATA
        node.fleet.callback(self.socket.close)

    def send(self, packet, to, source=mac):
        link = Ether(src=source, dst=to)
        self.socket.send(bytes((link / Dot1Q(vlan=self.vlan) if self.vlan else link) / packet))

    def arrivals(self):
        """The frames that wait, each with the VLAN tag that the kernel took out put back."""
        while select.select([self.socket], [], [], 0)[0]:
            data, [(_, _, notes)], _, (_, _, direction, *_) = self.socket.recvmsg(2048, 64)
            if notes[0] & 0x10:  # TP_STATUS_VLAN_VALID
                data = data[:12] + b"\x81\x00" + notes[16:18][::-1] + data[12:]
            if direction != socket.PACKET_OUTGOING:
                yield Ether(data)

    def next_frame(self, to=mac, having=Ether):
        def arrived():
            return next((frame for frame in self.arrivals()
                         if to in (None, frame.dst) and having in frame), None)
        return wait_until(arrived, f"{having.__name__} to {to}")

    def resolve(self):
        self.send(ARP(hwsrc=self.mac, psrc=self.address, pdst=self.node.address), EVERYONE)
        return self.next_frame()

    def solicitation(self, **fields):
        return (self.ip6(**{"dst": RELAY_GROUP, "hlim": 255, **fields}) / ICMPv6ND_NS(tgt=RELAY6)
                / ICMPv6NDOptSrcLLAddr(lladdr=self.mac))

    def resolve6(self):
        self.send(self.solicitation(), RELAY_GROUP_MAC)
        return self.next_frame(having=ICMPv6ND_NA)

    def ip(self, **fields):
        return IP(**{"src": self.address, "dst": self.node.address, **fields})

    def ip6(self, **fields):
        return IPv6(**{"src": self.address6, "dst": RELAY6, **fields})


def _enter(namespace):
    assert ctypes.CDLL(None).setns(namespace, network.CLONE_NEWNET) == 0


class FarHost:
    """
    A namespace with one address, 198.19.N.2 or 2001:db8:f:N::2, whose router is the test's kernel.
    Sockets that are opened inside() stay there.
    """

    def __init__(self, fleet, number, ipv6=False):
        self._home = self._open_namespace(fleet)
        network.enter_new_namespace()
        self._own = self._open_namespace(fleet)
        _enter(self._home)

        prefix, bits = (f"2001:db8:f:{number}::", 64) if ipv6 else (f"198.19.{number}.", 24)
        self.address = f"{prefix}2"
        run("ip", "link", "add", f"far{number}", "up", "type", "veth", "peer", "name", "uplink",
            "netns", f"/proc/{os.getpid()}/fd/{self._own}")
        self._configure(f"far{number}", f"{prefix}1/{bits}")
        sysctl("ipv6/conf/all/forwarding" if ipv6 else "ipv4/ip_forward", 1)
        with self.inside():
            self._configure("uplink", f"{self.address}/{bits}")
            run("ip", "route", "add", "default", "via", f"{prefix}1")

    @staticmethod
    def _open_namespace(fleet):
        descriptor = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        fleet.callback(os.close, descriptor)
        return descriptor

    @staticmethod
    def _configure(interface, address):
        run("ip", "link", "set", interface, "up")
        run("ethtool", "--offload", interface, "tx", "off")
        if ":" in address:
            add_ipv6(interface, address)
        else:
            run("ip", "address", "add", address, "dev", interface)

    @contextmanager
    def inside(self):
        _enter(self._own)
        try:
            yield
        finally:
            _enter(self._home)
