"""What docs/reference/protocol.md requires of a client, without its advice on timing, and without
uploads."""

import itertools
import secrets
import socket
import time
from contextlib import suppress

from harness.processes import TIMEOUT_S

from . import wire

SEND_INTERVAL_S = 0.02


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
    """Inputs or reports. Acknowledged ones are kept, since a room's next run may lack them."""

    def __init__(self, kind, modulus, first):
        self.kind, self.modulus, self.first, self.items = kind, modulus, first, []
        self.kept = []

    def acknowledge(self, next_sequence):
        count = (next_sequence - self.first) % self.modulus
        self.first += count
        self.kept += self.items[:count]
        del self.items[:count]

    def resume(self, next_sequence):
        back = (self.first - next_sequence) % self.modulus
        for _ in range(min(back, len(self.kept)) if back < self.modulus // 2 else 0):
            self.items.insert(0, self.kept.pop())
        if back >= self.modulus // 2:
            self.acknowledge(next_sequence)
        self.first = next_sequence

    def part(self, space):
        sizes = itertools.accumulate(map(len, self.items[:127]))
        items = [item for item, size in zip(self.items, sizes) if size + 5 <= space]
        return wire.numbered(self.kind, self.first, items) if items else b""


class Client:
    """It runs only inside join(), rejoin() and run_until()."""

    def __init__(self, ticket):
        self.ticket = wire.read_ticket(ticket)
        self.relay, self.socket = self.ticket.nodes[0], None
        self.change_port()
        self.session, self.epoch, self.inputs = secrets.randbits(64), 0, None
        self.log, self.chains = {}, {}  # each record that was used, and the chain before it
        self.moved = None  # the last MOVE
        self.frames = {}  # lists of entries, by number
        self.closed = None  # the reason
        self.records, self.record_keys, self.pieces = {}, {}, {}
        self.description = self.state = None  # of the snapshot that it started from
        self.heard = []  # every datagram, as it came
        self.answers = {}  # bodies for the next UPLINK, by kind of part

    def change_port(self):
        fresh = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        fresh.connect(self.relay)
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

    def join(self, from_frame=None, flags=0, **fields):
        self.nonce, self.welcome = secrets.token_bytes(16), None
        if from_frame is not None:
            flags, fields["from_frame"] = flags | wire.FROM_FRAME, from_frame
        self._join_fields = {"flags": flags, **fields}
        self._repeat(self.join_datagram, lambda: self.welcome)
        return self

    def rejoin(self, node):
        self.relay = node[0]
        self.change_port()
        return self.join(max(self.frames) + 1, wire.SAME_SESSION, fingerprint=self.fingerprint,
                         claim=self.claim())

    def claim(self):
        return b""

    def join_datagram(self):
        return wire.join(self.ticket, self.nonce, self.session, **self._join_fields)

    def run_until(self, condition):
        return self._repeat(lambda: self.uplink(self._parts()), condition)

    def _repeat(self, make_datagram, condition):
        deadline = time.monotonic() + TIMEOUT_S
        while not (value := condition()):
            assert time.monotonic() < deadline, f"waited {TIMEOUT_S} s"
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
        parts = b"".join(wire.part(*answer) for answer in self.answers.items())
        self.answers = {}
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
            self.answers[wire.PATH] = wire.pack("Q", wire.read_probe(self.keys, datagram))
        elif datagram[0] == wire.FRAMES:
            self._take_frames(self._take_head(wire.read_frames(self.keys, datagram)))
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
        elif answer.type == wire.REDIRECT and answer.epoch > self.epoch:
            self.epoch, self.relay = answer.epoch, answer.node[0]
            self.nonce = secrets.token_bytes(16)
            self.socket.connect(self.relay)
        elif answer.type == wire.WELCOME and answer.epoch >= self.epoch:
            self._open(answer)

    def _open(self, welcome):
        self.welcome, self.epoch, self.next_record = welcome, welcome.epoch, welcome.first_record
        self.link, self.records, self.answers, self._entries = Link(), {}, {}, b""
        if welcome.flags & wire.FORKED or welcome.snapshot_size:
            self.frames, self.pieces, self.log, self.chains = {}, {}, {}, {}
        self.chains = {number: chain for number, chain in self.chains.items()
                       if number < self.next_record} | {self.next_record: welcome.anchor}
        self.fingerprint = welcome.anchor[:8]
        self.encrypted = bool(welcome.flags & wire.ENCRYPTED)
        self.keys = wire.connection_keys(self.ticket.seat_key, self.nonce, welcome.relay_nonce)
        self.inputs = self.inputs or Outgoing(wire.INPUTS, 65536, welcome.next_input)
        self.inputs.resume(welcome.next_input)
        self.reports = Outgoing(wire.REPORTS, 256, 0)

    def _take_head(self, head):
        if self.link.accept(head):
            self.inputs.acknowledge(head.next_input)
            self.reports.acknowledge(head.next_report)
        return head

    def _take_frames(self, frames):
        for record in frames.records:
            if record.number >= self.next_record:
                self.records.setdefault(record.number, {})[record.chain_before] = record

    def _take_part(self, kind, body):
        if kind == wire.KEY:
            key = wire.Reader(body).fields("label:I key:32s")
            self.record_keys[key.label] = key.key
        elif kind == wire.CLOSE:
            self.closed = wire.REASONS[body[0]]
        elif kind == wire.MOVE:
            self.moved = wire.Reader(body).fields(wire.WHEREABOUTS)
        elif kind == wire.PIECE and body[0] == wire.SNAPSHOT_STREAM:
            piece = wire.read_piece(body)
            self.pieces[piece.index] = piece.data
            if len(self.pieces) * wire.PIECE_BYTES >= piece.total_size:
                whole = wire.Reader(b"".join(data for _, data in sorted(self.pieces.items())))
                self.description = wire.read_entries(whole.take(whole.read("I")))
                self.state = whole.left

    def _assemble(self):
        while self.records and (candidates := self.records.get(self.next_record)):
            if not (record := candidates.get(self.chains[self.next_record])):
                del self.records[self.next_record]
                return
            if record.label is None:
                self._entries += record.entries
            elif key := self.record_keys.get(record.label):
                self._entries += wire.cipher(key, record.number, record.entries)
            else:
                return
            if record.ends_frame:
                self.frames[record.frame], self._entries = wire.read_entries(self._entries), b""
                self.fingerprint = record.chain[:8]
            del self.records[record.number]
            self.next_record += 1
            self.log[record.number], self.chains[self.next_record] = record.whole, record.chain
