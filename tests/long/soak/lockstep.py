"""One lockstep match, from its creation to its end, with visitors who come and go."""

import time
from contextlib import ExitStack

from .player import SoakPlayer
from .waiting import eventually, retry_request

FIRST_PLAYERS = "ann", "bob", "cy"
VISITS_MAX = 3


class LockstepMatch(ExitStack):
    def __init__(self, fleet, journal, dice, room, settings):
        super().__init__()
        self.fleet, self.journal, self.dice = fleet, journal, dice
        self.room = room
        self.settings = {"tick_hz": 10, "history_kb": 512, "spare_seats": VISITS_MAX, **settings}
        self.open_until = 0  # at least, for a player who has vanished

    def open(self):
        tickets = self._ask("create", players=FIRST_PLAYERS, **self.settings)["tickets"]
        self.first_players = [self._seat(name, tickets[name], "player") for name in FIRST_PLAYERS]
        eventually(lambda: all(player.is_live() for player in self.first_players), "the start")

    def play(self):
        for visit in range(self.dice.randint(1, VISITS_MAX)):
            self._linger()
            self._host_visitor(f"visitor-{visit}")
        self.dice.choice(self.first_players).change_port()
        self._report_results()
        self._linger()
        self._audit(self.first_players)
        self._report_results()  # a fork makes a client forget its result
        if self.dice.random() < 0.5:
            self._ask("close")
            self.open_until = 0
        else:
            for player in self.first_players:
                player.start_leaving()
        for player in self.first_players:
            self._await_close(player)

    def _ask(self, op, **fields):
        return retry_request(self.fleet, op, room=self.room, **fields)

    def _report_results(self):
        for player in self.first_players:
            player.report_result(self.room.encode())

    def _linger(self):
        time.sleep(self.dice.uniform(2, 9))

    def _seat(self, name, ticket, role):
        player = SoakPlayer(name, ticket, role == "player",
                            rushes=self.settings.get("late") == "drop")
        self.callback(player.vanish)
        return player

    def _host_visitor(self, name):
        role = self.dice.choice(["player", "spectator"])
        reply = self._ask("ticket", player=name, role=role)
        assert reply, "the room is gone"
        visitor = self._seat(name, reply["ticket"], role)
        eventually(visitor.is_live, f"{name}, a {role}, to catch up")
        self.journal.count("Lockstep", f"late {role}s")
        self._linger()
        self._audit([visitor])

        farewell = self.dice.choice(["leaves", "is kicked", "vanishes"])
        if farewell == "leaves":
            visitor.start_leaving()
        elif farewell == "is kicked":
            self._ask("kick", player=name)
        if farewell != "vanishes":
            self._await_close(visitor)
        elif role == "player":
            self.open_until = time.time() + self.settings["grace_ms"] / 1000
        visitor.vanish()

    def _await_close(self, player):
        eventually(lambda: player.happenings("closed"), f"{player.name} to be closed")

    def _audit(self, players):
        """These play no more, and all that they sent and saw is in the match."""
        for player in players:
            player.stop_playing()
        for player in players:
            self._check_inputs(player)
        self._check_agreement({*players, *self.first_players})
        for player in players:
            for figure, amount in [("frames received", len(player.frames)),
                                   ("snapshots loaded", len(player.happenings("snapshot"))),
                                   ("forks told", len(player.happenings("forked"))),
                                   ("reconnects", player.info().reconnects)]:
                self.journal.count("Lockstep", figure, amount)

    def _check_inputs(self, player):
        def whole_logs():
            player.assert_seated()
            logs = [other.inputs_of(player.info().seat) for other in self.first_players]
            return [log for log in logs if log is not None and len(log) >= len(player.sent)]

        logged = eventually(whole_logs, f"the lost inputs of {player.name}")[0]
        allowed = [(data, None) if player.rushes else (data,) for data in player.sent]
        assert len(logged) == len(allowed) and all(map(tuple.__contains__, allowed, logged)), \
            f"inputs of {player.name} are doubled, changed or out of order"
        self.journal.count("Lockstep", "inputs sent", len(player.sent))
        self.journal.count("Lockstep", "inputs logged", len(logged) - logged.count(None))
        self.journal.count("Lockstep", "inputs logged as dropped", logged.count(None))

    def _check_agreement(self, players):
        """A state is a hash of all frames so far. After a fork it may take a while to agree."""
        least = max(player.last_frame for player in players)

        def agree():
            for player in players:
                player.assert_seated()
            frame = min(player.last_frame for player in players)
            states = {player.states.get(frame) for player in players}
            return frame >= least and len(states) == 1 and None not in states

        eventually(agree, f"the mismatched states after frame {least} to agree")
