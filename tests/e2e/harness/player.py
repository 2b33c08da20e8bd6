"""A player that a test can script. It runs on libtickrelay, pumped by a thread of its own."""

import hashlib
import select
import threading
import time
from collections import namedtuple
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p

from . import sdk
from .processes import wait_until

Entry = namedtuple("Entry", "in_frame type seat sequence role reason frame tie seed name data")
Event = namedtuple("Event", "type reason frame data")


def _entries_of(frame):
    entry = sdk.Entry()
    while sdk.library().tickrelay_next_entry(byref(frame), byref(entry)):
        yield Entry(frame.number, sdk.ENTRY_TYPES[entry.type], entry.seat, entry.sequence,
                    sdk.ROLES[entry.role], sdk.REASONS[entry.reason], entry.frame, entry.tie,
                    entry.seed.copy(), entry.name.copy().decode(), entry.data.copy())


class Player:
    """
    Its game is a running hash of all frames, `state`. It reports that, offers it as a snapshot
    (repeated to `snapshot_bytes`) and sends it as its desync log. Other options are those of
    tickrelay_options. Types, reasons and statuses are the header's names in lower case.
    """

    poll_ms = 10  # the longest between two pumps

    def __init__(self, ticket, state=bytes(32), snapshot_bytes=32, **options):
        self.ticket, self.state, self.snapshot_bytes = ticket, state, snapshot_bytes
        self.frames = {}  # lists of entries, by number
        self.states = {}  # the state after each frame
        self.fingerprints = {}  # of the log after each frame
        self.arrivals = {}  # time.monotonic() at each frame
        self.events = []  # all but frames
        self.last_frame = -1
        self.lock = threading.RLock()  # hold it to suspend the player
        self._client, self._socket = c_void_p(), c_void_p()
        self._sdk = sdk.library()
        status = self._sdk.tickrelay_new(byref(self._client), ticket.encode(),
                                         byref(sdk.Options(**options)))
        assert sdk.STATUSES[status] == "ok"
        self.change_port()
        self._gone = False
        self._failure = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self):
        try:
            while not self._gone:
                with self.lock:
                    self._pump()
                    poll = select.poll()
                    poll.register(self.descriptor(), select.POLLIN)
                    timeout_ms = self._sdk.tickrelay_socket_timeout_ms(self._socket)
                poll.poll(max(1, min(timeout_ms, self.poll_ms)))
        except Exception as failure:
            self._failure = failure

    def _pump(self):
        self._sdk.tickrelay_socket_pump(self._socket)
        event = sdk.Event()
        while self._sdk.tickrelay_next_event(self._client, byref(event)):
            kind, number = sdk.EVENT_TYPES[event.type], event.frame.number
            if kind == "frame":
                self.fingerprints[number] = event.fingerprint
                self._simulate(number, list(_entries_of(event.frame)))
                continue
            if kind == "snapshot":
                self.state = event.data.copy()[:len(self.state)]
            elif kind == "forked":
                self._start_over()
            self.events.append(Event(kind, sdk.REASONS[event.reason], number, event.data.copy()))

    def _start_over(self):
        self.state, self.last_frame = bytes(len(self.state)), -1
        for by_frame in self.frames, self.states, self.fingerprints, self.arrivals:
            by_frame.clear()

    def _simulate(self, number, entries):
        self.state = hashlib.sha256(self.state + repr((number, entries)).encode()).digest()
        self._call("report_hash", number, c_uint64.from_buffer_copy(self.state))
        for entry in entries:
            if entry.type == "snapshot_wanted":
                self._call("offer_snapshot", number, self.state * (self.snapshot_bytes // 32))
            elif entry.type == "desync":
                self._call("send_log", entry.frame, b"state " + self.state.hex().encode())
        self.frames[number], self.states[number] = entries, self.state
        self.arrivals[number], self.last_frame = time.monotonic(), number

    def _call(self, verb, *arguments):
        """Bytes, which come last, are passed with their size."""
        if arguments and isinstance(arguments[-1], bytes):
            arguments += (c_size_t(len(arguments[-1])),)
        with self.lock:
            assert self._client, "this player has vanished"
            return getattr(self._sdk, f"tickrelay_{verb}")(self._client, *arguments)

    def send(self, data, frame=None):
        """Queues an input, and returns the status."""
        if frame is None:
            return sdk.STATUSES[self._call("send_input", data)]
        return sdk.STATUSES[self._call("send_input_at", frame, data)]

    def report_result(self, result):
        return sdk.STATUSES[self._call("report_result", result)]

    def reload(self):
        self._call("reload")

    def info(self):
        info = sdk.Info()
        self._call("get_info", byref(info))
        return info

    def carrier(self):
        with self.lock:
            return ["udp", "tcp"][self._sdk.tickrelay_socket_carrier(self._socket)]

    def problem(self):
        with self.lock:
            self._sdk.tickrelay_socket_problem.restype = c_char_p
            return self._sdk.tickrelay_socket_problem(self._socket).decode()

    def descriptor(self):
        return self._sdk.tickrelay_socket_descriptor(self._socket)

    def change_port(self):
        with self.lock:
            fresh = c_void_p()
            assert self._sdk.tickrelay_socket_open(byref(fresh), self._client) == 0
            self._sdk.tickrelay_socket_close(self._socket)
            self._socket = fresh

    def corrupt(self):
        """Makes the game go wrong. Returns the first frame whose hash will differ."""
        with self.lock:
            self.state = bytes(byte ^ 0xff for byte in self.state)
            return self.last_frame + 1

    def leave(self):
        self._call("leave")
        return self.wait_event("closed")

    def vanish(self):
        """Ends without a word to the relay, as a killed app does."""
        self._gone = True
        self._thread.join()
        if self._client:
            self._sdk.tickrelay_socket_close(self._socket)
            self._sdk.tickrelay_free(self._client)
            self._client = None
        assert not self._failure

    def entries(self, kind, **wanted):
        with self.lock:
            return [entry for entries in self.frames.values() for entry in entries
                    if entry.type == kind
                    and all(getattr(entry, field) == value for field, value in wanted.items())]

    def wait_entry(self, kind, **wanted):
        return wait_until(lambda: self.entries(kind, **wanted), f"entry {kind} {wanted}")[0]

    def wait_event(self, kind):
        return wait_until(lambda: [event for event in self.events if event.type == kind],
                          f"event {kind}")[0]

    def wait_frame(self, number):
        wait_until(lambda: self.last_frame >= number, f"frame {number}")

    def play_on(self, frames):
        """Waits for so many more frames, and returns the last one's number."""
        number = self.last_frame + frames
        self.wait_frame(number)
        return number
