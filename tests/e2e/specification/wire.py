"""The formats of docs/reference/protocol.md, in its order. What fails a check raises Invalid."""

import base64
import hashlib
import ipaddress
import struct
from types import SimpleNamespace

import nacl.bindings
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

JOIN, CHALLENGE, WELCOME, REFUSAL, UPLINK, FRAMES, NOTICE, PROBE, PING, PONG = range(1, 11)
REDIRECT, SUMMONS, EVIDENCE, VERSIONS = range(11, 15)
INPUTS, REPORTS, PATH, KEY_WANTED, RECEIPT, PIECE, KEY, WAITING, CLOSE = range(1, 10)
MOVE, CHECKPOINT_HELD, HISTORY_WANTED = range(10, 13)
NEXT, AT_FRAME = range(2)
HASH, SNAPSHOT, RESULT, LEAVE = range(4)
LOG_STREAM, SNAPSHOT_STREAM, _, CHECKPOINT_STREAM, HISTORY_STREAM, EVIDENCE_STREAM = range(6)
FROM_FRAME, SAME_SESSION = 1, 2
ENCRYPTED, FORKED = 1, 8
ORIGIN = 65500
PIECE_BYTES = 1024

REASONS = ("none quit timed_out kicked replaced ticket_expired ticket_revoked no_such_room "
           "history_gone no_such_frame closed everyone_left nobody_joined time_limit unreachable "
           "shutdown too_slow version_mismatch finished").split()

LINK_HEAD = "packet:I highest:H received:H stamp:H echo:H"
DOWNLINK_HEAD = f"type:B next_report:B next_input:H {LINK_HEAD} next_frame:H until_seal:H"
CLAIM = "key_id:I epoch:I run:Q record:I digest:16s proof:Q"
WHEREABOUTS = "epoch:I node:node"
HANDSHAKE_FIELDS = {
    CHALLENGE: "cookie:24s",
    REFUSAL: "reason:B",
    WELCOME: "relay_nonce:16s connection:I role:B flags:B tick_hz:H hash_interval:H next_input:H "
             "epoch:I run:Q first_frame:I first_record:I snapshot_size:I next_frame:I "
             "snapshot_limit:I patience_ms:I key_id:I history_kb:I anchor:16s",
    REDIRECT: WHEREABOUTS,
    SUMMONS: "record:I first_piece:H wanted:I",
}
ENTRIES = {
    192: ("start", "seed:16s data:sized"),
    193: ("seat", "seat:H role:B name:sized data:sized generation:I"),
    194: ("joined", "seat:H"),
    195: ("away", "seat:H"),
    196: ("left", "seat:H reason:B"),
    197: ("input_dropped", "seat:H sequence:H"),
    198: ("paused", ""),
    199: ("resumed", ""),
    200: ("end", "reason:B"),
    201: ("snapshot_wanted", ""),
    202: ("snapshot_donor", "seat:H frame:I"),
    203: ("snapshot_kept", "frame:I"),
    204: ("desync", "frame:I tie:B data:sized"),
}


class Invalid(Exception):
    pass


def require(condition, what):
    if not condition:
        raise Invalid(what)


def pack(layout, *values):
    return struct.pack("<" + layout, *values)


class Reader:
    def __init__(self, data):
        self.left = data

    def take(self, size):
        require(size <= len(self.left), "cut short")
        taken, self.left = self.left[:size], self.left[size:]
        return taken

    def read(self, code):
        """`code` is one of struct's, or sized, rest, address or node."""
        if code == "node":
            return [self.read("address") for _ in range(self.read("B"))]
        if code == "address":
            ip = ipaddress.IPv6Address(self.take(16))
            return str(ip.ipv4_mapped or ip), self.read("H")
        if code == "rest":
            return self.take(len(self.left))
        if code == "sized":
            low = self.read("B")
            return self.take(low if low < 0x80 else low & 0x7f | self.read("B") << 7)
        return struct.unpack("<" + code, self.take(struct.calcsize("<" + code)))[0]

    def fields(self, layout, **more):
        pairs = (field.split(":") for field in layout.split())
        return SimpleNamespace(**{name: self.read(code) for name, code in pairs}, **more)

    def parts(self):
        while self.left:
            yield self.read("B"), self.read("sized")


