"""Loss, kills, drains and cuts of UDP: one at a time, as a fleet is meant to survive them."""

import signal
import time
from functools import partial

from harness.gateway import udp_blocked

from .waiting import TIMEOUT_S, eventually, retry_request, open_rooms

LOSS_PERCENTS = 0, 2, 10
# A checkpoint is sent again about every five ticks, until it is acknowledged.
PACKETS_FOR_A_CHECKPOINT = 25


class Faults:
    """
    Of the four nodes, the first is only drained, the second also loses its control, the third its
    dataplane, and the fourth both. So each program is watched throughout, with a partner that lives
    and with one that dies. The last gateway is killed too.
    """

    def __init__(self, fleet, journal, gateways, opening):
        self.fleet, self.journal, self.opening = fleet, journal, opening
        self.gateways = gateways
        self.dice = journal.dice("faults")
        first, second, third, fourth = fleet.nodes
        self.survivors = [first.dataplane, first.control, second.dataplane, third.control,
                          gateways[0].daemon]
        self.repertoire = [
            ("drain", first, self._drain),
            ("drain", second, self._drain),
            ("kill -9 of control", second, self._kill_control),
            ("kill -9 of the dataplane", third, partial(self._crash, with_control=False)),
            ("kill -9 of both", fourth, partial(self._crash, with_control=True)),
            ("drain and restart", fourth, self._restart),
            ("drain without UDP", first, partial(self._without_udp, self._drain)),
            ("kill -9 of the gateway without UDP", fourth,
             partial(self._without_udp, self._kill_gateway)),
        ]

    def inflict_until(self, end):
        while True:
            for name, node, inflict in self.dice.sample(self.repertoire, len(self.repertoire)):
                if time.monotonic() >= end:
                    return
                percent = self.dice.choice(LOSS_PERCENTS)
                loss = self.fleet.nodes[0].lose(percent, percent)
                time.sleep(self.dice.uniform(4, 10))
                self.journal.note(f"{node.name}: {name}, at {percent}% loss")
                inflict(node)
                for each in self.fleet.nodes:
                    each.wait_ready()
                loss.end()
                self.journal.count("Faults", name)

    def _stay_down(self):
        time.sleep(self.dice.uniform(0, 6))

    def _empty(self, node):
        eventually(lambda: not retry_request(self.fleet, "drain", node=node.name)["rooms"],
                   "the drain")

    def _drain(self, node):
        self._empty(node)
        retry_request(self.fleet, "undrain", node=node.name)

    def _restart(self, node):
        self._empty(node)
        node.dataplane.stop()
        node.control.stop()
        node.start()

    def _kill_control(self, node):
        node.control.kill()
        self._stay_down()
        node.control.start()

    def _kill_gateway(self, node):
        gateway = self.gateways[self.fleet.nodes.index(node)]
        gateway.daemon.kill()
        self._stay_down()
        gateway.start()

    def _without_udp(self, inflict, node):
        """All clients change to TCP or WebSockets, and back."""
        with udp_blocked(self.fleet, self.gateways):
            time.sleep(self.dice.uniform(4, 8))
            self.journal.count("Gateways", "connections while UDP was cut",
                               sum(gateway.status()["connections"] for gateway in self.gateways))
            inflict(node)

    def _crash(self, node, with_control):
        with self.opening:
            self._await_checkpoints(node)
            if with_control:
                node.control.signal(signal.SIGKILL)
            node.dataplane.kill()
        self.journal.note(f"{node.name} is down")
        self._stay_down()
        if with_control:
            node.control.wait()
            node.control.start()
        node.start_dataplane()

    def _await_checkpoints(self, node):
        """Goes by packets rather than time, since a starved player gets no checkpoint either."""
        marks = {}

        def is_covered(name):
            room = retry_request(self.fleet, "get", room=name) or {"seats": []}
            seats = [seat for seat in room["seats"] if seat["state"] == "connected"]
            if not seats:
                return True
            packets = min(seat["quality"]["packets_up"] for seat in seats[:2])
            mark = marks.setdefault((name, room["epoch"], room["standby"]), packets)
            return room["standby"] and packets >= mark + PACKETS_FOR_A_CHECKPOINT

        eventually(lambda: all([is_covered(name) for name, room in open_rooms(self.fleet).items()
                                if room["node"] == node.name]),
                   "every room's players to hold a checkpoint", 2 * TIMEOUT_S)
