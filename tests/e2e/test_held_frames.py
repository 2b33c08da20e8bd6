"""An operator can tell who holds up a room that waits for every player's input."""

import json


def test_get_the_page_and_an_event_name_who_is_awaited(fleet):
    node = fleet.add_node("socket")
    ann, _ = fleet.match("m", ["ann", "loader"], wait_ms=600000)
    ann.send(b"x")
    held = fleet.wait_event("held", room="m")
    assert (held["players"], held["seats"], held["frame"]) == (["loader"], [1], 1)
    for room in fleet.ask("get", room="m"), json.loads(node.get("/rooms/m")[1]):
        assert [seat["awaited"] for seat in room["seats"]] == [False, True]
        assert room["held_ms"] >= held["held_ms"] >= 1000
    rows = fleet.cli("room", "show", "m").stdout.splitlines()[-2:]
    assert ["awaited" in row for row in rows] == [False, True]

    fleet.ask("pause", room="m")
    ann.wait_entry("paused")
    room = fleet.ask("get", room="m")
    assert room["held_ms"] is None and not any(seat["awaited"] for seat in room["seats"])
