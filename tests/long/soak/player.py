"""A lockstep player that plays by itself, and knows what it sent."""

from harness import Player, sdk

from .waiting import TIMEOUT_S

INPUT_BYTES = 100
RUSH_EVERY = 10


class SoakPlayer(Player):
    """Sends an input a frame until `playing` is cleared. With `rushes`, some come too late."""

    poll_ms = 100

    def __init__(self, name, ticket, playing, rushes):
        self.name, self.playing, self.rushes = name, playing, rushes
        self.sent = []
        super().__init__(ticket, snapshot_bytes=2048, join_timeout_ms=1000 * TIMEOUT_S, direct=True)

    def _pump(self):
        before = self.last_frame
        super()._pump()
        if self.playing and self.last_frame != before:
            data = f"{self.name} {len(self.sent)}".encode().ljust(INPUT_BYTES)
            rushed = self.rushes and len(self.sent) % RUSH_EVERY == 0
            if self.send(data, self.last_frame if rushed else None) == "ok":
                self.sent.append(data)

    def stop_playing(self):
        with self.lock:
            self.playing = False

    def happenings(self, kind):
        return [event for event in self.events if event.type == kind]

    def assert_seated(self):
        closed = self.happenings("closed")
        assert not closed, f"{self.name} lost its seat: {closed[0].reason}"

    def is_live(self):
        self.assert_seated()
        return sdk.STATES[self.info().state] == "live" and self.last_frame >= 0

    def start_leaving(self):
        self._call("leave")

    def inputs_of(self, seat):
        """As logged, with None for one that was dropped. None if this player lacks some frames."""
        with self.lock:
            if len(self.frames) <= self.last_frame:
                return None
            return [entry.data if entry.type == "input" else None
                    for entries in self.frames.values() for entry in entries
                    if entry.type in ("input", "input_dropped") and entry.seat == seat]
