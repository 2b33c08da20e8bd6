"""State rooms as a matchmaker and an operator see them: requests, placement and events."""

import ctypes
import json
import re

import pytest

from harness import wait_until

SCHEMA = {"properties": [{"name": "position", "type": "f32", "length": 2, "min": 0, "max": 1000},
                         {"name": "hp", "type": "u8", "max": 100}],
          "cell_size": 50}
STATE = {"mode": "state", "schema": SCHEMA}
HP = 1


def call(player, verb, *arguments):
    assert player._call(verb, *arguments) == 0


def enter(fleet, ticket):
    player = fleet.player(ticket)
    player.wait_event("synced")
    return player


def test_a_repeated_create_is_a_conflict_with_another_schema(fleet):
    node = fleet.add_node("socket")
    request = {"room": "z", "players": ["ann"], "held_kinds": [3], **STATE}
    first = fleet.ask("create", **request)
    settings = fleet.ask("get", room="z")["settings"]
    assert (settings["tick_hz"], settings["replay"], settings["held_kinds"]) == (20, False, [3])
    assert "wait_ms" not in settings

    node.control.stop()
    fleet.redis.flushall()
    node.control.start()
    assert fleet.ask("create", **request) == first
    assert fleet.ask("list")["rooms"][0]["mode"] == "state"
    assert json.loads(node.get("/rooms")[1])["rooms"][0]["mode"] == "state"
    for change, named in [({"schema": {**SCHEMA, "max_speed": 1}}, "schema"),
                          ({"mode": None, "schema": None}, "mode"), ({"entities": 9}, "entities")]:
        reply = fleet.request("create", **{**request, **change})
        assert reply["error"] == "conflict" and named in reply["message"]


def test_the_command_takes_a_schema_from_a_file(fleet):
    fleet.add_node("socket")
    path = fleet.folder / "schema.json"
    create = ["room", "create", "z", "ann", "--schema", path, "--held-kinds", "1,2"]
    assert "No such file" in fleet.cli(*create, check=False).stderr
    for text, hint in [("{\n}}", "schema.json:2: not valid JSON"), ("{}", "schema.properties: ")]:
        path.write_text(text)
        assert hint in fleet.cli(*create, check=False).stderr
    path.write_text(json.dumps(SCHEMA), "utf-16")
    assert "iconv -f UTF-16 -t UTF-8" in fleet.cli(*create, check=False).stderr
    for encoding in "utf-8", "utf-8-sig":
        path.write_text(json.dumps(SCHEMA, indent="\t"), encoding, newline="\r\n")
        fleet.cli(*create)
    assert fleet.ask("get", room="z")["settings"]["held_kinds"] == [1, 2]
    assert re.search(r"^z +state ", fleet.cli("room", "list").stdout, re.M)
    assert re.search(r"^Mode +state$", fleet.cli("room", "show", "z").stdout, re.M)


def test_placement_and_standbys_count_the_memory_of_entities(fleet):
    small = fleet.add_node("socket", settings={"dataplane": {"history_mb": 2}})
    fleet.create("tiny", ["ann"], **STATE)
    large = fleet.add_node("socket")
    for room in "abc":
        created = fleet.ask("create", room=room, players=["ann"], entities=16384, **STATE)
        assert created["node"] == large.name

    def standbys():
        return {room["room"]: room["standby"] for room in fleet.ask("list")["rooms"]}

    expected = {**dict.fromkeys("abc", small.name), "tiny": large.name}
    wait_until(lambda: standbys() == expected, "standbys")
    assert [node.status()["fleet"]["rooms_unprotected"] for node in (small, large)] == [0, 3]
    large.control.stop()
    fleet.redis.flushall()
    small.wait_ready()
    wait_until(lambda: standbys(), "the small node's rooms")
    large.control.start()
    wait_until(lambda: standbys() == expected, "the same after a rebuild")


