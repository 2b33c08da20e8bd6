"""Redis stands still or forgets, and the nodes put back what it lost, and no more."""

import json
import signal
import time
from contextlib import contextmanager

import pytest

from harness import wait_until

ROOMS = 200


def create_many(fleet):
    create = {"op": "create", "players": ["ann"], "history_kb": 32}
    sent = [fleet.send(json.dumps({**create, "room": f"m{n}"})) for n in range(ROOMS)]
    assert all(fleet.reply(request)["ok"] for request in sent)


def add_pair(fleet, **node):
    nodes = [fleet.add_node("socket", settings={"node": node}) for _ in range(2)]
    wait_until(lambda: all(each["takes_rooms"] for each in fleet.ask("nodes")["nodes"]), "both")
    return nodes


@contextmanager
def stopped(fleet):
    fleet.redis_server.signal(signal.SIGSTOP)
    try:
        yield
    finally:
        fleet.redis_server.signal(signal.SIGCONT)


def snapshot(fleet):
    """Of the keys that exist a moment before."""
    keys = fleet.redis.keys()
    with fleet.redis.pipeline() as together:
        for key in keys:
            together.eval("redis.call('COPY', KEYS[1], KEYS[1], 'DB', 1)", 1, key)
        together.execute()


def roll_back(fleet):
    """As a restart from the snapshot does, or a failover to a replica that lagged."""
    with fleet.redis.pipeline() as together:
        together.swapdb(0, 1)
        together.execute_command("CLIENT", "KILL", "TYPE", "normal")
        together.execute()


def scripts_run(fleet):
    return fleet.redis.info("commandstats")["cmdstat_evalsha"]["calls"]


def await_heartbeats(fleet, nodes):
    """Two more from each node, by when it has acted on the first."""
    for _ in range(3):
        before = dict(fleet.redis.zrange(fleet.key("nodes"), 0, -1, withscores=True))
        wait_until(lambda: all((fleet.redis.zscore(fleet.key("nodes"), node.name) or 0) >
                               before.get(node.name, 0) for node in nodes), "heartbeats")


@pytest.mark.parametrize("reconnects", [False, True])
def test_an_outage_costs_nothing_for_rooms_that_did_not_change(fleet, reconnects):
    nodes = add_pair(fleet)
    create_many(fleet)
    wait_until(lambda: all(room["standby"] for room in fleet.ask("list")["rooms"]), "standbys")
    before = scripts_run(fleet)
    if reconnects:
        fleet.redis.execute_command("CLIENT", "KILL", "TYPE", "normal")
    with stopped(fleet):
        for node in nodes:
            node.wait_status(lambda status: status["state"] == "no_redis")
        time.sleep(0.2)
    await_heartbeats(fleet, nodes)
    assert scripts_run(fleet) - before < ROOMS / 2
    assert len(fleet.events(event="created")) == fleet.ask("list")["total"] == ROOMS


def test_after_a_flush_the_nodes_put_back_rooms_events_and_replies(fleet):
    nodes = add_pair(fleet)
    create_many(fleet)
    closed = fleet.ask("close", room="m0", request_id="end")
    fleet.wait_event("closed")
    next_match = fleet.ask("create", room="m0", players=["bob"])
    events = sorted(fleet.events(), key=lambda event: event["id"])
    fleet.redis.flushall()
    await_heartbeats(fleet, nodes)

    assert fleet.ask("close", room="m0", request_id="end") == closed
    assert fleet.ask("get", room="m0")["instance"] == next_match["instance"]
    assert fleet.ask("list")["total"] == ROOMS
    assert sorted(fleet.events(), key=lambda event: event["id"]) == events


