"""Control, Redis and the dataplane go away and come back, in any order."""

import itertools
import json
import signal

import pytest

from harness import wait_until


def test_killing_control_and_redis_in_mid_match_costs_no_frame(fleet, node):
    create = {"room": "m", "players": ["ann", {"name": "bob", "metadata": "x"}], "tick_hz": 60}
    created = fleet.ask("create", **create)
    ann, bob = [fleet.player(ticket) for ticket in created["tickets"].values()]

    def play():
        data = b"%d" % ann.play_on(10)
        assert ann.send(data) == "ok"
        bob.wait_entry("input", data=data)

    for kill_control, kill_redis in [(True, False), (False, True), (True, True)]:
        play()
        if kill_control:
            node.control.kill()
        if kill_redis:
            fleet.redis_server.kill()
        play()
        if kill_control:
            node.control.start()
        if kill_redis:
            fleet.start_redis()
        assert fleet.ask("create", **create) == {**created, "state": "running"}
        without_metadata = {**create, "players": ["ann", "bob"]}
        assert fleet.request("create", **without_metadata)["error"] == "conflict"
        assert [room["room"] for room in fleet.ask("list")["rooms"]] == ["m"]

    fleet.ask("close", room="m")
    closed = fleet.wait_event("closed")
    for player in ann, bob:
        player.wait_event("closed")
        assert list(player.frames) == list(range(closed["frames"]))
    assert closed["replay"]["complete"] and ann.state == bob.state


@pytest.mark.parametrize("order", itertools.permutations(["redis", "control", "dataplane"]),
                         ids="-".join)
def test_any_start_order(fleet, order):
    fleet.redis_server.kill()
    node = fleet.add_node("socket", start=False)
    for part in order:
        if part == "redis":
            fleet.start_redis()
        elif part == "control":
            node.control.start()
            node.wait_status(bool)
        else:
            node.start_dataplane()
            wait_until((node.run_dir / "dataplane.sock").exists)
    node.wait_ready()
    fleet.match("m", ["ann"])


@pytest.mark.parametrize("absent", ["control", "redis", "both"])
def test_a_room_that_ends_unobserved_still_gets_its_closing_event(fleet, absent):
    node = fleet.add_node("socket")
    ann, = fleet.match("m", ["ann"], tick_hz=60)
    if absent != "redis":
        node.control.kill()
    if absent != "control":
        fleet.redis_server.kill()
    ann.report_result(b"won")
    ann.leave()
    if absent != "redis":
        node.control.start()
    if absent != "control":
        node.wait_status(lambda status: status["replays"]["complete"])
        assert node.total("rooms_free") == 255
    if absent == "both":
        node.control.kill()
        node.control.start()
    if absent != "control":
        fleet.start_redis()

    closed = fleet.wait_event("closed", room="m", reason="everyone_left")
    assert closed["results"] == {"ann": "won"} and closed["replay"]["complete"]
    wait_until(lambda: node.total("rooms_free") == 256, "the room's release")
    assert fleet.ask("list")["rooms"] == [] and len(fleet.events(event="closed")) == 1


def test_events_wait_in_the_dataplane_while_control_is_away(fleet):
    node = fleet.add_node("socket")
    tickets = fleet.create("m", ["ann", "bob", "cy"], tick_hz=60)
    brief = fleet.create("brief", ["dee"])["dee"]
    fleet.wait_event("created", room="brief")
    node.control.kill()
    ann, bob, _, dee = map(fleet.player, [*tickets.values(), brief])
    ann.wait_frame(0)
    ann.corrupt()
    bob.wait_entry("desync")
    dee.wait_frame(0)
    dee.leave()
    node.control.start()
    fleet.wait_event("closed")
    assert [event["event"] for event in fleet.events(room="brief")] == [
        "created", "joined", "started", "left", "closed"]
    assert fleet.wait_event("desync")["players"] == ["ann"] and node.total("events_lost") == 0


def test_a_hung_redis_is_noticed(fleet):
    node = fleet.add_node("socket")
    fleet.redis_server.signal(signal.SIGSTOP)
    status = node.wait_status(lambda status: status["state"] == "no_redis")
    assert "no answer" in status["redis"]["error"] and node.get("/healthz")[0] == 200
    fleet.redis_server.signal(signal.SIGCONT)
    fleet.create("m", ["ann"])


def test_flushed_scripts_and_a_redis_out_of_memory_lose_no_request(fleet):
    fleet.add_node("socket")
    fleet.redis.script_flush()
    fleet.create("a", ["ann"])
    with fleet.redis.pipeline() as together:
        together.xadd(fleet.key("requests"), {"json": '{"op":"create","room":"b","players":["x"]}'})
        together.config_set("maxmemory", 1)
        request, _ = together.execute()
    wait_until(lambda: not fleet.redis.xlen(fleet.key("requests")), "the request's consumption")
    fleet.redis.config_set("maxmemory", 0)
    assert fleet.reply(request)["ok"]


def test_requests_that_a_dead_control_had_taken_are_served(fleet):
    node = fleet.add_node("socket")
    node.control.kill()
    stream, sent = fleet.key("requests"), []
    for holder in [node.name, "dead-node"]:
        sent.append(fleet.send(json.dumps({"op": "create", "room": holder, "players": ["a"]})))
        fleet.redis.xreadgroup("controls", holder, {stream: ">"})
    fleet.redis.xclaim(stream, "controls", "dead-node", 0, sent[1:], idle=60000)
    node.control.start()
    assert [fleet.reply(request)["room"] for request in sent] == [node.name, "dead-node"]


@pytest.mark.parametrize("control_dies_too", [False, True])
def test_rooms_that_died_with_the_dataplane_are_reported_lost(fleet, control_dies_too):
    node = fleet.add_node("socket")
    instance = fleet.ask("create", room="m", players=["ann"])["instance"]
    if control_dies_too:
        node.control.kill()
    node.dataplane.kill()
    if control_dies_too:
        node.control.start()
    fleet.wait_event("closed", instance=instance, reason="relay_lost")
    assert fleet.ask("list")["rooms"] == []
    assert fleet.request("create", room="m", players=["ann"])["error"] == "no_capacity"
    node.start_dataplane()
    node.wait_ready()
    assert fleet.ask("create", room="m", players=["ann"])["instance"] != instance
