"""What docs/protocol.md requires of a client, without its advice on timing, and without uploads."""

import itertools
import secrets
import socket
import time
from contextlib import suppress

from . import wire

SEND_INTERVAL_S = 0.02
PATIENCE_S = 20


def stamp():
    return time.monotonic_ns() // 250_000


class Refused(Exception):
    pass


class Link:
    def __init__(self):
        self.sent = self.highest = wire.ORIGIN
        self.accepted = set()
        self.stamp_offset = 0

    def next_head(self):
        self.sent += 1
        now = stamp()
        counts = self.highest, wire.ORIGIN + len(self.accepted), now, now + self.stamp_offset
        return (self.sent, *(count % 65536 for count in counts))

    def accept(self, head):
        """Whether the packet is the newest."""
        wire.require(head.packet > max(wire.ORIGIN, self.highest - 64)
                     and head.packet not in self.accepted, "replayed")
        self.accepted.add(head.packet)
        if head.packet < self.highest:
            return False
        self.highest, self.stamp_offset = head.packet, head.stamp - stamp()
        return True


class Outgoing:
    """Inputs or reports, kept until they are acknowledged."""

    def __init__(self, kind, modulus, first):
        self.kind, self.modulus, self.first, self.items = kind, modulus, first, []

    def acknowledge(self, next_sequence):
        count = (next_sequence - self.first) % self.modulus
        self.first += count
        del self.items[:count]

    def part(self, space):
        sizes = itertools.accumulate(map(len, self.items[:127]))
        items = [item for item, size in zip(self.items, sizes) if size + 5 <= space]
        return wire.numbered(self.kind, self.first, items) if items else b""


class Client:
    """One connection. It runs only inside join() and run_until()."""

    def __init__(self, ticket):
        self.ticket = wire.read_ticket(ticket)
        self.socket = None
        self.change_port()
        self.link = Link()
        self.frames = {}  # lists of entries, by number
        self.closed = None  # the reason
        self.records, self.record_keys, self.pieces = {}, {}, {}
        self.description = self.state = None  # of the snapshot that it started from
        self.heard = []  # every datagram, as it came
        self._entries = b""
        self._path = b""

    def change_port(self):
        fresh = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        fresh.connect(self.ticket.nodes[0])
        if self.socket:
            self.socket.close()
        self.socket = fresh

    def _exchange(self, datagram, take):
        """Sends, and passes on what comes until it is time to send again."""
        self.socket.send(datagram)
        until = time.monotonic() + SEND_INTERVAL_S
        with suppress(TimeoutError):
            while (left := until - time.monotonic()) > 0:
                self.socket.settimeout(left)
                self.heard.append(self.socket.recv(2048))
                with suppress(wire.Invalid):
                    take(self.heard[-1])

    def join(self, from_frame=None):
        self.nonce, self.welcome = secrets.token_bytes(16), None
        self._join_fields = {"session": secrets.randbits(64)}
        if from_frame is not None:
            self._join_fields.update(flags=wire.FROM_FRAME, from_frame=from_frame)
        self._repeat(self.join_datagram, lambda: self.welcome)
        return self

    def join_datagram(self):
        return wire.join(self.ticket, self.nonce, **self._join_fields)

    def run_until(self, condition):
        return self._repeat(lambda: self.uplink(self._parts()), condition)

    def _repeat(self, make_datagram, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not (value := condition()):
            assert time.monotonic() < deadline, f"waited {PATIENCE_S} s"
            self._exchange(make_datagram(), self._take)
        return value

    def send_input(self, data, frame=None):
        self.inputs.items.append(wire.part(wire.NEXT, data) if frame is None else
                                 wire.part(wire.AT_FRAME, wire.pack("I", frame) + data))

    def report(self, kind, body=b""):
        self.reports.items.append(wire.part(kind, body))

    def entries(self, kind):
        return [entry for frame in self.frames.values() for entry in frame if entry.kind == kind]

    def uplink(self, parts=b""):
        return wire.uplink(self.keys, self.encrypted, self.welcome.connection,
                           self.link.next_head(), self.next_record, parts)

    def _parts(self):
        parts, self._path = self._path, b""
        if self.next_record in self.records:
            parts += wire.part(wire.KEY_WANTED, wire.pack("I", self.next_record))
        if self.welcome.snapshot_size and not self.records and not self.frames:
            missing = next(index for index in itertools.count() if index not in self.pieces)
            parts += wire.receipt(wire.SNAPSHOT_STREAM, self.welcome.first_frame - 1, missing,
                                  [index for index in self.pieces if index > missing])
        elif self.records:
            parts += wire.receipt(wire.LOG_STREAM, 0, self.next_record, self.records)
        for outgoing in self.inputs, self.reports:
            parts += outgoing.part(1200 - 28 - len(parts))
        return parts

    def _take(self, datagram):
        if not self.welcome:
            self._take_handshake(wire.read_handshake(self.ticket, self.nonce, datagram))
        elif datagram[0] == wire.PROBE:
            self._path = wire.part(wire.PATH, wire.pack("Q", wire.read_probe(self.keys, datagram)))
        elif datagram[0] == wire.FRAMES:
            frames = self._take_head(wire.read_frames(self.keys, datagram))
            self.records.update((record.number, record) for record in frames.records
                                if record.number >= self.next_record)
        elif datagram[0] == wire.NOTICE:
            notice = self._take_head(wire.read_notice(self.keys, self.encrypted, datagram))
            for kind, body in notice.parts:
                self._take_part(kind, body)
        self._assemble()

    def _take_handshake(self, answer):
        if answer.type == wire.REFUSAL:
            raise Refused(wire.REASONS[answer.reason])
        if answer.type == wire.CHALLENGE:
            self._join_fields["cookie"] = answer.cookie
            return
        self.welcome, self.next_record = answer, answer.first_record
        self.encrypted = bool(answer.flags & wire.ENCRYPTED)
        self.keys = wire.connection_keys(self.ticket.seat_key, self.nonce, answer.relay_nonce)
        self.inputs = Outgoing(wire.INPUTS, 65536, answer.next_input)
        self.reports = Outgoing(wire.REPORTS, 256, 0)

    def _take_head(self, head):
        if self.link.accept(head):
            self.inputs.acknowledge(head.next_input)
            self.reports.acknowledge(head.next_report)
        return head

    def _take_part(self, kind, body):
        if kind == wire.KEY:
            key = wire.Reader(body).fields("label:I key:32s")
            self.record_keys[key.label] = key.key
        elif kind == wire.CLOSE:
            self.closed = wire.REASONS[body[0]]
        elif kind == wire.PIECE:
            piece = wire.read_piece(body)
            self.pieces[piece.index] = piece.data
            if len(self.pieces) * wire.PIECE_BYTES >= piece.total_size:
                whole = wire.Reader(b"".join(data for _, data in sorted(self.pieces.items())))
                self.description = wire.read_entries(whole.take(whole.read("I")))
                self.state = whole.left

    def _assemble(self):
        while self.records and (record := self.records.get(self.next_record)):
            if record.label is None:
                self._entries += record.entries
            elif key := self.record_keys.get(record.label):
                self._entries += wire.cipher(key, record.number, record.entries)
            else:
                return
            if record.ends_frame:
                self.frames[record.frame], self._entries = wire.read_entries(self._entries), b""
            del self.records[record.number]
            self.next_record += 1
