"""Keeps some rooms of every kind going, and holds what is known of them against the events."""

import itertools
import threading
import time
from functools import partial

from .lockstep import FIRST_PLAYERS, LockstepMatch
from .waiting import TIMEOUT_S, retry_request
from .state import StateMatch
from .web import WebMatch

ROOMS_AT_ONCE = 8
EVENTS_KEPT = 100_000
# So long can a room stay open for a player whose farewell a crash has swallowed.
ABSENCE_S = 60
COMMON_SETTINGS = {"grace_ms": 1000 * ABSENCE_S, "ticket_ttl_s": ABSENCE_S}


def kinds_of_room(browser):
    """By name, what makes a match, and its room's settings."""
    return {
        "lockstep": (LockstepMatch, {}),
        "waiting": (LockstepMatch, {"wait_ms": 300}),
        "late-drop": (LockstepMatch, {"late": "drop"}),
        "unencrypted": (LockstepMatch, {"encrypt": False}),
        "previews": (LockstepMatch, {"previews": True, "direct": True}),
        "web": (partial(WebMatch, browser), {}),
        "delayed-spectators": (LockstepMatch, {"spectator_delay_ms": 2000}),
        "drop-in": (LockstepMatch, {"snapshot_kb": 2, "snapshot_interval_ms": 2000,
                                    "history_kb": 48, "empty_timeout_ms": 3000, "replay": False}),
        "state": (StateMatch, {}),
        "state-with-host": (StateMatch, {"host": True, "host_rotate_s": 10}),
        "state-unencrypted": (StateMatch, {"encrypt": False}),
    }


class Traffic:
    def __init__(self, fleet, journal, browser, end):
        self.fleet, self.journal, self.end = fleet, journal, end
        self._kinds = kinds_of_room(browser)
        # A crash may end a room that nobody has joined yet, so a fault holds this until it strikes.
        self.opening = threading.Lock()
        self.played = {}  # when each room's players were done
        self.lockstep_rooms = set()
        self.held_open = set()  # after that, for a player who has vanished
        self._numbers = itertools.count()
        self._threads = [threading.Thread(target=self._keep_playing, daemon=True)
                         for _ in range(ROOMS_AT_ONCE)]
        for thread in self._threads:
            thread.start()

    def finish(self):
        for thread in self._threads:
            thread.join()

    def _keep_playing(self):
        while time.monotonic() < self.end:
            self._play(next(self._numbers))

    def _play(self, number):
        kind = list(self._kinds)[number % len(self._kinds)]
        kind_of_match, settings = self._kinds[kind]
        room = f"{kind}-{number}"
        match = kind_of_match(self.fleet, self.journal, self.journal.dice(room), room,
                              {**COMMON_SETTINGS, **settings})
        with self.journal.watching(f"room {room}"), match:
            with self.opening:
                match.open()
            match.play()
            self.played[match.room] = time.time()
            if self._is_held_open(match):
                self.held_open.add(match.room)
            if isinstance(match, LockstepMatch):
                self.lockstep_rooms.add(room)
            self.journal.count("Rooms played to their end", kind)

    def _is_held_open(self, match):
        room = retry_request(self.fleet, "get", room=match.room)
        if not room:  # a crash may have come just before the question
            return isinstance(match, LockstepMatch) and self.played[match.room] < match.open_until
        return room["state"] not in ("closing", "closed") and any(
            seat["state"] != "left" for seat in room["seats"])

    def check_events(self):
        events = {event["id"]: event for event in self.fleet.events()}.values()
        for event in events:
            detail = event.get("cause") or event["event"] == "closed" and event["reason"]
            self.journal.count("Events", event["event"] + (f": {detail}" if detail else ""))
        desyncs = [event["room"] for event in events if event["event"] == "desync"]
        assert not desyncs, f"the relay saw mismatches in {desyncs}"
        endings = {event["room"]: event for event in events if event["event"] == "closed"}
        trimmed = len(events) >= EVENTS_KEPT
        since = min(event["unix_ms"] for event in events) / 1000 + TIMEOUT_S * trimmed
        recent = {room for room, done in self.played.items() if done > since}
        unended = recent - endings.keys()
        assert not unended, f"no closing event for {unended}"
        self._check_results(recent & self.lockstep_rooms, events)
        for ending in endings.values():
            if ending["reason"] == "relay_lost":
                with self.journal.watching("a loss"):
                    self._check_loss(ending)
            elif ending.get("cut_short"):
                self.journal.count("Events", "closed: cut short by a crash")
            elif ending["replay"]:
                self._check_replay(ending)

    def _check_results(self, rooms, events):
        """Each first player of a lockstep room reports its name, which no crash may lose."""
        published = {(event["room"], event["player"]) for event in events
                     if event["event"] == "result" and event["result"] == event["room"]}
        lost = set(itertools.product(rooms, FIRST_PLAYERS)) - published
        assert not lost, f"no result event for {lost}"

    def _check_replay(self, ending):
        assert ending["replay"]["complete"], \
            f"the replay of {ending['room']} is not whole: {ending['replay']}"
        self.fleet.cli("replay", "verify", ending["replay"]["path"])
        self.journal.count("Lockstep", "replays verified")

    def _check_loss(self, ending):
        """Nobody can restore a room that is open only for a player who has vanished."""
        assert ending["room"] in self.held_open, f"{ending} is for a match that had ended"
        self.journal.count("Events", "closed: relay_lost, while open for a vanished player")
