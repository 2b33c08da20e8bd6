"""Runs a build of library/game.c in a match, beside a Player who checks on it."""

import re
import secrets

from .processes import ROOT, Daemon, wait_until

SOURCE = ROOT / "tests/e2e/library/game.c"


class Game(Daemon):
    """`command` comes before the ticket, and `arguments` after it."""

    def __init__(self, fleet, *command, arguments=(), **room):
        self.fleet, self.room = fleet, secrets.token_hex(4)
        tickets = fleet.create(self.room, ["game", "peer"], **room)
        self.peer = fleet.player(tickets["peer"])
        super().__init__([*command, tickets["game"], *arguments],
                         fleet.folder / f"game-{self.room}.log")
        fleet.callback(self.abandon)
        self.start()

    def frames(self):
        """The inputs that it had seen, by frame."""
        self.assert_alive()
        return {int(frame): int(inputs)
                for frame, inputs in re.findall(r"^frame (\d+) (\d+)\n", self.log(), re.M)}

    def assert_plays(self):
        """New inputs of the game reach the peer, and the game sees what the peer saw."""
        before = len(self.peer.entries("input"))
        wait_until(lambda: self.assert_alive() or len(self.peer.entries("input")) >= before + 5,
                   "the game's inputs")
        last = self.peer.last_frame
        wait_until(lambda: last in self.frames(), f"frame {last} in the game")
        assert self.frames()[last] == sum(entry.in_frame <= last
                                          for entry in self.peer.entries("input"))

    def finish(self):
        self.fleet.ask("close", room=self.room)
        assert self.wait() == 0
        assert self.log().endswith("closed closed\n")


def library_sources():
    """Those of libtickrelay, with replays."""
    return [*ROOT.glob("client/c/*/*.c"),
            *(path for path in ROOT.glob("protocol/*.c") if path.name != "address_text.c")]