def test_the_nodes_put_back_a_key_that_was_evicted(fleet):
    node = fleet.add_node("socket")
    fleet.create("m", ["ann"])
    for n, key in enumerate(["instances", "rooms", "room-names", "node-rooms", "ended-rooms",
                             "events"]):
        fleet.redis.delete(fleet.key(key))
        fleet.create(f"m{n}", ["ann"])  # which makes the key anew
        wait_until(lambda: f"evicted {fleet.key(key)}," in node.control.log(), "the warning")
        listed = fleet.ask("list")
        assert listed["total"] == len(listed["rooms"]) == n + 2
        assert fleet.redis.zcard(fleet.key("node-rooms")) == n + 3  # with the sentinel
    assert len({event["id"] for event in fleet.events(event="created")}) == 7
    assert node.control.log().count("maxmemory-policy") == 6


def test_after_a_rollback_a_match_that_ended_is_not_lost(fleet):
    nodes = add_pair(fleet, lost_after_s=1)
    for room in "kept", "ended":
        fleet.create(room, ["ann"])
    snapshot(fleet)
    fleet.ask("close", room="ended")
    closed = fleet.wait_event("closed")
    fleet.create("new", ["ann"])
    roll_back(fleet)
    for _ in range(2):
        await_heartbeats(fleet, nodes)

    assert fleet.events(event="closed") == [closed]
    assert sorted(event["room"] for event in fleet.events(event="created")) == [
        "ended", "kept", "new"]
    assert [room["room"] for room in fleet.ask("list")["rooms"]] == ["kept", "new"]


@pytest.mark.parametrize("dies", ["dataplane", "node"])
def test_a_room_that_was_lost_stays_so_when_redis_forgets(fleet, dies):
    nodes = add_pair(fleet, lost_after_s=1)
    name = fleet.ask("create", room="m", players=["ann"])["node"]
    owner = next(node for node in nodes if node.name == name)
    snapshot(fleet)
    if dies == "node":
        owner.control.kill()
    owner.dataplane.kill()
    lost = fleet.wait_event("closed", reason="relay_lost")

    for forget in roll_back, lambda fleet: fleet.redis.flushall():
        forget(fleet)
        assert fleet.wait_event("closed") == lost
        assert fleet.ask("list")["total"] == 0


def held_endings(fleet):
    return sum("everyone_left" in text for text in fleet.redis.hvals(fleet.key("instances")))


def test_whether_a_room_was_empty_outlasts_a_rollback(fleet):
    node = fleet.add_node("socket")
    ann, bob = (fleet.match(room, [name], tick_hz=60, empty_timeout_ms=60000)[0]
                for room, name in (("refilled", "ann"), ("left", "bob")))
    ann.leave()
    wait_until(lambda: held_endings(fleet) == 1, "the first ending")
    snapshot(fleet)
    bob.leave()
    wait_until(lambda: held_endings(fleet) == 2, "both endings")
    fleet.ticket("refilled", "cy")
    roll_back(fleet)
    await_heartbeats(fleet, [node])

    node.dataplane.kill()
    assert [fleet.wait_event("closed", room=room)["reason"] for room in ("left", "refilled")] == [
        "everyone_left", "relay_lost"]


def match_with_standby(fleet, nodes, **fields):
    """Returns its players, its owner and its standby."""
    players = fleet.match("m", ["ann", "bob"], **fields)
    players[0].play_on(15)
    owner = fleet.ask("get", room="m")["node"]
    return players, *sorted(nodes, key=lambda node: node.name != owner)


def test_a_match_survives_a_flush_together_with_its_owners_crash(fleet):
    players, owner, standby = match_with_standby(fleet, add_pair(fleet), metadata={"map": "dunes"})
    before = fleet.ask("get", room="m")
    owner.crash()
    fleet.redis.flushall()

    moved = fleet.wait_event("moved", cause="failover")
    assert (moved["from"], moved["node"]) == (owner.name, standby.name)
    for player in players:
        player.play_on(5)
    after = fleet.ask("get", room="m")
    for field in "instance", "metadata", "created_unix_ms":
        assert after[field] == before[field]
    fleet.ask("close", room="m")
    assert fleet.wait_event("closed")["reason"] == "closed"


