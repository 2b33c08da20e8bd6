"""One lockstep match, from its creation to its end, with visitors who come and go."""

import time
from contextlib import ExitStack

from .guest import Guest
from .patience import eventually, insist

FOUNDERS = "ann", "bob", "cy"
VISITS_MAX = 3


class LockstepMatch(ExitStack):
    def __init__(self, fleet, journal, dice, room, settings):
        super().__init__()
        self.fleet, self.journal, self.dice = fleet, journal, dice
        self.room = room
        self.settings = {"tick_hz": 10, "history_kb": 512, "spare_seats": VISITS_MAX, **settings}

    def open(self):
        tickets = self._ask("create", players=FOUNDERS, **self.settings)["tickets"]
        self.founders = [self._seat(name, tickets[name], "player") for name in FOUNDERS]
        eventually(lambda: all(guest.is_live() for guest in self.founders), "the start")

    def play(self):
        for visit in range(self.dice.randint(1, VISITS_MAX)):
            self._linger()
            self._host_visitor(f"visitor-{visit}")
        self.dice.choice(self.founders).change_port()
        self._report_results()
        self._linger()
        self._audit(self.founders)
        self._report_results()  # a fork makes a client forget its result
        if self.dice.random() < 0.5:
            self._ask("close")
        else:
            for guest in self.founders:
                guest.start_leaving()
        for guest in self.founders:
            self._see_off(guest)

    def _ask(self, op, **fields):
        return insist(self.fleet, op, room=self.room, **fields)

    def _report_results(self):
        for guest in self.founders:
            guest.report_result(self.room.encode())

    def _linger(self):
        time.sleep(self.dice.uniform(2, 9))

    def _seat(self, name, ticket, role):
        guest = Guest(name, ticket, role == "player", rushes=self.settings.get("late") == "drop")
        self.callback(guest.vanish)
        return guest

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
            self._see_off(visitor)
        visitor.vanish()

    def _see_off(self, guest):
        eventually(lambda: guest.happenings("closed"), f"{guest.name} to be closed")

    def _audit(self, guests):
        """These guests play no more, and all that they sent and saw is in the match."""
        for guest in guests:
            guest.stop_playing()
        for guest in guests:
            self._check_inputs(guest)
        self._check_agreement({*guests, *self.founders})
        for guest in guests:
            for figure, amount in [("frames received", len(guest.frames)),
                                   ("snapshots loaded", len(guest.happenings("snapshot"))),
                                   ("forks told", len(guest.happenings("forked"))),
                                   ("reconnects", guest.info().reconnects)]:
                self.journal.count("Lockstep", figure, amount)

    def _check_inputs(self, guest):
        def whole_logs():
            guest.assert_seated()
            logs = [founder.inputs_of(guest.info().seat) for founder in self.founders]
            return [log for log in logs if log is not None and len(log) >= len(guest.sent)]

        logged = eventually(whole_logs, f"the lost inputs of {guest.name}")[0]
        allowed = [(data, None) if guest.rushes else (data,) for data in guest.sent]
        assert len(logged) == len(allowed) and all(map(tuple.__contains__, allowed, logged)), \
            f"inputs of {guest.name} are doubled, changed or out of order"
        self.journal.count("Lockstep", "inputs sent", len(guest.sent))
        self.journal.count("Lockstep", "inputs logged", len(logged) - logged.count(None))
        self.journal.count("Lockstep", "inputs logged as dropped", logged.count(None))

    def _check_agreement(self, guests):
        """A state is a hash of all frames so far. After a fork it may take a while to agree."""
        least = max(guest.last_frame for guest in guests)

        def agree():
            for guest in guests:
                guest.assert_seated()
            frame = min(guest.last_frame for guest in guests)
            states = {guest.states.get(frame) for guest in guests}
            return frame >= least and len(states) == 1 and None not in states

        eventually(agree, f"the mismatched states after frame {least} to agree")
