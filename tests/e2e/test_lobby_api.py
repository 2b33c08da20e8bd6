"""What lobbies need of the Redis API: empty rooms, start, an end by results, and join."""

import json
from collections import Counter

import pytest

from harness import wait_until
from harness.redis_servers import PASSWORD, documented_user


def join(fleet, player, key="duel", **fields):
    return fleet.ask("join", key=key, player=player, **{"max_players": 2, **fields})


def listed(fleet, room):
    return next(row for row in fleet.ask("list")["rooms"] if row["room"] == room)


def seat(fleet, name):
    player = fleet.player(fleet.ticket("m", name))
    fleet.wait_event("joined", player=name)
    return player


@pytest.mark.parametrize("mode", [{}, {"mode": "state", "schema": {"properties": [
    {"name": "hp", "type": "u8"}]}}])
def test_an_empty_room_waits_until_it_is_full(fleet, mode):
    fleet.add_node("socket")
    assert fleet.create("m", [], max_players=2, metadata={"map": "du\tnes"}, **mode) == {}
    seat(fleet, "ann")
    room = fleet.ask("get", room="m")
    assert (room["state"], room["free_seats"]) == ("waiting", 1)
    assert room["metadata"] == listed(fleet, "m")["metadata"] == '{"map":"du\\tnes"}'
    seat(fleet, "bob")
    assert fleet.wait_event("started")["missing"] == (["bob"] if mode else [])
    assert fleet.request("ticket", room="m", player="cy")["error"] == "room_full"
    fleet.ticket("m", "eye", role="spectator")
    wait_until(lambda: listed(fleet, "m")["free_seats"] == 0, "the list to follow")
    fleet.ask("kick", room="m", player="bob")
    wait_until(lambda: listed(fleet, "m")["free_seats"] == 1, "the seat to be free")
    fleet.ticket("m", "cy")
    assert fleet.request("ticket", room="m", player="dee", replaces="bob")["error"] == "room_full"


def test_an_empty_room_that_nobody_asks_for_closes(fleet):
    fleet.add_node("socket")
    fleet.create("m", [], ticket_ttl_s=1)
    assert fleet.wait_event("closed")["reason"] == "nobody_joined"


def test_a_room_that_waits_for_start_keeps_its_key_and_the_request_through_a_drain(fleet):
    for _ in range(2):
        fleet.add_node("socket")
    owner = fleet.ask("create", room="m", players=["ann", "late"], auto_start=False, key="k",
                      start_timeout_ms=0, metadata="dunes")
    fleet.ask("start", room="m")
    wait_until(lambda: fleet.ask("drain", node=owner["node"])["rooms"] == 0, "the drain")
    assert (listed(fleet, "m")["key"], listed(fleet, "m")["metadata"]) == ("k", "dunes")
    assert join(fleet, "bob", key="k")["room"] == "m"
    fleet.player(fleet.ticket("m", "ann")).wait_frame(0)
    assert fleet.wait_event("started")["missing"] == ["late", "bob"]


def test_start_is_awaited(fleet):
    fleet.add_node("socket")
    fleet.create("m", ["ann"], auto_start=False, start_timeout_ms=0, tick_hz=240)
    ann = seat(fleet, "ann")
    assert fleet.ask("get", room="m")["state"] == "waiting"
    fleet.ask("start", room="m")
    ann.wait_frame(0)
    assert fleet.ask("start", room="m")["state"] == "running"


def test_a_room_ends_when_its_results_are_in(fleet):
    fleet.add_node("socket")
    ann, bob, cy = fleet.match("m", ["ann", "bob", "cy"], close_on_results=True, tick_hz=60)
    for player, name in (ann, "ann"), (bob, "bob"):
        player.report_result(b"ann won")
        fleet.wait_event("result", player=name)
    assert fleet.ask("get", room="m")["state"] == "running"
    cy.leave()
    assert ann.wait_event("closed").reason == "finished"
    closed = fleet.wait_event("closed")
    assert (closed["reason"], closed["results_missing"]) == ("finished", ["cy"])


def test_a_rush_through_two_nodes_fills_rooms_exactly_and_seats_each_once(fleet):
    for _ in range(2):
        fleet.add_node("socket")
    sent = [(name, fleet.send(json.dumps({"op": "join", "key": "k", "player": name,
                                          "max_players": 4})))
            for number in range(120) for name in [f"p{number}", f"p{number // 2}"]]
    seats = {(name, *map(fleet.reply(entry).get, ["room", "seat"])) for name, entry in sent}
    assert len(seats) == len({(room, number) for _, room, number in seats}) == 120
    assert set(Counter(room for _, room, _ in seats).values()) == {4}
    assert fleet.ask("list")["total"] == 30


