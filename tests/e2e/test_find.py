"""The whole fleet from any node: players, rooms and drains."""

import json
import signal
from urllib.parse import urlencode

from harness import wait_until

SPELLINGS = {"Ann": " aNN\t", "Дмитрий": "дМИТРИЙ", "Οδυσσεύς": "ΟΔΥΣΣΕΎΣ", "Straße": "STRASSE",
             "Işık": "IŞIK", "İpek": "ipek", "Zoë": "zoe\u0308", "王者": "\u3000王者\u00a0",
             "Ｎｅｏ": "neo"}


def two_nodes(fleet):
    nodes = [fleet.add_node("socket", settings={"node": {"region": region}}) for region in "ab"]
    for node in nodes:
        node.wait_status(lambda status: status["fleet"]["nodes"] == 2)
    return nodes


def page(node, path, **query):
    code, body = node.get(f"{path}?{urlencode(query)}")
    return json.loads(body) if code == 200 else code


def places(found):
    return sorted((seat["node"], seat["room"], seat["seat"]) for seat in found["seats"])


def test_a_player_is_found_on_any_node_in_any_spelling(fleet):
    first, second = two_nodes(fleet)
    fleet.match("duel", ["Ann"], region="a")
    fleet.create("world", list(SPELLINGS), region="b")
    # More seats than the dataplane lists at once.
    for room in range(3):
        fleet.create(f"zone{room}", [f"p{room}-{seat}" for seat in range(400)], region="b",
                     mode="state", schema={"properties": [{"name": "hp", "type": "u8"}]})

    for name, typed in SPELLINGS.items():
        assert {seat["player"] for seat in page(first, "/find", player=typed)["seats"]} == {name}
    found = fleet.ask("find", player="ann")
    assert places(found) == [("relay-1", "duel", 0), ("relay-2", "world", 0)]
    assert {seat["state"] for seat in found["seats"]} == {"connected", "reserved"}
    assert found["unanswered"] == []
    assert places(fleet.ask("find", player="P2-399")) == [("relay-2", "zone2", 399)]
    assert fleet.ask("find", player="an")["seats"] == []
    assert fleet.cli("find", "STRASSE").stdout.splitlines()[1].split() == [
        "Straße", "world", "relay-2", "3", "player", "reserved"]
    assert fleet.request("find")["error"] == "invalid_request"
    for query in [{}, {"player": "x" * 65}, {"room": b"\xff"}]:
        assert page(first, "/find", **query) == 400

    second.control.signal(signal.SIGSTOP)
    found = page(first, "/find", player="ann")
    second.control.signal(signal.SIGCONT)
    assert (places(found), found["unanswered"]) == ([("relay-1", "duel", 0)], ["relay-2"])


def test_the_list_of_nodes_is_as_new_as_a_drains_reply(fleet):
    first, _ = two_nodes(fleet)
    fleet.match("m", ["ann"], region="a")
    assert fleet.ask("drain", node=first.name)["rooms"] == 0
    assert fleet.ask("nodes")["nodes"][0]["drain"] == {"phase": "empty", "rooms": 0, "stuck": 0}


def test_any_node_follows_a_drain_and_says_where_a_room_went(fleet):
    first, second = two_nodes(fleet)
    name = 'a "room"/界'
    fleet.match(name, ["ann"], region="a")

    def wait_drain(phase):
        wait_until(
            lambda: (page(second, "/fleet")["nodes"][0]["drain"] or {}).get("phase") == phase,
            f"a drain that is {phase}")

    shown = page(second, "/fleet")
    assert [(node["node"], node["state"], node["drain"]) for node in shown["nodes"]] == [
        ("relay-1", "ready", None), ("relay-2", "ready", None)]
    assert "key_ids" not in shown["nodes"][0]

    fleet.ask("drain", node="relay-2", wait=True)
    fleet.ask("drain", node="relay-1", wait=True)
    wait_drain("stuck")
    assert "stuck" in fleet.cli("nodes").stdout.splitlines()[1]
    fleet.ask("undrain", node="relay-2")
    wait_drain("empty")
    assert page(first, "/find", room=name) == {
        "room": name, "node": "relay-2", "state": "running", "reason": None}

    fleet.ask("close", room=name)
    reason = fleet.wait_event("closed")["reason"]
    assert page(first, "/find", room=name) == {
        "room": name, "node": "relay-2", "state": "closed", "reason": reason}
    assert page(first, "/find", room="room") == 404

    fleet.redis_server.kill()
    assert page(first, "/fleet") == page(first, "/find", room=name) == 503
