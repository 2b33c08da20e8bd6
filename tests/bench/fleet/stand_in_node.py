"""A node with the real control, whose dataplane is the stand-in. See stand_in/orders.h."""

import json
import socket

from harness import program, wait_until
from harness.node import Node

US_PER_S = 1_000_000
FOREVER_S = 86400
ANSWER_TIMEOUT_S = 120
SEATS_PER_ROOM = 14
# About 30 MB of log. Control gets no more until it has written that.
BATCH_ROOM_SECONDS = 10_000
# Well within the silence after which a seat is away.
SLOW_TICK_S = 2


class StandInNode(Node):
    def __init__(self, fleet, rooms, history_kb_per_room):
        space = rooms + rooms // 4 + 16
        super().__init__(fleet, len(fleet.nodes) + 1, "socket", 1, {
            "dataplane": {"idle_sleep": "no", "max_rooms": space,
                          "max_players": space * SEATS_PER_ROOM,
                          "history_mb": space * history_kb_per_room // 1024},
            "replays": {"max_mb": 0}})
        # So that a request can ask for this node.
        self.configure({"node": {"labels": self.name}})
        self.dataplane.command[0] = program("stand-in-dataplane")
        fleet.nodes.append(self)
        fleet.callback(self.kill)

    def kill(self):
        self.control.abandon()
        self.dataplane.abandon()

    def order(self, *words):
        self.dataplane.assert_alive()
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.settimeout(ANSWER_TIMEOUT_S)
            link.bind("")
            link.sendto(" ".join(map(str, words)).encode(), str(self.run_dir / "orders.sock"))
            answer = json.loads(link.recv(4096))
        assert answer, f"the stand-in of {self.name} refused `{words[0]}`"
        return answer

    def play(self, slowly=False):
        """In real time, from now on. Slow matches cost the dataplane little, and hardly grow."""
        self.order("slow_ticks", SLOW_TICK_S * US_PER_S if slowly else 0)
        self.order("play", FOREVER_S * US_PER_S)

    def slow_clock(self, times):
        self.order("slow_clock", times)

    def age(self, seconds, fast_forward=False):
        """Plays for so many virtual seconds, with control keeping up, and stops the clock."""
        def caught_up():
            progress = self.order("progress")
            return (not progress["left_us"] and not progress["backlog_bytes"] and
                    not self.status()["replays"]["queued_bytes"])

        left_us = round(seconds * US_PER_S)
        batch_us = BATCH_ROOM_SECONDS * US_PER_S // self.status()["rooms"]
        while left_us:
            step_us = min(left_us, batch_us)
            self.order("fast_forward" if fast_forward else "play", step_us)
            wait_until(caught_up, "control to write the replays", ANSWER_TIMEOUT_S)
            left_us -= step_us