def part(kind, body=b""):
    size = len(body)
    return bytes([kind, size] if size < 0x80 else [kind, 0x80 | size & 0x7f, size >> 7]) + body


def digest(data):
    return hashlib.blake2b(data, digest_size=16).digest()


def derive(size, key, purpose, context):
    return hashlib.blake2b(purpose.encode() + b"\0" + context, key=key, digest_size=size).digest()


def tag(key, data):
    return nacl.bindings.crypto_shorthash_siphash24(data, key)


def cipher(key, number, data):
    # This library wants the block counter before the nonce.
    return Cipher(algorithms.ChaCha20(key, pack("II8x", 0, number)), None).encryptor().update(data)


def connection_keys(seat_key, client_nonce, relay_nonce):
    tags, up, down = (derive(32, seat_key, purpose, client_nonce + relay_nonce)
                      for purpose in ("tags", "up", "down"))
    return SimpleNamespace(up_tag=tags[:16], down_tag=tags[16:], up_cipher=up, down_cipher=down)


def read_ticket(text):
    text = "".join(text.split())
    require(text.startswith("tr."), "not a ticket")
    binary = base64.urlsafe_b64decode(text[3:] + "==")
    require(digest(binary[:-4])[:4] == binary[-4:], "check")
    reader = Reader(binary[:-4])
    ticket = reader.fields("version:B suite:B seat_pass:26s seat_key:32s expiry:Q",
                           nodes=[], standby=[], gateways=[], gateway_addresses={},
                           certificate_hashes={})
    require(ticket.version <= 1 and ticket.suite <= 1, "too new")
    ticket.seat = Reader(ticket.seat_pass).fields("key_id:I instance:16s seat:H").seat
    for kind, body in reader.parts():
        if kind in (1, 2):
            (ticket.nodes if kind == 1 else ticket.standby).append(Reader(body).read("address"))
        elif kind == 3:
            ticket.gateways.append(body.decode())
        elif kind in (4, 5):
            setattr(ticket, "room" if kind == 4 else "player", body.decode())
        elif kind == 6:
            ticket.gateway_addresses.setdefault(ticket.gateways[-1], []).append(
                Reader(body).read("address"))
        elif kind == 7:
            ticket.certificate_hashes.setdefault(ticket.gateways[-1], []).append(body)
    require(ticket.nodes, "no node")
    return ticket


def signed(ticket, nonce, data):
    return data + derive(16, ticket.seat_key, "handshake", nonce + data)


def join(ticket, nonce, session, flags=0, from_frame=0, cookie=bytes(24), fingerprint=b"",
         claim=b""):
    return signed(ticket, nonce, pack("4B26s16sQI24s8s44s", JOIN, 1, 1, flags, ticket.seat_pass,
                                      nonce, session, from_frame, cookie, fingerprint, claim))


def read_handshake(ticket, nonce, datagram):
    require(datagram and datagram[0] in HANDSHAKE_FIELDS, "type")
    require(signed(ticket, nonce, datagram[:-16]) == datagram, "signature")
    return Reader(datagram[1:-16]).fields(HANDSHAKE_FIELDS[datagram[0]], type=datagram[0])


def uplink(keys, encrypted, connection, link, next_record, parts):
    """`link` is the link head's five numbers."""
    if encrypted:
        parts = cipher(keys.up_cipher, link[0], parts)
    data = pack("IIHHHHI", UPLINK | connection << 8, *link, next_record) + parts
    return data + tag(keys.up_tag, data)


def _without_tag(keys, datagram):
    require(tag(keys.down_tag, datagram[:-8]) == datagram[-8:], "tag")
    return Reader(datagram[:-8])