def test_a_room_of_thousands_is_created_shown_drained_and_closed(fleet):
    owner, other = [fleet.add_node("socket", settings={"dataplane": {"max_players": 8192}},
                                   start=False) for _ in range(2)]
    owner.start()
    players = [{"name": f"{i:064}", "metadata": "m" * 128} for i in range(2048)]
    for too_much, start in [([*players, "extra"], "players: 2049 players is outside 1..2048"),
                            ([{**player, "metadata": "m" * 140} for player in players],
                             "players: their names and metadata take")]:
        refused = fleet.request("create", room="z", players=too_much, **STATE)
        assert refused["message"].startswith(start)
    tickets = fleet.create("z", players, spare_seats=2048, **STATE)
    assert len(set(tickets.values())) == 2048
    assert len(json.loads(owner.get("/rooms/z")[1])["seats"]) == 2048
    fleet.ask("kick", room="z", player=players[5]["name"])
    eye = fleet.ask("ticket", room="z", player="eye", role="spectator")
    assert fleet.ask("ticket", room="z", player="eye")["ticket"] == eye["ticket"]
    last = enter(fleet, tickets[players[-1]["name"]])

    other.start()
    fleet.cli("drain", node=owner)
    fleet.wait_event("moved", node=other.name, cause="drain")
    wait_until(lambda: last.info().epoch == 2, "the player to follow")
    fleet.ask("close", room="z")
    assert len(fleet.wait_event("closed")["seats"]) >= 2048
    assert not [field for field in fleet.redis.hkeys(fleet.key("instances")) if "\t" in field]


@pytest.mark.alone
def test_a_drain_carries_megabytes_of_entities(fleet):
    owner = fleet.add_node("socket")
    schema = {"properties": [{"name": "blob", "type": "bytes", "length": 990, "see": "owner"}]}
    tickets = fleet.create("z", list("abcdefgh"), mode="state", schema=schema, tick_hz=120,
                           entities=8000, entities_per_seat=1000, input_bytes_per_s=1048576,
                           view_bytes_per_s=4000000)
    players = [enter(fleet, ticket) for ticket in tickets.values()]
    for number in range(750):
        for seat, player in enumerate(players):
            wait_until(lambda: player.info().inputs_queued < 16, "the edits to leave")
            with player.lock:
                entity = (seat + 1) << 16 | number
                call(player, "spawn", entity, ctypes.c_uint16(seat), 0)
                call(player, "set", entity, 0, b"x" * 990)
    wait_until(lambda: owner.total("edits") >= 6000, "the spawns")

    other = fleet.add_node("socket")
    before = fleet.redis.info()["total_net_input_bytes"]
    fleet.cli("drain", node=owner)
    fleet.wait_event("moved", node=other.name, cause="drain", epoch=2)
    assert fleet.redis.info()["total_net_input_bytes"] - before > 6000 * 990
    wait_until(lambda: all(player.info().epoch == 2 for player in players), "the players")


@pytest.fixture
def pair(fleet):
    fleet.add_node("socket")
    tickets = fleet.create("z", ["ann", "bob"], host=True, **STATE)
    return [enter(fleet, ticket) for ticket in tickets.values()]


def test_hosts_violations_and_reports_are_events(fleet, pair):
    ann, bob = pair
    host = fleet.wait_event("host")
    assert (host["player"], host["seat"]) in [("ann", 0), ("bob", 1)]

    avatar = 2 << 16
    with bob.lock:
        call(bob, "spawn", avatar, ctypes.c_uint16(1), 0)
        call(bob, "set", avatar, HP, bytes([101]))
    fleet.wait_event("violation", player="bob", seat=1, fault="out_of_range", entity=avatar,
                     property="hp", count=1)

    call(ann, "report_player", ctypes.c_uint16(1), '"界"\0\x1b'.encode() + b"\xff")
    report = fleet.wait_event("report", player="ann", seat=0, reported="bob", reported_seat=1)
    assert report["text"] == '"界"' + "\ufffd" * 3
    assert fleet.ask("get", room="z")["players"] == 2


def test_provoked_events_push_out_only_each_other(fleet, pair):
    events, provoked = fleet.key("events"), fleet.key("provoked")
    fleet.wait_event("host")
    with fleet.redis.pipeline(transaction=False) as flood:
        for _ in range(10000 - fleet.redis.zcard(provoked)):
            flood.xadd(events, {"json": '{"event":"violation"}'})
        ids = flood.execute()
    fleet.redis.zadd(provoked, {entry: int(entry.split("-")[0]) + 1 for entry in ids})
    first, = fleet.redis.zrange(provoked, 0, 0)

    call(pair[0], "report_player", ctypes.c_uint16(1), b"rude")
    fleet.wait_event("report")
    assert fleet.redis.zcard(provoked) == 10000 and not fleet.redis.xrange(events, first, first)
    assert fleet.events(event="created") and len(fleet.events(event="joined")) == 2
