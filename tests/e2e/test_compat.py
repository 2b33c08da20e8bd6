"""Programs written for a release still work, and what it stored opens:
docs/reference/compatibility.md."""

import ctypes
import hashlib
import json

import pytest

from compat import abi, incidents, interfaces
from compat.releases import RELEASES, VARYING, losses
from harness import ROOT, program, run, wait_until
from harness.header import INCLUDE, whole_header
from specification import wire
from specification.client import Client

# Of each release's SHA256SUMS. Never change one: mend the product.
FROZEN = {"0.1": "881f235d5e05f90e72a187a12a71e52b99ac809c08333734468b1e1516b44cde"}

MAIL = 16
MODES = ["lockstep", "state"]

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


@pytest.fixture
def old_fleet(fleet, release):
    fleet.key_file.write_text(release.text("fleet.key"))
    return fleet


def start_game(fleet, release, ticket, libraries=None):
    game = fleet.daemon("game", release.build_game(fleet.folder, libraries), "live", ticket)
    fleet.callback(game.abandon)
    game.start()
    return game


def test_the_fixtures_are_as_they_were_recorded(release):
    assert set(FROZEN) == {each.name for each in RELEASES}
    assert hashlib.sha256(release.text("SHA256SUMS").encode()).hexdigest() == FROZEN[release.name]
    run("sha256sum", "--check", "--quiet", "SHA256SUMS", cwd=release.folder)


def test_the_library_keeps_its_abi(release):
    header, todays = release.text("tickrelay.h.txt"), whole_header()
    run("cc", "-fsyntax-only", "-Werror", "-I", INCLUDE, "-x", "c", "-",
        input=abi.check_in_c(header, todays))
    library, functions = ctypes.CDLL(program("libtickrelay.so.0")), abi.prototypes(header)
    assert len(functions) == header.count("\nTICKRELAY_API ")
    assert not functions.keys() - abi.prototypes(todays).keys()
    assert not [name for name in functions if not hasattr(library, name)]


def test_the_packages_keep_their_members(release, tmp_path):
    for name, today in [("typescript-api.txt", interfaces.typescript_api()),
                        ("csharp-api.txt", interfaces.csharp_api(tmp_path))]:
        assert not set(release.text(name).splitlines()) - set(today.splitlines())


def test_flags_defaults_and_the_wire_s_vectors_stay(release):
    today = {"flags": interfaces.flags(), "defaults": interfaces.defaults()}
    assert not losses(release.json("commands.json"), today)
    vectors = json.loads((ROOT / "docs/reference/protocol-vectors.json").read_text())
    assert not losses(release.json("protocol-vectors.json"), vectors)


def test_an_old_game_understands_an_old_relay_and_its_replay(release, tmp_path):
    game = release.build_game(tmp_path)
    for mode in MODES:
        told = run(game, "recording", release.folder / f"{mode}.listener.wire").stdout
        assert told == release.text(f"{mode}.told.txt")
    replay = release.folder / "lockstep.replay"
    assert run(game, "replay", replay).stdout == release.text("lockstep.told.txt").replace(
        "closed closed", "replay dünes 30 complete")
    run(program("tickrelay"), "replay", "verify", replay)


def test_the_release_s_own_library_plays_in_a_default_room(fleet, release):
    libraries = release.build_library(fleet.folder)
    fleet.add_node("socket")
    ann, *others = fleet.match("m", ["ann", "bob", "cy"], tick_hz=60)
    assert fleet.ask("get", room="m")["settings"]["encrypt"]

    def send_and_lose_a_player(number):
        ann.send(bytes([number]))
        ann.wait_entry("input", sequence=number)
        others[number].leave()

    send_and_lose_a_player(0)
    game = start_game(fleet, release, fleet.ask("ticket", room="m", player="old")["ticket"],
                      libraries)
    fleet.wait_event("joined", player="old")
    send_and_lose_a_player(1)
    ann.send(b"\2")
    ann.wait_entry("input", sequence=2)
    fleet.ask("close", room="m")
    wait_until(lambda: "closed closed" in game.log(), "the old game's end")
    assert [line[-1] for line in outcome(game.log())[0]] == ["00", "01", "02"]


def deeds_in(recording):
    """The parts in which an old client sent inputs, edits and letters, datagram by datagram."""
    ticket, *lines = recording.splitlines()
    ticket, datagrams = wire.read_ticket(ticket), [bytes.fromhex(line.split()[2]) for line in lines]
    nonce = datagrams[0][30:46]
    welcome = wire.read_handshake(ticket, nonce, next(
        datagram for datagram in datagrams if datagram[0] == wire.WELCOME))
    keys = wire.connection_keys(ticket.seat_key, nonce, welcome.relay_nonce)
    encrypted = welcome.flags & wire.ENCRYPTED
    for datagram in filter(lambda datagram: datagram[0] == wire.UPLINK, datagrams):
        reader = wire.Reader(datagram[4:-8])
        link, next_record = [reader.read(code) for code in "IHHHH"], reader.read("I")
        parts = wire.cipher(keys.up_cipher, link[0], reader.left) if encrypted else reader.left
        # So the client that sends them again frames them just as the old one did.
        assert datagram == wire.uplink(keys, encrypted, welcome.connection, link, next_record,
                                       parts)
        yield b"".join(wire.part(kind, body) for kind, body in wire.Reader(parts).parts()
                       if kind in (wire.INPUTS, MAIL))


def outcome(told):
    """What does not depend on timing: the inputs, the messages, and how each entity ended."""
    lines = [line.split() for line in told.splitlines() if line]
    entities = {line[1]: line for line in lines if line[0] == "entity" and len(line) > 2}
    return ([line for line in lines if line[0] == "input"],
            sorted(line for line in lines if line[0] == "message"),
            {entity: line for entity, line in entities.items() if line[2] != "gone"})


@pytest.mark.parametrize("mode", MODES)
def test_the_relay_understands_an_old_client(old_fleet, release, mode):
    node, request = old_fleet.add_node("socket"), release.json(f"{mode}.request.json")
    recording = release.text(f"{mode}.actor.wire")
    ticket, first_line, *_ = recording.splitlines()
    tickets = old_fleet.ask(**request)["tickets"]
    game = start_game(old_fleet, release, tickets["玩家"])
    old_fleet.wait_event("joined", player="玩家")
    actor = Client(tickets["ann"])

    join = bytes.fromhex(first_line.split()[2])
    actor.socket.settimeout(20)
    actor.socket.send(join)
    answer = wire.read_handshake(wire.read_ticket(ticket), join[30:46], actor.socket.recv(2048))
    assert answer.type == wire.CHALLENGE

    actor.join()
    old_fleet.wait_event("started")
    for parts in deeds_in(recording):
        actor.socket.send(actor.uplink(parts))
    expected = outcome(release.text(f"{mode}.told.txt"))
    wait_until(lambda: outcome(game.log()) == expected, "what the old listener was told")
    assert node.total("malformed") == 0


def test_requests_get_their_replies_events_and_pages(fleet, release):
    conversation = interfaces.Conversation(fleet)
    for kind, subject, answer in release.json("conversation.json"):
        exact = not kind.endswith("page") or subject == "/metrics"
        assert not losses(answer, conversation.take(kind, subject), VARYING, exact), subject


def test_what_players_provoke_gives_the_same_events(fleet, release):
    assert not losses(release.json("incidents.json"), incidents.provoke(fleet), VARYING)
