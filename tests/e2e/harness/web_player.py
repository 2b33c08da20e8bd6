"""A player on the TypeScript package that a test can script: client/web/test/player.ts."""

import json
import os
import select
import subprocess

from .processes import ROOT, TIMEOUT_S, wait_until


def _having(items, kind, wanted):
    return [item for item in items if ({"type": kind} | wanted).items() <= item.items()]


class WebPlayer:
    """Names and options are the package's. `greeting` is the seat, or the error of the join."""

    def __init__(self, fleet, ticket, trusted=None, **options):
        self.ticket = ticket
        self.process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", "node", ROOT / "client/web/build/player.js", ticket,
             json.dumps(options)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
            env=os.environ | ({"NODE_EXTRA_CA_CERTS": trusted} if trusted else {}))
        fleet.callback(self.vanish)
        self.greeting = self._answer()

    def _answer(self):
        assert select.select([self.process.stdout], [], [], TIMEOUT_S)[0], "the player hangs"
        line = self.process.stdout.readline()
        assert line, "the player has crashed"
        return json.loads(line)

    def ask(self, *command):
        print(json.dumps(command), file=self.process.stdin, flush=True)
        return self._answer()

    def vanish(self):
        with self.process:
            self.process.kill()

    @property
    def last_frame(self):
        return self.ask("last")["number"]

    @property
    def states(self):
        return {frame["number"]: frame["state"] for frame in self.ask("frames")}

    def entries(self, kind, **wanted):
        return _having(self.ask("entries"), kind, wanted)

    def events(self, kind, **wanted):
        return _having(self.ask("events"), kind, wanted)

    def inputs(self, seat):
        return [entry["data"] for entry in self.entries("input", seat=seat)]

    def wait_entry(self, kind, **wanted):
        return wait_until(lambda: self.entries(kind, **wanted), f"entry {kind} {wanted}")[0]

    def wait_event(self, kind, **wanted):
        return wait_until(lambda: self.events(kind, **wanted), f"event {kind} {wanted}")[0]

    def wait_frame(self, number):
        wait_until(lambda: self.last_frame >= number, f"frame {number}")

    def play_on(self, frames):
        self.wait_frame(self.last_frame + frames)


def web_match(fleet, names, options=None, **fields):
    """Creates the room m, and returns its players once each has had a frame."""
    tickets = fleet.create("m", names, **{"tick_hz": 30} | fields)
    players = [WebPlayer(fleet, tickets[name], **options or {}) for name in names]
    for player in players:
        player.wait_frame(0)
    return players


def assert_in_step(*players):
    frame = max(player.last_frame for player in players) + 5
    for player in players:
        player.wait_frame(frame)
    assert len({player.states[frame] for player in players}) == 1


def send_all(player, label, count, size=0):
    """Returns the inputs, once all are queued."""
    texts = [f"{label} {number}".ljust(size, ".") for number in range(count)]
    waiting = list(texts)

    def queue_more():
        # Once the queue is full it takes none of the rest, which are no shorter.
        del waiting[:player.ask("send", waiting).count(True)]
        return not waiting
    wait_until(queue_more, "room in the queue")
    return texts
