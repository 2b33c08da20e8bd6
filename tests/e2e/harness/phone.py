"""A device on an IPv6-only network."""

import os
from pathlib import Path

from .processes import run, wait_until

# tayga refuses private and test addresses under the well-known prefix, but not this range.
RELAY = "100.64.0.2"


class Phone:
    """A network namespace that has only IPv6, behind tayga in the test's own."""

    def __init__(self, fleet, prefix):
        holder = fleet.daemon("phone", "unshare", "--net", "sleep", "300")
        fleet.callback(holder.abandon)
        holder.start()
        namespace = f"/proc/{holder.process.pid}/ns/net"
        wait_until(lambda: os.readlink(namespace) != os.readlink("/proc/thread-self/ns/net"))
        self.enter = ["nsenter", f"--net={namespace}"]
        for setting, value in [("ipv6/conf/default/disable_ipv6", 0), ("ipv4/ip_forward", 1),
                               ("ipv6/conf/default/accept_dad", 0),
                               ("ipv6/conf/all/forwarding", 1)]:
            Path("/proc/sys/net", setting).write_text(str(value))
        self.outside(f"link add cell type veth peer name radio netns {holder.process.pid}",
                     "address add fd00:1::1/64 dev cell", "address add 198.18.9.1/24 dev cell",
                     "link set cell up")
        self.inside("address add fd00:1::2/64 dev radio nodad", "link set radio up",
                    "route add default via fd00:1::1")
        self._start_tayga(fleet, prefix)

    def _start_tayga(self, fleet, prefix):
        config = fleet.folder / "tayga.conf"
        config.write_text(f"tun-device nat64\nprefix {prefix}\nipv4-addr 100.65.0.1\n"
                          "ipv6-addr fd00:2::1\nmap 100.65.0.2 fd00:1::2\n")
        run("tayga", "--config", config, "--mktun")
        self.outside("link set nat64 up", "route add 100.65.0.0/24 dev nat64",
                     f"route add {prefix} dev nat64")
        tayga = fleet.daemon("tayga", "tayga", "--config", config, "--nodetach")
        fleet.callback(tayga.abandon)
        tayga.start()

    def outside(self, *commands):
        run("ip", "-batch", "-", input="\n".join(commands))

    def inside(self, *commands):
        run(*self.enter, "ip", "-batch", "-", input="\n".join(commands))