def test_a_started_room_takes_joins_only_if_it_is_drop_in(fleet):
    fleet.add_node("socket")
    for key, drop_in in ("match", False), ("io", True):
        first, second = (join(fleet, name, key, drop_in=drop_in) for name in ("ann", "bob"))
        ann, bob = fleet.player(first["ticket"]), fleet.player(second["ticket"])
        bob.wait_frame(0)
        assert join(fleet, "ann", key)["ticket"] == ann.ticket
        bob.leave()
        wait_until(lambda: listed(fleet, first["room"])["free_seats"] == 1, "a free seat")
        assert (join(fleet, "bob", key)["room"] == first["room"]) == drop_in


def test_a_join_passes_the_rooms_that_kicked_the_player(fleet):
    for _ in range(2):
        fleet.add_node("socket")
    rooms = [f"m{number}" for number in range(4)]
    for room in rooms:
        fleet.create(room, ["ann", "troll"], key="k", max_players=4, drop_in=True)
        fleet.ask("kick", room=room, player="troll")
    assert join(fleet, "troll", "k")["room"] not in rooms
    assert fleet.ask("list")["total"] == 5


def test_a_waiting_room_neither_starts_with_a_player_who_is_away_nor_keeps_a_leavers_seat(fleet):
    fleet.add_node("socket")
    fleet.create("m", [], max_players=2, spare_seats=2, away_after_ms=1000, tick_hz=240)
    ann = seat(fleet, "ann")
    ann.send(b"early")
    ann.leave()
    wait_until(lambda: listed(fleet, "m")["free_seats"] == 2, "the seat to be free")
    seat(fleet, "bob").vanish()
    fleet.wait_event("away", player="bob")
    cy = seat(fleet, "cy")
    assert fleet.ask("get", room="m")["state"] == "waiting"
    fleet.player(fleet.ticket("m", "bob"))
    cy.wait_frame(0)


def test_an_expired_ticket_makes_way_and_redis_may_forget(fleet):
    fleet.add_node("socket")
    first = join(fleet, "ann", room="m", ticket_ttl_s=1, room_metadata="dunes", metadata="mage")
    ann = fleet.player(first["ticket"])
    assert (first["room"], join(fleet, "gone")["room"]) == ("m", "m")
    fleet.wait_event("left", player="gone")
    fleet.redis.flushall()
    wait_until(lambda: fleet.request("list").get("total") == 1, "the room to be listed again")
    assert fleet.request("join", key="other", player="x", max_players=2,
                         room="m")["error"] == "conflict"
    fleet.player(join(fleet, "bob")["ticket"])
    assert ann.wait_entry("seat", name="ann").data == b"mage"
    assert ann.wait_entry("start").data == b"dunes"


def test_joins_go_by_pings_and_past_a_node_that_is_away(fleet):
    europe, _ = (fleet.add_node("socket", settings={"node": {"region": region}})
                 for region in ("eu", "us"))

    def room_for(name, **fields):
        return join(fleet, name, max_players=8, **fields)["room"]
    first = room_for("ann", pings={"eu": 20, "us": 120})
    assert listed(fleet, first)["node"] == europe.name
    assert room_for("bob", pings={"eu": 90, "us": 40}) == first
    assert room_for("cy", pings={"asia": 5, "eu": 300, "us": 400}) == first
    second = room_for("dee", pings={"eu": 90, "us": 40}, max_ping_ms=50)
    assert second != first and room_for("eve", region="us") == second
    europe.control.kill()
    wait_until(lambda: "away" in [node["state"] for node in fleet.ask("nodes")["nodes"]], "a lapse")
    assert room_for("fay") == second


def test_a_wrong_join_is_explained(fleet):
    fleet.add_node("socket")
    for fields, message in [
        ({"key": None}, "key: missing"),
        ({"max_players": None}, "max_players: missing"),
        ({"max_players": 129}, "max_players: such a room takes at most 128"),
        ({"spare_seats": 1}, "max_players: the room has seats for 2"),
        ({"min_players": 5}, "min_players: the room takes only 4"),
        ({"players": ["bob"]}, "players: not a field of join"),
        ({"pings": {"eu": -1}}, "pings: eu: give a number"),
    ]:
        reply = fleet.request("join", **{"key": "k", "player": "ann", "max_players": 4, **fields})
        assert reply["error"] == "invalid_request" and reply["message"].startswith(message)


def test_the_documented_matchmaker_may_follow_events_in_a_group(fleet):
    fleet.add_node("socket")
    fleet.create("m", ["ann"])
    fleet.wait_event("created")
    fleet.redis.execute_command("ACL", "SETUSER", *documented_user("matchmaker").split()[1:])
    events = fleet.key("events")
    with fleet.redis.client() as user:
        user.execute_command("AUTH", "matchmaker", PASSWORD)
        user.xgroup_create(events, "ranking", "0", mkstream=True)
        [[_, [(entry, _)]]] = user.xreadgroup("ranking", "first", {events: ">"})
        assert user.xpending(events, "ranking")["pending"] == 1
        assert user.xautoclaim(events, "ranking", "second", 0)[1][0][0] == entry
        assert user.xack(events, "ranking", entry) == 1
        user.connection.disconnect()
