"""docs/reference/protocol.md is true: a client that follows it agrees with the vectors and the real
relay."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest

from harness import ROOT, wait_until
from specification import wire
from specification.client import Client, Refused
from specification.witness import Witness

VECTORS = json.loads((ROOT / "docs/reference/protocol-vectors.json").read_text())
GIVEN, DERIVED = ({name: bytes.fromhex(value) if isinstance(value, str) else value
                   for name, value in VECTORS[section].items()} for section in ("given", "derived"))
DATAGRAMS = {name: bytes.fromhex(value) for name, value in VECTORS["datagrams"].items()}
TICKET = wire.read_ticket(VECTORS["ticket"]["text"])
KEYS = wire.connection_keys(TICKET.seat_key, GIVEN["client_nonce"], GIVEN["relay_nonce"])
RUN = SimpleNamespace(**VECTORS["welcome"])
JOIN = TICKET, GIVEN["client_nonce"], GIVEN["session"], GIVEN["join_flags"], GIVEN["from_frame"]


def shown(fields, names=None):
    """As the vectors show them."""
    return {name: value.hex() if isinstance(value, bytes) else value
            for name, value in vars(fields).items() if name in (names or vars(fields))}


def flipped(datagram, index):
    altered = bytearray(datagram)
    altered[index] ^= 1
    return bytes(altered)


def test_vectors_of_keys_and_ticket():
    key_id = wire.derive(16, GIVEN["fleet_key"], "key id", b"")[:4]
    seat_pass = key_id + GIVEN["instance"] + wire.pack("HI", GIVEN["seat"], GIVEN["generation"])
    assert DERIVED == {
        "key_id": key_id, "pass": seat_pass, **vars(KEYS),
        "seat_key": wire.derive(32, GIVEN["fleet_key"], "seat", seat_pass),
        "checkpoint_key": wire.derive(32, GIVEN["fleet_key"], "checkpoint", b""),
        "proof_key": wire.derive(16, GIVEN["fleet_key"], "proof",
                                 GIVEN["instance"] + wire.pack("IQ", RUN.epoch, RUN.run)),
        "record_key": wire.derive(32, GIVEN["room_secret"], "records",
                                  wire.pack("I", GIVEN["label"]))}
    assert (TICKET.seat_pass, TICKET.seat_key) == (seat_pass, DERIVED["seat_key"])
    assert [f"{ip}:{port}" for ip, port in TICKET.nodes] == [VECTORS["ticket"]["node"]]
    for field in "expiry", "room", "player":
        assert getattr(TICKET, field) == VECTORS["ticket"][field]


def test_vectors_of_the_join_exchange_and_ping():
    assert wire.join(*JOIN, fingerprint=GIVEN["fingerprint"]) == DATAGRAMS["join"]
    assert wire.join(*JOIN, GIVEN["cookie"], GIVEN["fingerprint"]) == DATAGRAMS["join_with_cookie"]
    challenge, welcome, refusal = (
        wire.read_handshake(TICKET, GIVEN["client_nonce"], DATAGRAMS[name])
        for name in ("challenge", "welcome", "refusal"))
    assert (challenge.cookie, refusal.reason) == (GIVEN["cookie"], GIVEN["reason"])
    assert shown(welcome) == {"type": wire.WELCOME, "relay_nonce": GIVEN["relay_nonce"].hex(),
                              **VECTORS["welcome"]}
    assert wire.versions(DATAGRAMS["join"], (1, 1)) == DATAGRAMS["versions"]
    assert wire.ping(GIVEN["token"]) == DATAGRAMS["ping"]
    pong = wire.read_pong(DATAGRAMS["pong"])
    assert (pong.token, pong.boot_id) == (GIVEN["token"], GIVEN["boot_id"])
    assert wire.read_probe(KEYS, DATAGRAMS["probe"]) == GIVEN["token"]


@pytest.mark.parametrize("suffix", ["", "_encrypted"])
def test_vectors_of_a_connection(suffix):
    up, down, log = VECTORS["uplink"], VECTORS["downlink"], VECTORS["log"]
    link = [VECTORS["link"][name] for name in ("packet", "highest", "received", "stamp", "echo")]
    item = wire.part(wire.NEXT, bytes.fromhex(up["input"]))
    arrived = [unit for unit, mark in enumerate(up["records_arrived"]) if mark == "x"]
    parts = (wire.numbered(wire.INPUTS, up["sequence"], [item])
             + wire.receipt(wire.LOG_STREAM, 0, up["next_record"], arrived[up["next_record"]:]))
    assert parts.hex() == up["parts"]
    assert DATAGRAMS["uplink" + suffix] == wire.uplink(
        KEYS, bool(suffix), VECTORS["welcome"]["connection"], link, up["next_record"], parts)

    notice = wire.read_notice(KEYS, bool(suffix), DATAGRAMS["notice" + suffix])
    frames = wire.read_frames(KEYS, DATAGRAMS["frames" + suffix])
    head = {**down, **VECTORS["link"]}
    assert shown(notice, head) == shown(frames, head) == head
    assert notice.parts == [(wire.KEY, wire.pack("I", GIVEN["label"]) + DERIVED["record_key"])]
    assert (frames.first_record, frames.anchor.hex()) == (log["first_record"], log["anchor"])
    assert wire.pack("Q", frames.proof).hex() == log["proof" + suffix]
    for record, expected in zip(frames.records, log["records"], strict=True):
        plain = record.entries
        if suffix:
            assert record.label == GIVEN["label"]
            plain = wire.cipher(DERIVED["record_key"], record.number, plain)
        assert (record.frame, record.ends_frame) == (log["frame"], expected["ends_frame"])
        assert [shown(entry) for entry in wire.read_entries(plain)] == expected["entries"]


def test_vectors_of_moving():
    moving, frames = VECTORS["moving"], wire.read_frames(KEYS, DATAGRAMS["frames"])
    chain = bytes.fromhex(VECTORS["log"]["records"][-1]["chain"])
    end, nonce = frames.records[-1].number + 1, GIVEN["client_nonce"]
    proof = wire.Reader(wire.tag(DERIVED["proof_key"], chain + wire.pack("I", end))).read("Q") | 1
    claim = wire.claim(RUN, end, chain, proof)
    assert (frames.proof, claim.hex()) == (proof, moving["claim"])
    assert DATAGRAMS["join_with_claim"] == wire.join(*JOIN, GIVEN["cookie"], GIVEN["fingerprint"],
                                                     claim)

    checkpoint = bytes.fromhex(moving["checkpoint"])
    head = wire.read_checkpoint_head(checkpoint)
    redirect, summons = (wire.read_handshake(TICKET, nonce, DATAGRAMS[name])
                         for name in ("redirect", "summons"))
    assert (head.run, head.record, head.digest) == (RUN.run, frames.first_record, frames.anchor)
    assert [f"{ip}:{port}" for ip, port in head.standby + redirect.node] == [moving["node"]] * 2
    assert redirect.epoch == moving["epoch"]
    assert shown(summons) == {"type": wire.SUMMONS, "record": end, "wanted": moving["wanted"],
                              "first_piece": moving["first_piece"]}

    whole = wire.evidence(checkpoint, wire.history_block(
        frames.first_record, frames.anchor, [record.whole for record in frames.records]))
    assert whole.hex() == moving["evidence"]
    assert wire.evidence_datagram(TICKET, nonce, end, whole, 0) == DATAGRAMS["evidence"]


@pytest.fixture
def client(fleet, node):
    """Makes a Client of a ticket."""
    def make(ticket, kind=Client):
        made = kind(ticket)
        fleet.callback(lambda: made.socket.close())
        return made
    return make


def inputs_of(client):
    return [entry.data for entry in client.entries("input") if entry.seat == client.ticket.seat]


@pytest.mark.parametrize("encrypt", [False, True])
def test_it_plays_beside_the_sdk_through_loss_a_move_and_a_kick(fleet, node, client, encrypt):
    tickets = fleet.create("m", ["ann", "bob"], tick_hz=60, encrypt=encrypt)
    bob, ann = fleet.player(tickets["bob"]), client(tickets["ann"]).join()
    ann.run_until(lambda: ann.frames)
    assert (ann.encrypted, ann.welcome.tick_hz) == (encrypt, 60)
    assert [entry.name for entry in ann.entries("seat")] == [b"ann", b"bob"]
    assert ann.frames[0][0].seed == bob.wait_entry("start").seed

    loss = node.lose(0, 30)
    sent = [b"", b"a secret move", *(bytes([size % 256]) * size for size in (125, 126, 1024, 1024))]
    for data in sent:
        ann.send_input(data)
    bob.send(b"from bob")
    ann.run_until(lambda: len(ann.entries("input")) == len(sent) + 1)
    loss.end()
    assert inputs_of(ann) == sent
    assert any(b"a secret move" in datagram for datagram in ann.heard) != encrypt
    bob.wait_frame(max(ann.frames))
    for number, entries in ann.frames.items():
        assert [(entry.kind, getattr(entry, "data", b"")) for entry in entries] == [
            (entry.type, entry.data) for entry in bob.frames[number]]

    ann.change_port()
    fleet.ask("kick", room="m", player="bob")
    ann.send_input(b"moved")
    ann.run_until(lambda: b"moved" in inputs_of(ann) and ann.entries("left"))
    assert wire.REASONS[ann.entries("left")[0].reason] == "kicked"
    assert len(ann.record_keys) == (2 if encrypt else 0)
    with pytest.raises(Refused, match="kicked"):
        client(tickets["bob"]).join()

    ann.report(99, b"of a later version")
    ann.report(wire.LEAVE)
    assert ann.run_until(lambda: ann.closed) == "quit"


def test_it_starts_from_a_snapshot_or_from_a_frame(fleet, client):
    tickets = fleet.create("m", ["bob"], tick_hz=60, snapshot_kb=8, snapshot_interval_ms=100,
                           encrypt=True)
    bob = fleet.player(tickets["bob"], snapshot_bytes=4096)
    bob.wait_entry("snapshot_kept")
    ticket = fleet.ticket("m", "ann")
    ann = client(ticket).join()
    ann.run_until(lambda: ann.frames)
    assert min(ann.frames) == ann.welcome.first_frame
    assert ann.state == bob.states[ann.welcome.first_frame - 1] * 128
    assert [entry.kind for entry in ann.description[:3]] == ["start", "seat", "joined"]

    again = client(ticket).join(from_frame=2)
    assert min(again.run_until(lambda: again.frames)) == 2
    assert ann.run_until(lambda: ann.closed) == "replaced"
    with pytest.raises(Refused, match="no_such_frame"):
        client(ticket).join(from_frame=1 << 30)


def test_a_spectator_cannot_ask_for_frames_within_its_delay(fleet, client):
    [bob] = fleet.match("m", ["bob"], tick_hz=60, spectator_delay_ms=600_000)
    live_frame = bob.play_on(5)
    eve = client(fleet.ticket("m", "eve", role="spectator")).join(from_frame=live_frame)
    eve.socket.send(eve.uplink(wire.receipt(wire.LOG_STREAM, 0, 0, [eve.next_record])))
    eve.report(wire.LEAVE)
    eve.run_until(lambda: eve.closed)
    assert wire.FRAMES not in [datagram[0] for datagram in eve.heard]


def test_it_is_told_of_a_fork(fleet, client):
    ann = client(fleet.create("m", ["ann"], tick_hz=60)["ann"]).join()
    ann.run_until(lambda: len(ann.frames) > 2)
    assert ann.rejoin([ann.relay]).welcome.first_frame > 2
    ann.fingerprint = flipped(ann.fingerprint, 0)
    welcome = ann.rejoin([ann.relay]).welcome
    assert (welcome.flags, welcome.first_frame) == (wire.ENCRYPTED | wire.FORKED, 0)
    fleet.wait_event("fork", room="m")


def test_it_follows_a_drain(fleet, node, client):
    tickets = fleet.create("m", ["ann", "bob"], tick_hz=60, encrypt=True, start_timeout_ms=0)
    ann = client(tickets["ann"]).join()
    ann.run_until(lambda: ann.frames)
    fleet.add_node()
    ann.rejoin([ann.relay])
    sent = []

    def play():
        sent.append(b"move %d" % len(sent))
        ann.send_input(sent[-1])
        return ann.moved

    with ThreadPoolExecutor() as pool:
        drain = pool.submit(fleet.cli, "drain", node=node)
        ann.rejoin(ann.run_until(play).node)
        ann.run_until(lambda: drain.done() and sent[-1] in inputs_of(ann))
        drain.result()
    assert (ann.epoch, inputs_of(ann)) == (2, sent)
    assert not ann.welcome.flags & wire.FORKED
    assert client(tickets["bob"]).join().relay == ann.relay != ann.ticket.nodes[0]


def test_a_room_is_restored_from_its_evidence_and_history(fleet, node, client):
    fleet.add_node()
    tickets = fleet.create("m", ["ann"], tick_hz=60, encrypt=True, metadata="x" * 1000)
    ann = client(tickets["ann"], Witness).join()
    ann.send_input(b"before")
    ann.run_until(lambda: inputs_of(ann) and ann.checkpoints)
    bob_ticket = fleet.ticket("m", "bob")
    ann.run_until(lambda: len(ann.entries("seat")) == 2 and ann.checkpoints[-1][0].record
                  and ann.claim())

    owner = next(each for each in fleet.nodes if each.status()["rooms"])
    owner.dataplane.kill()
    owner.control.kill()
    ann.send_input(b"after")
    ann.rejoin(ann.standby).run_until(lambda: b"after" in inputs_of(ann) and ann.blocks_given)
    assert (ann.epoch, inputs_of(ann)) == (2, [b"before", b"after"])
    assert not ann.welcome.flags & wire.FORKED

    bob = fleet.player(bob_ticket)
    ann.run_until(lambda: bob.entries("input", data=b"after"))
    assert bob.entries("start")[0].seed == ann.entries("start")[0].seed


def bad_datagrams(ann, accepted):
    """By the reason for which the relay must drop them."""
    forged_input = wire.numbered(wire.INPUTS, ann.inputs.first, [wire.part(wire.NEXT, b"forged")])
    fresh, join = ann.uplink(forged_input), ann.join_datagram()
    return {
        "replayed": [accepted],
        "bad_tag": [*(flipped(fresh, index) for index in range(4, len(fresh))), fresh[:-1],
                    fresh + b"\0", fresh[:-8] + wire.tag(ann.keys.down_tag, fresh[:-8]),
                    flipped(join, 40), flipped(join, -1)],
        "unknown_connection": [flipped(fresh, 2), flipped(fresh, 3)],
        "unknown_version": [flipped(join, 1), flipped(join, 2)],
        "unknown_key": [flipped(join, 4)],
        "malformed": [b"", fresh[:27], join[:-1], wire.ping(1)[:31], fresh.ljust(1201),
                      bytes([wire.NOTICE]) + fresh[1:], flipped(join, 1)[:45],
                      wire.versions(join, *[(2, 1)] * 20)],
    }


@pytest.mark.parametrize("encrypt", [False, True])
def test_bad_datagrams_are_counted_and_get_no_answer_but_versions(fleet, node, client, encrypt):
    ann = client(fleet.create("m", ["ann"], encrypt=encrypt, away_after_ms=60_000)["ann"]).join()
    ann.socket.send(accepted := ann.uplink())
    ann.run_until(lambda: ann.frames)
    bad = bad_datagrams(ann, accepted)

    # From another port, where anything that the relay accepted would draw a PROBE.
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
        other.connect(ann.ticket.nodes[0])
        other.settimeout(20)
        for datagram in sum(bad.values(), []):
            other.send(datagram)
        other.send(wire.ping(7))
        for join in bad["unknown_version"]:
            assert other.recv(2048) == wire.versions(join, (1, 1))
        assert wire.read_pong(other.recv(2048)).token == 7

        expected = {reason: len(datagrams) for reason, datagrams in bad.items()}
        wait_until(lambda: {reason: node.total(reason) for reason in bad} == expected, expected)
        other.setblocking(False)
        with suppress(BlockingIOError):
            pytest.fail(f"the relay answered {other.recv(2048).hex()}")

    ann.send_input(b"honest")
    assert ann.run_until(lambda: inputs_of(ann)) == [b"honest"]
