"""One match in a state room, which `tickrelay bots` plays and judges, messages included."""

import json
from contextlib import ExitStack

from .waiting import TIMEOUT_S, eventually, retry_request, open_rooms

FIGURES = ("inputs_sent", "inputs_lost", "mismatched_rooms", "entities_compared", "views_emptied",
           "messages_sent", "messages_received", "messages_lost", "messages_excused",
           "messages_misplaced")
BOTS = 4


class StateMatch(ExitStack):
    def __init__(self, fleet, journal, dice, room, settings):
        super().__init__()
        self.fleet, self.journal = fleet, journal
        self.room = room  # until the bots have named it
        self.seconds = dice.randint(15, 45)
        self.settings = json.dumps(settings)

    def open(self):
        eventually(self._try_to_open, "the bots to get a room")
        eventually(lambda: self._bots_ended() or self._all_have_joined(), "the bots to join")

    def _try_to_open(self):
        """The command does not ask again if a fault, or a crowded machine, fails its request."""
        known = set(open_rooms(self.fleet))
        self.bots = self.fleet.start_bots(mode="state", players=BOTS, tick_hz=10,
                                          seconds=self.seconds, settings=self.settings)

        def new_rooms():
            return [room for room in open_rooms(self.fleet).keys() - known
                    if room.startswith("bots-")]

        eventually(lambda: self._bots_ended() or new_rooms(), "the bots' room")
        if self._bots_ended():
            assert "cannot create room" in self.bots.log(), self.bots.log()
            self.journal.count("State rooms", "requests made again")
            return False
        self.room = new_rooms()[0]
        return True

    def _bots_ended(self):
        return self.bots.process.poll() is not None

    def _all_have_joined(self):
        room = retry_request(self.fleet, "get", room=self.room)
        return not room or room["players"] == BOTS

    def play(self):
        verdict = self.bots.verdict(timeout=self.seconds + 2 * TIMEOUT_S)
        for figure in FIGURES:
            self.journal.count("State rooms", figure.replace("_", " "), verdict[figure])
