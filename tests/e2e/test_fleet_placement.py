"""Which node gets a room, and what becomes of a dead node's requests, rooms and keys."""

import json
import signal
from collections import Counter

from harness import wait_until


def add_node(fleet, dataplane=None, **settings):
    return fleet.add_node("socket", settings={"node": settings, "dataplane": dataplane or {}})


def burst(fleet, prefix, count, **fields):
    """Counts where the rooms went, and the errors."""
    with fleet.redis.pipeline() as together:
        for i in range(count):
            request = {"op": "create", "room": f"{prefix}{i}", "players": ["ann"], **fields}
            together.xadd(fleet.key("requests"), {"json": json.dumps(request)})
        sent = together.execute()
    return Counter(reply.get("node") or reply["error"] for reply in map(fleet.reply, sent))


def states(fleet):
    return {node["node"]: node["state"] for node in fleet.ask("nodes")["nodes"]}


def test_regions_labels_and_pings_choose_the_node(fleet):
    add_node(fleet, region="eu", labels="ssd, tier=gold")
    add_node(fleet, region="eu")
    add_node(fleet, region="us", labels="ssd")
    assert set(burst(fleet, "a", 12, region="eu")) == {"relay-1", "relay-2"}
    assert set(burst(fleet, "b", 4, region=["mars", "us", "eu"])) == {"relay-3"}
    assert set(burst(fleet, "c", 4, labels={"tier": "gold"})) == {"relay-1"}
    assert set(burst(fleet, "d", 4, labels=["ssd"], region="eu")) == {"relay-1"}

    # The mean favours eu, and the worst link us.
    players = [{"name": "ann", "pings": {"eu": 5, "us": 90, "mars": 1}},
               {"name": "bob", "pings": {"eu": 120, "us": 80.5}}, "cy"]
    assert set(burst(fleet, "e", 4, players=players)) == {"relay-3"}
    assert set(burst(fleet, "f", 4, players=players, labels="tier=gold")) == {"relay-1"}
    assert "relay-3" not in burst(fleet, "g", 4, players=players, region="eu")

    refused = fleet.request("create", room="m", players=["ann"], region="us", labels="tier=gold")
    assert refused["error"] == "no_capacity"
    assert "in region us with label tier=gold" in refused["message"]
    for field, value in [("region", "e u"), ("region", 3), ("labels", ["a,b"]),
                         ("labels", {"a": 1}), ("players", [{"name": "a", "pings": {"eu": -1}}])]:
        refused = fleet.request("create", **{"room": "m", "players": ["ann"], field: value})
        assert refused["error"] == "invalid_request" and refused["message"].startswith(field)

    # A standby has the room's labels, and is in its region if it can be.
    standbys = {room["room"]: room["standby"] for room in fleet.ask("list")["rooms"]}
    assert {standbys[f"a{i}"] for i in range(12)} == {"relay-1", "relay-2"}
    assert (standbys["c0"], standbys["d0"]) == (None, "relay-3")
    assert fleet.cli("nodes").stdout.splitlines()[1].split()[:5] == [
        "relay-1", "ready", "-", "eu", "ssd,tier=gold"]


def test_a_burst_spreads_and_fills_the_fleet_exactly(fleet):
    for rooms in 60, 60, 30:
        add_node(fleet, {"max_rooms": rooms})
    first = burst(fleet, "a", 60)
    assert len(first) == 3 and max(first.values()) <= 36, first
    assert first + burst(fleet, "b", 100) == {
        "relay-1": 60, "relay-2": 60, "relay-3": 30, "no_capacity": 10}
    wait_until(lambda: not fleet.redis.exists(fleet.key("pools")), "full nodes to say so")
    assert fleet.ask("list")["total"] == 150


def test_a_node_that_dies_holding_requests_loses_none_and_is_forgotten(fleet):
    add_node(fleet, lost_after_s=1)
    doomed = add_node(fleet, labels="doomed")
    kept = fleet.ask("create", room="kept", players=["ann"], labels="doomed")
    doomed.control.signal(signal.SIGSTOP)
    assert burst(fleet, "m", 10) == {"relay-1": 10}
    assert states(fleet) == {"relay-1": "ready", "relay-2": "away"}

    # Its dataplane answers, so its room stays, however often others come to look.
    def next_reaping():
        return fleet.redis.zscore(fleet.key("reap-times"), doomed.name)
    first = next_reaping()
    wait_until(lambda: next_reaping() >= first + 4000, "two more reapings")
    assert not fleet.events(event="closed") and fleet.redis.hexists(fleet.key("rooms"), "kept")

    doomed.control.kill()
    doomed.dataplane.kill()
    fleet.wait_event("closed", instance=kept["instance"], reason="relay_lost", node=doomed.name)
    fleet.redis.zadd(fleet.key("nodes"), {doomed.name: 1})  # long ago
    fleet.redis.zadd(fleet.key("reap-times"), {doomed.name: 1})
    wait_until(lambda: list(states(fleet)) == ["relay-1"], "the node to be forgotten")
    assert not fleet.redis.exists(fleet.key("inbox:relay-2"))
    assert all(fleet.redis.ttl(key) != -1 for key in fleet.redis.keys())


def test_events_tell_who_never_came(fleet):
    add_node(fleet)
    tickets = fleet.create("m", ["ann", "bob"], start_timeout_ms=200, ticket_ttl_s=2)
    fleet.player(tickets["ann"])
    assert fleet.wait_event("started")["missing"] == ["bob"]
    fleet.wait_event("left", player="bob", reason="ticket_expired")
    fleet.ask("close", room="m")
    assert fleet.wait_event("closed")["never_joined"] == ["bob"]
