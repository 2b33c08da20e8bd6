"""A room runs only on nodes that have its labels, whatever control and Redis forget."""

import pytest

from harness import wait_until

CREATE = {"room": "m", "players": ["ann"], "labels": ["ssd", "tier=gold"], "tick_hz": 60}


def add_node(fleet, labels):
    return fleet.add_node("socket", settings={"node": {"labels": labels, "lost_after_s": 1}})


def listing(fleet):
    return wait_until(lambda: fleet.ask("list")["rooms"], "the room's listing")[0]


def forget_everything(fleet, node):
    node.control.kill()
    fleet.redis.flushall()
    node.control.start()
    node.wait_ready()


@pytest.mark.parametrize("move", ["drain", "failover"])
def test_labels_outlive_control_redis_and_a_move(fleet, move):
    first = add_node(fleet, "ssd, tier=gold")
    created = fleet.ask("create", **CREATE)
    ann = fleet.player(created["tickets"]["ann"])
    forget_everything(fleet, first)
    assert fleet.ask("create", **CREATE)["instance"] == created["instance"]
    assert listing(fleet).get("labels") == CREATE["labels"]

    second = add_node(fleet, "tier=gold, ssd, spare")
    wait_until(lambda: listing(fleet)["standby"] == second.name, "a standby")
    ann.play_on(20)
    if move == "drain":
        fleet.ask("drain", node=first.name)
    first.dataplane.kill()
    fleet.wait_event("moved", node=second.name, cause=move)

    forget_everything(fleet, second)
    add_node(fleet, "ssd")
    assert listing(fleet).get("labels") == CREATE["labels"]
    assert fleet.request("drain", node=second.name)["error"] == "no_capacity"


def test_a_repeated_create_may_not_add_a_label(fleet):
    add_node(fleet, "ssd, tier=gold, spare")
    instance = fleet.ask("create", **CREATE)["instance"]
    assert fleet.ask("create", **CREATE | {"labels": ["tier=gold", "ssd"]})["instance"] == instance
    for label in "spare", "tier", "gold":
        refused = fleet.request("create", **CREATE | {"labels": label})
        assert refused.get("error") == "conflict" and "labels" in refused["message"]


def test_a_standby_that_has_lost_a_label_does_not_take_the_room_over(fleet):
    owner = add_node(fleet, "ssd, tier=gold")
    ann = fleet.player(fleet.ask("create", **CREATE)["tickets"]["ann"])
    standby = add_node(fleet, "ssd, tier=gold")
    wait_until(lambda: listing(fleet)["standby"] == standby.name, "a standby")
    ann.play_on(20)
    standby.control.stop()
    standby.configure({"node": {"labels": "ssd"}})
    standby.control.start()
    standby.wait_ready()
    owner.dataplane.kill()
    ending = wait_until(lambda: fleet.events(event="moved") + fleet.events(event="closed"), "news")
    assert ending[0].get("reason") == "relay_lost"
