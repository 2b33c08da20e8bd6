"""An LACP bond of two ports. Scapy is the switch, since a kernel may have no bonding."""

import threading
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest
from scapy.contrib.lacp import LACP, SlowProtocol
from scapy.layers.inet import UDP
from scapy.layers.l2 import ARP

from harness import network, run, wait_until
from harness.link import EVERYONE, PING, RELAY6, Neighbour, is_sound

SLOW_PROTOCOLS = "01:80:c2:00:00:02"
ACTIVE, FAST, AGGREGATES, IN_SYNC, COLLECTING, DISTRIBUTING = (1 << bit for bit in range(6))
PARTNER_FIELDS = ["system_priority", "system", "key", "port_priority", "port_number", "state"]


class Switch:
    """Agrees to whatever the relay proposes on each port, and keeps all other frames."""

    def __init__(self, node, interfaces):
        self.ports = [Neighbour(node, interface=name) for name in interfaces]
        self.frames = []  # (port, frame)
        self._stop = threading.Event()
        thread = threading.Thread(target=self._run)
        thread.start()
        node.fleet.callback(thread.join)
        node.fleet.callback(self._stop.set)

    def _run(self):
        while not self._stop.wait(0.01):
            for number, port in enumerate(self.ports):
                with suppress(OSError):  # an unplugged port
                    for frame in port.arrivals():
                        if LACP in frame:
                            self._agree(number, frame)
                        else:
                            self.frames.append((number, frame))

    def _agree(self, number, proposal):
        partner = {f"partner_{field}": getattr(proposal, f"actor_{field}")
                   for field in PARTNER_FIELDS}
        state = ACTIVE | FAST | AGGREGATES | IN_SYNC | COLLECTING | DISTRIBUTING
        self.ports[number].send(SlowProtocol() / LACP(
            actor_system=Neighbour.mac, actor_key=1, actor_port_number=number + 1,
            actor_state=state, **partner), SLOW_PROTOCOLS)

    def ports_that_answer(self, relay_mac, entry, rounds=1):
        """Pings from many UDP ports, in both families. Every one of a round must be answered."""
        def pongs():
            return [(number, frame) for number, frame in self.frames
                    if UDP in frame and frame[UDP].dport in sources]

        port = self.ports[entry]
        for left in reversed(range(rounds)):
            self.frames.clear()
            sources = range(5000 + 8 * left, 5008 + 8 * left)
            for source in sources:
                for header in port.ip(), port.ip6():
                    port.send(header / UDP(sport=source, dport=7700) / PING, relay_mac)
            with suppress(AssertionError) if left else nullcontext():
                wait_until(lambda: len(pongs()) == 16, "the pongs", 2 if left else 20)
                break
        assert all(is_sound(frame) for _, frame in pongs())
        return {number for number, _ in pongs()}


def start_bond(fleet, members):
    node = fleet.add_node(start=False, settings={"dataplane": {
        "device": f"bond:{members}", "address6": f"{RELAY6}/64"}})
    node.dataplane.start()
    wait_until(lambda: node.dataplane.assert_alive() or "ready" in node.dataplane.log())
    assert "the link is up" not in node.dataplane.log()
    switch = Switch(node, ["left", "right"])
    wait_until(lambda: node.dataplane.log().count("has joined the bond") == 2, "both members")
    announcement = wait_until(lambda: [frame for _, frame in switch.frames if ARP in frame])[0]
    assert announcement.dst == EVERYONE
    return node, switch, announcement.hwsrc


def test_a_bond_uses_both_members_and_outlives_one(fleet):
    node, switch, relay_mac = start_bond(fleet, "tap:left,tap:right")
    for entry in 0, 1:
        assert switch.ports_that_answer(relay_mac, entry) == {0, 1}

    run("ip", "link", "set", "left", "down")
    wait_until(lambda: "left has left the bond" in node.dataplane.log())
    # The log follows the link, and DPDK's bond may notice a moment later.
    assert switch.ports_that_answer(relay_mac, 1, rounds=2) == {1}
    assert "the link is down" not in node.dataplane.log()

    run("ip", "link", "set", "left", "up")
    wait_until(lambda: node.dataplane.log().count("left has joined the bond") == 2)
    assert switch.ports_that_answer(relay_mac, 0) == {0, 1}
    node.dataplane.stop()
    assert "mbufs accounted for" in node.dataplane.log()


@pytest.mark.skipif(not network.STARTED_AS_ROOT, reason="af_packet locks memory: run as root")
@pytest.mark.parametrize("kind", ["af_packet", "af_xdp"])
def test_borrowed_interfaces_can_be_members(fleet, kind):
    if kind == "af_xdp" and Path("/proc/self/uid_map").read_text().split()[2] == "1":
        pytest.skip("af_xdp loads a BPF program, which only the machine's root may do")
    for name in "left", "right":
        network.add_veth(name, f"{name}-port")
        run("ip", "link", "set", name, "up")
    _, switch, relay_mac = start_bond(fleet, f"{kind}:left-port,{kind}:right-port")
    assert switch.ports_that_answer(relay_mac, 1) == {0, 1}
