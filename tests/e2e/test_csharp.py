"""The C# binding under Mono. The tests are in client/csharp/Tests~, and this gives them rooms."""

import os

import pytest

from harness import ROOT, run, wait_until
from harness.gateway import udp_blocked
from harness.phone import RELAY, Phone

PACKAGE = ROOT / "client/csharp"
SCHEMA = {"spawn": "everyone", "properties": [
    {"name": "position", "type": "f32", "length": 2, "min": 0, "max": 1000},
    {"name": "hp", "type": "u8"},
    {"name": "label", "type": "bytes", "length": 16}]}
PHYSICS = {
    "properties": [{"name": "name", "type": "string", "length": 8},
                   {"name": "heading", "type": "angle"},
                   {"name": "commands", "type": "bytes", "length": 16},
                   {"name": "commands_applied", "type": "u16", "write": "host"}],
    "kinds": [{"name": "sign", "properties": []},
              {"name": "cart", "properties": ["name", "heading", "commands", "commands_applied"],
               "take": "from_host"}]}


def csharp(*words):
    print(run(PACKAGE / "Tests~/run", *words, timeout=180).stdout)


@pytest.fixture
def room(fleet):
    fleet.add_node("socket")

    def create(name="m", players=("ann", "zoë"), **settings):
        tickets = fleet.create(name, players, **{"tick_hz": 60, "metadata": "dunes", **settings})
        return [tickets[player] for player in players]
    return create


def test_all_that_needs_no_relay():
    csharp()


def test_every_asset_has_its_meta_file():
    run(PACKAGE / "Tools~/write-metas", "--check")


def test_a_match_and_its_replay(fleet, room):
    csharp("PlayAndLeave", *room(encrypt=True))
    closed = fleet.wait_event("closed")
    assert closed["results"] == {"ann": "az", "zoë": "az"} and not fleet.events(event="desync")
    csharp("ReplayTheMatch", closed["replay"]["path"])


def test_it_plays_without_udp(fleet, room):
    gateway = fleet.add_gateway(fleet.nodes[0])
    with udp_blocked(fleet, [gateway]):
        csharp("PlayWithoutUdp", *room(players=["ann"]))


def test_snapshots_and_resuming(room):
    csharp("SnapshotsAndResuming",
           *room(start_timeout_ms=0, snapshot_kb=256, snapshot_interval_ms=200))


def test_a_desync_and_its_log(fleet, room):
    csharp("LockstepTests.Desync", *room())
    files = fleet.nodes[0].data_dir.rglob
    wait_until(lambda: any(b"ann's log" in path.read_bytes() for path in files("*.log")), "the log")


def test_messages(fleet, room):
    csharp("MessageTests", *room(held_kinds=[3], spare_seats=1),
           fleet.ticket("m", "judge", role="authority"))
    assert fleet.wait_event("report", player="zoë", reported="ann")["text"] == "cheats"


def test_entities(room):
    csharp("LifeOfAnEntity", *room(mode="state", schema=SCHEMA))
    csharp("APhysicsGame", *room("physics", mode="state", host=True, host_timeout_ms=5000,
                                 direct=True, schema=PHYSICS))


@pytest.mark.parametrize("tests", ["TransportTests", "MisuseTests", "SampleTests"])
def test_with_two_tickets(fleet, room, tests):
    csharp(tests, *room())
    assert not fleet.events(event="desync")


def test_playing_makes_no_garbage(room):
    players = [f"player{number}" for number in range(12)]
    lockstep = room("lockstep", players, tick_hz=120, snapshot_kb=1, snapshot_interval_ms=200)
    state = room("state", players[:4], mode="state", schema=SCHEMA)
    csharp("GarbageTests", " ".join(lockstep), " ".join(state))


def test_a_session_makes_no_garbage_and_plays_its_replay(fleet, room):
    csharp("RollingBackAllocatesNothing",
           *room(tick_hz=120, snapshot_kb=1, snapshot_interval_ms=200))
    fleet.ask("close", room="m")
    csharp("AReplayDrivesTheSyncTest", fleet.wait_event("closed")["replay"]["path"])
    assert not fleet.events(event="desync")


@pytest.mark.skipif(not os.access("/dev/net/tun", os.W_OK) or not os.path.exists("/proc/net/snmp6"),
                    reason="needs /dev/net/tun and IPv6")
def test_it_finds_the_nat64_prefix(fleet):
    phone = Phone(fleet, "2001:db8:122::/48")
    phone.outside(f"address add {RELAY}/32 dev lo")
    fleet.add_node("socket", settings={"dataplane": {"address": RELAY}})
    hosts = fleet.folder / "hosts"
    hosts.write_text("2001:db8:122:c000:0:aa00:: ipv4only.arpa\n")
    with_hosts = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && "$@"', hosts]
    run(*phone.enter, *with_hosts, PACKAGE / "Tests~/run", "Nat64Tests",
        fleet.create("m", ["ann"])["ann"])
