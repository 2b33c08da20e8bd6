"""The test's network namespace, and the links and faults in it."""

import ctypes
import json
import os
import socket
from contextlib import contextmanager, suppress
from pathlib import Path

from .processes import run

CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
ETH_P_ALL = 3
# A parallel worker may already be the root of the namespace that gain_privileges() made.
STARTED_AS_ROOT = os.geteuid() == 0 and Path("/proc/self/uid_map").read_text().split()[2] != "1"


def _unshare(flags):
    if ctypes.CDLL(None, use_errno=True).unshare(flags) != 0:
        cause = os.strerror(ctypes.get_errno())
        raise OSError(f"cannot make a namespace ({cause}): run as root, or allow user namespaces")


def gain_privileges():
    """Makes an ordinary user the root of a user namespace. Call it before any thread starts."""
    user, group = os.geteuid(), os.getegid()
    if user != 0:
        _unshare(CLONE_NEWUSER)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {user} 1")
        Path("/proc/self/gid_map").write_text(f"0 {group} 1")


def enter_new_namespace():
    """Moves this thread, and all that it starts from now on. The old namespace just goes away."""
    _unshare(CLONE_NEWNET)
    run("ip", "link", "set", "lo", "up")
    # Without this the kernel chatters on each new link, and exact packet counts are off.
    ipv6 = Path("/proc/sys/net/ipv6/conf/default/disable_ipv6")
    if ipv6.exists():
        ipv6.write_text("1")


def links():
    """By name: what `ip link` knows, counters included."""
    listed = json.loads(run("ip", "-json", "-statistics", "link").stdout)
    return {link["ifname"]: link for link in listed}


def add_veth(kernel_side, relay_side):
    run("ip", "link", "add", kernel_side, "type", "veth", "peer", "name", relay_side)
    # A veth leaves checksums unfinished, which no wire does.
    run("ethtool", "--offload", kernel_side, "tx", "off")
    # The kernel must not answer, on the relay's side, for addresses that it has elsewhere.
    run("ip", "link", "set", relay_side, "arp", "off", "up")


def configure(interface, mac, address):
    run("ip", "link", "set", interface, "address", mac, "up")
    run("ip", "address", "replace", address, "dev", interface)


@contextmanager
def capture(interface):
    """Gives a list that, after the block, holds the packets that crossed, either way."""
    packets = []
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as sniffer:
        sniffer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        sniffer.bind((interface, ETH_P_ALL))
        yield packets
        with suppress(BlockingIOError):
            while True:
                packets.append(sniffer.recv(65536, socket.MSG_DONTWAIT))


class Loss:
    """Has nftables drop a share of the UDP datagrams to and from some ports, until end()."""

    def __init__(self, ports, up_percent, down_percent):
        def chain(hook, field, percent):
            chance = f"numgen random mod 100 < {percent}" if percent < 100 else ""
            match = f"udp {field} {{ {', '.join(map(str, ports))} }}"
            return (f"chain {hook} {{ type filter hook {hook} priority 0; "
                    f"{match} counter; {match} {chance} counter drop; }}\n")

        chains = chain("output", "dport", up_percent) + chain("input", "sport", down_percent)
        run("nft", "--file", "-", input=f"table inet loss {{\n{chains}}}\n")

    def measured(self):
        """The shares that were really dropped: (up, down)."""
        listed = json.loads(run("nft", "--json", "list", "table", "inet", "loss").stdout)
        up, up_dropped, down, down_dropped = [
            part["counter"]["packets"] for item in listed["nftables"] if "rule" in item
            for part in item["rule"]["expr"] if "counter" in part]
        return up_dropped / max(up, 1), down_dropped / max(down, 1)

    def end(self):
        run("nft", "delete", "table", "inet", "loss")