def read_notice(keys, encrypted, datagram):
    reader = _without_tag(keys, datagram)
    notice = reader.fields(DOWNLINK_HEAD)
    plain = cipher(keys.down_cipher, notice.packet, reader.left) if encrypted else reader.left
    notice.parts = list(Reader(plain).parts())
    return notice


def read_probe(keys, datagram):
    require(len(datagram) == 17, "size")
    return _without_tag(keys, datagram).fields("type:B token:Q").token


def read_frames(keys, datagram):
    reader = Reader(datagram)
    frames = reader.fields(f"{DOWNLINK_HEAD} first_record:I proof:Q anchor:16s tag:8s",
                           records=[])
    chain = frames.anchor
    while reader.left:
        whole = reader.take(Reader(reader.left).read("H") & 0x7ff)
        frames.records.append(read_record(whole, frames.first_record + len(frames.records)))
        frames.records[-1].chain_before = chain
        chain = frames.records[-1].chain = digest(chain + whole)
    require(frames.records and tag(keys.down_tag, datagram[:32] + chain) == frames.tag, "tag")
    return frames


def read_record(whole, number):
    reader = Reader(whole)
    record = reader.fields("head:H frame:I", number=number, whole=whole)
    record.ends_frame = bool(record.head & 0x8000)
    record.label = reader.read("I") if record.head & 0x4000 else None
    record.entries = reader.left
    return record


def read_entries(data):
    entries = []
    for kind, body in Reader(data).parts():
        if kind < 192:
            entries.append(Reader(body).fields("sequence:H data:rest", kind="input", seat=kind))
        elif kind in ENTRIES:
            name, layout = ENTRIES[kind]
            entries.append(Reader(body).fields(layout, kind=name))
    return entries


def numbered(kind, first_sequence, items):
    """An INPUTS or REPORTS part."""
    return part(kind, pack("H", first_sequence % 65536) + b"".join(items))


def receipt(stream, frame, next_unit, arrived=()):
    """`arrived` holds the units beyond `next_unit` that are here."""
    pairs, gap_end, run_end = [], next_unit, next_unit
    for unit in sorted(arrived):
        if unit > run_end:
            pairs.append(pack("HH", run_end - gap_end, unit - run_end))
            gap_end = unit
        run_end = unit + 1
    return part(RECEIPT, pack("BII", stream, frame, next_unit) + b"".join(pairs[:64]))


def read_piece(body):
    return Reader(body).fields("stream:B name:I total_size:I index:H data:rest")


def piece_indexes(whole):
    return range(max(1, -(-len(whole) // PIECE_BYTES)))


def piece(stream, name, whole, index):
    return part(PIECE, pack("BIIH", stream, name, len(whole), index)
                + whole[index * PIECE_BYTES:][:PIECE_BYTES])


def claim(run, record, chain, proof):
    """`run` is a WELCOME, or a checkpoint's position."""
    return pack("IIQI16sQ", run.key_id, run.epoch, run.run, record, chain, proof)


def read_checkpoint_head(checkpoint):
    _version, head = next(Reader(checkpoint).parts())
    return Reader(head).fields(f"sealing_key_id:I {CLAIM} standby:node")


def history_block(first_record, anchor, records):
    return pack("I16s", first_record, anchor) + b"".join(records)


def evidence(checkpoint, block):
    return pack("I", len(checkpoint)) + checkpoint + block


def evidence_datagram(ticket, nonce, record, whole, index):
    return signed(ticket, nonce, pack("B26s16s", EVIDENCE, ticket.seat_pass, nonce)
                  + piece(EVIDENCE_STREAM, record, whole, index))


def versions(join, *pairs):
    """A relay's answer to a JOIN of any version but these, each with its suite."""
    return bytes([VERSIONS]) + join[30:46] + b"".join(map(bytes, pairs))


def ping(token):
    return pack("BQ23x", PING, token)


def read_pong(datagram):
    pong = Reader(datagram).fields("type:B token:Q boot_id:Q")
    require(pong.type == PONG, "type")
    return pong