def test_a_forgotten_room_that_no_node_has_space_for_is_reported_lost(fleet):
    settings = {"node": {"lost_after_s": 2}, "dataplane": {"max_rooms": 1}}
    nodes = [fleet.add_node("socket", settings=settings) for _ in range(2)]
    wait_until(lambda: all(each["takes_rooms"] for each in fleet.ask("nodes")["nodes"]), "both")
    players, owner, _ = match_with_standby(fleet, nodes)
    instance = fleet.ask("get", room="m")["instance"]
    fleet.create("other", ["cyd"])
    owner.crash()
    fleet.redis.flushall()

    lost = fleet.wait_event("closed", room="m")
    assert (lost["reason"], lost["instance"], lost["node"]) == ("relay_lost", instance, owner.name)
    assert [player.wait_event("closed").reason for player in players] == ["no_such_room"] * 2


def test_a_request_that_names_an_instance_leaves_the_next_match_alone(fleet):
    fleet.add_node("socket")
    first = fleet.ask("create", room="m", players=["ann"])["instance"]
    fleet.ask("close", room="m", instance=first.upper())
    second = fleet.ask("create", room="m", players=["ann"])["instance"]
    for op, fields in [("close", {}), ("pause", {}), ("resume", {}), ("get", {}),
                       ("kick", {"player": "ann"}), ("ticket", {"player": "bob"})]:
        assert fleet.request(op, room="m", instance=first, **fields)["error"] == "not_found"
    for wrong in second[1:], second + "0", "g" + second[1:], 7:
        assert fleet.request("close", room="m", instance=wrong)["message"].startswith("instance:")
    room = fleet.ask("get", room="m", instance=second)
    assert [(seat["player"], seat["state"]) for seat in room["seats"]] == [("ann", "reserved")]


def test_players_who_ask_a_standby_cost_redis_little(fleet):
    owner = fleet.add_node("socket")
    players = [fleet.match(f"m{n}", ["ann"], tick_hz=10)[0] for n in range(30)]
    fleet.add_node("socket")
    wait_until(lambda: all(room["standby"] for room in fleet.ask("list")["rooms"]), "standbys")
    players[0].play_on(10)
    before = scripts_run(fleet)
    owner.control.kill()
    owner.dataplane.kill()
    wait_until(lambda: len(fleet.events(event="moved")) == len(players), "the takeovers")
    assert scripts_run(fleet) - before < 5 * len(players)


def test_time_without_redis_does_not_count_towards_a_room_s_loss(fleet):
    nodes = add_pair(fleet, lost_after_s=3)
    ann, = fleet.match("m", ["ann"], tick_hz=30)
    ann.play_on(20)
    owner = next(node for node in nodes if node.name == fleet.ask("get", room="m")["node"])
    standby, = set(nodes) - {owner}
    standby.dataplane.signal(signal.SIGSTOP)
    owner.dataplane.kill()
    wait_until(lambda: fleet.redis.zcount(fleet.key("deadlines"), 0, "(inf"), "the room's deadline")
    with stopped(fleet):
        standby.dataplane.signal(signal.SIGCONT)
        time.sleep(3.5)
    fleet.wait_event("moved", node=standby.name)
    ann.play_on(5)
    assert not fleet.events(event="closed")


def test_a_match_that_ends_during_an_adoption_that_fails_is_not_lost(fleet):
    node = fleet.add_node("socket", settings={"node": {"lost_after_s": 1}})
    ann, = fleet.match("m", ["ann"], tick_hz=30)
    instance = fleet.ask("get", room="m")["instance"]
    fields = fleet.redis.hget(fleet.key("instances"), instance).split("\t")
    fields[:4] = "adopting", "gone", "0", "2"
    fleet.redis.hset(fleet.key("instances"), instance, "\t".join(fields))
    ann.leave()
    wait_until(lambda: node.total("rooms_free") == 256, "the match's end")
    assert not fleet.events(event="closed")

    fleet.redis.zadd(fleet.key("deadlines"), {instance: 0})
    assert fleet.wait_event("closed")["reason"] == "everyone_left"
    assert fleet.redis.hkeys(fleet.key("instances")) == [""]  # the sentinel
