"""Homes behind nftables NATs, each in namespaces of its own, and the delays between them."""

import heapq
import itertools
import os
import select
import socket
import threading
import time
from collections import Counter

from .delay import open_tun
from .link import FarHost, add_ipv6
from .processes import run

RELAY_MS, NEIGHBOUR_MS = 50, 5

# An ordinary NAT keeps one port for all destinations, and a symmetric one picks a port for each.
ROUTER = """
table {family} router {{
    chain translate {{ type nat hook postrouting priority 100; oifname wan masquerade {flags}; }}
    chain refuse {{ type filter hook input priority 0; iifname wan drop; }}
}}
"""


class Internet:
    """Carries packets between the relay, in the test's namespace, and the homes."""

    def __init__(self, fleet, ipv6=False):
        self.fleet, self.ipv6 = fleet, ipv6
        self.cut = set()  # of frozensets of two addresses
        self.carried = Counter()  # by source and destination
        self._devices, self._is_open = {}, True
        self.relay = self._connect()
        thread = threading.Thread(target=self._run)
        thread.start()
        fleet.callback(thread.join)
        fleet.callback(setattr, self, "_is_open", False)

    def add_node(self):
        return self.fleet.add_node("socket", settings={"dataplane": (
            {"address": None, "address6": self.relay} if self.ipv6 else {"address": self.relay})})

    def add_home(self, symmetric=False):
        """Gives a host, whose `public` address is its router's."""
        router = FarHost(self.fleet, 2 * len(self._devices), self.ipv6)
        with router.inside():
            public = self._connect()
            run("nft", "--file", "-", input=ROUTER.format(
                family="ip6" if self.ipv6 else "ip", flags="fully-random" if symmetric else ""))
            host = FarHost(self.fleet, 2 * len(self._devices) + 1, self.ipv6)
        host.public = public
        return host

    def _connect(self):
        number = len(self._devices) + 1
        address = f"2001:db8:e::{number}" if self.ipv6 else f"203.0.113.{number}"
        self._devices = {**self._devices, address: open_tun("wan")}
        run("ip", "link", "set", "wan", "up")
        if self.ipv6:
            add_ipv6("wan", f"{address}/64")
        else:
            run("ip", "address", "add", f"{address}/24", "dev", "wan")
        return address

    def _ends(self, packet):
        is_ipv6 = packet[0] >> 4 == 6
        family, at, size = (socket.AF_INET6, 8, 16) if is_ipv6 else (socket.AF_INET, 12, 4)
        return tuple(socket.inet_ntop(family, packet[i:i + size]) for i in (at, at + size))

    def _run(self):
        waiting, order = [], itertools.count()
        while self._is_open:
            timeout = min(0.05, max(0, waiting[0][0] - time.monotonic())) if waiting else 0.05
            for device in select.select(self._devices.values(), [], [], timeout)[0]:
                packet = os.read(device.fileno(), 2048)
                ends = self._ends(packet)
                self.carried[ends] += 1
                if ends[1] in self._devices and frozenset(ends) not in self.cut:
                    delay_ms = RELAY_MS if self.relay in ends else NEIGHBOUR_MS
                    due = time.monotonic() + delay_ms / 1000
                    heapq.heappush(waiting, (due, next(order), ends[1], packet))
            while waiting and waiting[0][0] <= time.monotonic():
                _, _, address, packet = heapq.heappop(waiting)
                os.write(self._devices[address].fileno(), packet)
        for device in self._devices.values():
            device.close()
