"""Standbys are spread by counted space, and a room's record remembers where it has been."""

import json
from collections import Counter

from harness import wait_until


def add_node(fleet, max_rooms, **node):
    return fleet.add_node("socket", settings={"node": node, "dataplane": {"max_rooms": max_rooms}})


def create(fleet, prefix, count, **fields):
    create = {"op": "create", "players": ["ann"], "history_kb": 32, **fields}
    sent = [fleet.send(json.dumps({**create, "room": f"{prefix}{n}"})) for n in range(count)]
    assert all(fleet.reply(request)["ok"] for request in sent)


def standbys(fleet, owner):
    return {room["room"]: room["standby"] for room in fleet.ask("list")["rooms"]
            if room["node"] == owner.name}


def spread(fleet, owner):
    return Counter(standbys(fleet, owner).values())


def former_owners(fleet, instance):
    record = fleet.redis.hget(fleet.key("instances"), instance)
    return record and record.split("\t")[7]


def test_standbys_follow_free_space_and_the_fleet_says_when_it_has_too_little(fleet):
    owner = add_node(fleet, 40, region="a")
    small, large = add_node(fleet, 10, region="b"), add_node(fleet, 30, region="c")
    create(fleet, "a", 20, region="a")
    assert spread(fleet, owner) == {small.name: 5, large.name: 15}
    assert fleet.cli("nodes").stdout.endswith("has space to lose any one node.\n")

    before = standbys(fleet, owner)
    owner.control.kill()
    owner.control.start()
    owner.wait_ready()
    assert {room: fleet.ask("get", room=room)["standby"] for room in before} == before

    create(fleet, "b", 8, region="b")
    wait_until(lambda: spread(fleet, owner) == {small.name: 2, large.name: 18},
               "the excess to move")
    create(fleet, "c", 15, region="c")
    wait_until(lambda: not fleet.ask("nodes")["survives_node_loss"], "the warning")
    owner.wait_status(lambda status: status["fleet"] == {
        "nodes": 3, "survives_node_loss": False, "rooms_unprotected": 3})
    assert None not in spread(fleet, owner)
    assert "could lose the unprotected rooms" in fleet.cli("nodes").stdout

    for n in range(3):
        fleet.ask("close", room=f"a{n}")
    wait_until(lambda: fleet.ask("nodes")["survives_node_loss"], "the all-clear")


def test_the_last_eight_owners_outlive_control_and_redis(fleet):
    nodes = [add_node(fleet, 4)]
    instance = fleet.ask("create", room="m", players=["ann"])["instance"]
    nodes.append(add_node(fleet, 4))
    for epoch in range(1, 10):
        fleet.ask("undrain", node=nodes[epoch % 2].name)
        fleet.ask("drain", node=nodes[1 - epoch % 2].name)
        assert fleet.wait_event("moved", epoch=epoch + 1)["from"] == nodes[1 - epoch % 2].name
    expected = ",".join(f"{epoch}:{nodes[1 - epoch % 2].name}" for epoch in range(2, 10))
    assert former_owners(fleet, instance) == expected

    nodes[1].control.kill()
    nodes[1].control.start()
    nodes[1].wait_ready()
    fleet.ask("get", room="m")
    fleet.redis.flushall()
    assert wait_until(lambda: former_owners(fleet, instance), "the record") == expected
