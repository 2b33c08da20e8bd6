"""Matches outlive a drain, a crash and a change of keys."""

import json
import secrets
import signal
import socket
import time
from contextlib import contextmanager

import pytest

from harness import run, wait_until

BOTS = {"rooms": 10, "players": 4}


def add_nodes(fleet, count, device="tap"):
    return [fleet.add_node(device) for _ in range(count)]


def rooms_on(fleet, node):
    return [room for room in fleet.ask("list")["rooms"] if room["node"] == node.name]


def owner_of(fleet, room):
    name = fleet.ask("get", room=room)["node"]
    return next(node for node in fleet.nodes if node.name == name)


def start_playing(fleet, seconds):
    bots = fleet.start_bots(**BOTS, seconds=seconds)
    wait_until(lambda: len(fleet.events(event="started")) == BOTS["rooms"], "the starts")
    wait_until(lambda: all(fleet.ask("get", room=room["room"])["frames"] > 10
                           for room in fleet.ask("list")["rooms"]), "some play")
    return bots


@contextmanager
def cut_off(player, *nodes):
    with socket.fromfd(player.descriptor(), socket.AF_INET6, socket.SOCK_DGRAM) as copy:
        port = copy.getsockname()[1]
    sources = ", ".join(node.address for node in nodes)
    run("nft", "--file", "-", input=f"""table inet cut {{ chain input {{
        type filter hook input priority 0; ip saddr {{ {sources} }} udp dport {port} drop;
    }}; }}\n""")
    yield
    run("nft", "delete", "table", "inet", "cut")


def reload_keys(nodes):
    for daemon in [daemon for node in nodes for daemon in (node.dataplane, node.control)]:
        before = daemon.log().count("keys")
        daemon.signal(signal.SIGHUP)
        wait_until(lambda: daemon.log().count("keys") > before, "the reload")


def assert_whole(fleet, rooms):
    """Each match ended once, in its own time, and left one whole replay."""
    def all_closed():
        closed = fleet.events(event="closed")
        return len(closed) >= rooms and closed
    closed = wait_until(all_closed, "the closing events")
    assert len({event["room"] for event in closed}) == len(closed) == rooms
    for event in closed:
        assert event["reason"] != "relay_lost" and event["replay"]["complete"], event
    paths = {event["replay"]["path"] for event in closed}
    fleet.cli("replay", "verify", *paths)
    running = [node for node in fleet.nodes if node.control.process]
    assert {str(path) for node in running for path in node.data_dir.rglob("*.replay")} == paths
    events = fleet.events()
    assert len({event["id"] for event in events}) == len(events)
    assert not fleet.events(event="fork")


def assert_played_through(fleet, bots, stall_ms):
    verdict = bots.verdict()
    print(verdict)
    assert verdict["inputs_lost"] == verdict["inputs_misplaced"] == 0
    assert verdict["mismatched_rooms"] == 0 and verdict["longest_stall_ms"] < stall_ms
    assert_whole(fleet, BOTS["rooms"])


def assert_in_step(players):
    last = players[0].play_on(10)
    for player in players:
        player.wait_frame(last)
    assert len({player.states[last] for player in players}) == 1


@pytest.mark.alone
def test_a_drain_stalls_no_bot_for_300_ms(fleet):
    first, second = add_nodes(fleet, 2)
    bots = start_playing(fleet, seconds=4)
    leaving = {room["room"] for room in rooms_on(fleet, first)}
    fleet.cli("drain", node=first)
    assert leaving and not rooms_on(fleet, first) and first.status()["state"] == "draining"
    moved = fleet.events(event="moved", cause="drain", node=second.name, epoch=2)
    assert {event["room"] for event in moved if event["from"] == first.name} == leaving
    first.dataplane.stop()
    assert_played_through(fleet, bots, 300)


@pytest.mark.alone
def test_a_killed_node_stalls_no_bot_for_3_s(fleet):
    first, *others = add_nodes(fleet, 3)
    bots = start_playing(fleet, seconds=5)
    standbys = {room["room"]: room["standby"] for room in rooms_on(fleet, first)}
    first.crash()
    for room, standby in standbys.items():
        fleet.wait_event("moved", room=room, cause="failover", node=standby)
    wait_until(lambda: all({room["node"], room["standby"]} == {node.name for node in others}
                           for room in fleet.ask("list")["rooms"]), "new standbys")
    assert standbys and fleet.ask("list")["total"] == BOTS["rooms"]
    assert_played_through(fleet, bots, 3000)


def test_a_rolling_restart_of_three_nodes_ends_no_match(fleet):
    nodes = add_nodes(fleet, 3)
    bots = start_playing(fleet, seconds=10)
    for node in nodes:
        fleet.cli("drain", node=node)
        node.dataplane.stop()
        node.control.stop()
        node.start()
    assert fleet.ask("list")["total"] == BOTS["rooms"]
    assert_played_through(fleet, bots, 3000)


def test_a_kick_and_a_replacement_outlive_a_drain_and_a_crash(fleet):
    add_nodes(fleet, 3)
    ann, bob, cy, dee = fleet.match("m", ["ann", "bob", "cy", "dee"], tick_hz=30, encrypt=True)
    fleet.ask("kick", room="m", player="bob")
    fleet.cli("drain", node=owner_of(fleet, "m"))
    assert_in_step([ann, cy, dee])

    # No player hears of these before the crash, so only Redis can tell the standby.
    owner = owner_of(fleet, "m")
    loss = owner.lose(100, 100)
    fleet.ask("kick", room="m", player="cy")
    newcomer = fleet.ticket("m", "eve", replaces="dee", metadata="mage")
    owner.crash()
    loss.end()

    assert ann.wait_entry("left", seat=2).reason == "kicked"
    assert ann.wait_entry("seat", name="eve").data == b"mage"
    assert_in_step([ann, fleet.player(newcomer)])
    again = [fleet.player(player.ticket) for player in (bob, cy, dee)]
    assert [player.wait_event("closed").reason for player in again] == [
        "kicked", "kicked", "ticket_revoked"]


def test_a_close_outlives_a_crash(fleet):
    add_nodes(fleet, 2, "socket")
    ann, = fleet.match("m", ["ann"], tick_hz=30)
    ann.play_on(10)
    owner = owner_of(fleet, "m")
    loss = owner.lose(100, 100)
    fleet.ask("close", room="m")
    owner.crash()
    loss.end()
    assert ann.wait_event("closed").reason == "closed"
    assert_whole(fleet, 1)


def test_an_owner_without_control_keeps_its_rooms_until_its_dataplane_dies(fleet):
    nodes = add_nodes(fleet, 2)
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=30)
    owner = owner_of(fleet, "m")
    standby, = set(nodes) - {owner}
    bob.play_on(15)  # so that he has a checkpoint to knock with
    owner.control.kill()

    # Bob alone can't reach the owner, so he knocks, while its lease has long lapsed.
    with cut_off(bob, owner):
        ann.play_on(4 * 30)
        assert standby.total("rx_packets") > 10
        assert not fleet.events(event="moved") and standby.total("rooms") == 0
    assert_in_step([ann, bob])

    owner.dataplane.kill()
    fleet.wait_event("moved", node=standby.name, cause="failover")
    assert_in_step([ann, bob])


def test_a_player_who_missed_a_move_does_not_set_the_match_back(fleet):
    first = fleet.add_node("socket")
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=30)
    second = fleet.add_node("socket")
    wait_until(lambda: fleet.ask("get", room="m")["standby"], "a standby")
    ann.play_on(15)
    with cut_off(bob, first, second):
        fleet.ask("drain", node=first.name, wait=True)
        third = fleet.add_node("socket")
        wait_until(lambda: fleet.ask("get", room="m")["standby"] == third.name, "the next standby")
        fleet.ask("undrain", node=first.name)
        ann.play_on(15)
        second.dataplane.kill()
        third.dataplane.signal(signal.SIGSTOP)  # so that Bob is the first to be heard
    time.sleep(1)
    third.dataplane.signal(signal.SIGCONT)

    assert fleet.wait_event("moved", cause="failover")["node"] == third.name
    assert_in_step([ann, bob])
    assert not fleet.events(event="fork")


def test_a_dead_dataplanes_rooms_are_given_up_and_it_can_take_them_back(fleet):
    nodes = add_nodes(fleet, 2, "socket")
    players = fleet.match("m", ["ann", "bob"], tick_hz=30)
    first = owner_of(fleet, "m")
    second, = set(nodes) - {first}
    players[0].play_on(10)
    first.dataplane.kill()
    fleet.wait_event("moved", node=second.name, cause="failover", epoch=2)
    assert_in_step(players)

    second.control.kill()
    second.dataplane.kill()
    second.start()
    fleet.wait_event("moved", node=second.name, cause="failover", epoch=3)
    assert_in_step(players)
    fleet.ask("close", room="m")
    assert_whole(fleet, 1)


@pytest.mark.parametrize("control_hangs_too", [False, True])
def test_an_owner_that_hangs_is_replaced_and_gives_way_when_it_wakes(fleet, control_hangs_too):
    add_nodes(fleet, 2, "socket")
    players = fleet.match("m", ["ann", "bob"], tick_hz=30)
    owner = owner_of(fleet, "m")
    for _ in range(10):
        players[0].send(bytes(1000))
    wait_until(lambda: list(owner.data_dir.rglob("*.replay")), "a part of the replay")
    players[0].play_on(10)
    if control_hangs_too:
        owner.control.signal(signal.SIGSTOP)
    owner.dataplane.signal(signal.SIGSTOP)
    heir = fleet.wait_event("moved", cause="failover")["node"]
    assert_in_step(players)
    # With the notice gone, a control that wakes must find the new epoch by itself.
    fleet.redis.xtrim(fleet.key(f"peer-rpc:{owner.name}"), 0, approximate=False)
    owner.dataplane.signal(signal.SIGCONT)
    owner.control.signal(signal.SIGCONT)
    wait_until(lambda: owner.total("rooms_free") == 256, "the old run's release")
    assert fleet.ask("get", room="m")["node"] == heir != owner.name
    assert_in_step(players)
    fleet.ask("close", room="m")
    assert_whole(fleet, 1)
    assert [path.suffix for path in owner.data_dir.rglob("*.*")] == [".moved-1"]


@pytest.mark.parametrize("free", [0, 1])
def test_a_standby_without_space_passes_rooms_on(fleet, free):
    owner = fleet.add_node("socket")
    matches = [fleet.match(f"m{n}", ["ann"], tick_hz=30) for n in range(3)]
    standby = fleet.add_node("socket", settings={"dataplane": {"max_rooms": 2},
                                                 "node": {"labels": "small"}})
    wait_until(lambda: all(room["standby"] for room in fleet.ask("list")["rooms"]), "standbys")
    for ann, in matches:
        ann.play_on(10)
    # It would give its rooms another standby.
    owner.control.kill()
    for n in range(2 - free):
        fleet.create(f"filler{n}", ["bob"], labels="small")
    third = fleet.add_node("socket")
    owner.dataplane.kill()

    wait_until(lambda: len(fleet.events(event="moved")) == 3, "three takeovers")
    moves = fleet.events(event="moved")
    assert sorted(move["node"] for move in moves) == (
        [standby.name] * free + [third.name] * (3 - free))
    assert {move["from"] for move in moves} == {owner.name}
    for ann, in matches:
        ann.play_on(5)
    assert not fleet.events(event="closed")


def test_a_drain_with_nowhere_to_go_says_so_and_a_waiting_one_moves_when_it_can(fleet):
    first = fleet.add_node("socket")
    players = fleet.match("m", ["ann"], tick_hz=30)
    unused = fleet.create("waiting", ["bob"])["bob"]
    refused = fleet.cli("drain", check=False)
    assert refused.returncode == 1 and "2 rooms with nowhere to go" in refused.stderr
    assert first.status()["state"] == "ready"
    assert fleet.request("drain", node="relay-9")["error"] == "not_found"

    assert fleet.ask("drain", node=first.name, wait=True)["stuck"] == 2
    first.control.kill()
    first.control.start()
    first.wait_status(lambda status: status["state"] == "draining")
    assert fleet.request("create", room="new", players=["ann"])["error"] == "no_capacity"
    second = fleet.add_node("socket")
    assert json.loads(fleet.cli("drain", "--wait", "--json").stdout)["rooms"] == 0
    assert_in_step(players)
    fleet.player(unused).wait_frame(1)

    assert fleet.ask("get", room="m")["standby"] is None
    fleet.cli("undrain", first.name, node=second)
    wait_until(lambda: fleet.ask("get", room="m")["standby"] == first.name, "a standby")


def add_stranger(fleet):
    """Gives a node with a key of its own, and that key's file."""
    key_file = fleet.folder / "other.key"
    key_file.write_text(secrets.token_hex(32))
    return fleet.add_node("socket", settings={"node": {"secret_file": key_file}}), key_file


def test_a_node_with_another_key_protects_no_room(fleet):
    first = fleet.add_node("socket")
    fleet.create("m", ["ann"])
    second, key_file = add_stranger(fleet)
    wait_until(lambda: "give it the same keys" in first.control.log(), "the warning")
    assert fleet.ask("get", room="m")["standby"] is None
    assert not first.status()["fleet"]["survives_node_loss"]
    assert "their key" in fleet.cli("drain", check=False).stderr

    key_file.write_text(key_file.read_text() + "\n" + fleet.key_file.read_text())
    reload_keys([second])
    wait_until(lambda: fleet.ask("get", room="m")["standby"] == second.name, "a standby")


def test_a_handover_that_is_refused_or_unanswered_leaves_the_room_running(fleet):
    first = fleet.add_node("socket")
    players = fleet.match("m", ["ann", "bob"], tick_hz=30)
    second, key_file = add_stranger(fleet)
    key_file.write_text(fleet.key_file.read_text())
    second.control.signal(signal.SIGHUP)  # but not its dataplane
    wait_until(lambda: fleet.ask("get", room="m")["standby"], "a standby")
    assert "refused" in fleet.cli("drain", check=False).stderr
    assert "it can't read the handover; give it the same keys" in first.control.log()
    assert_in_step(players)

    # Its dataplane adopts the room only after the deadline, so in vain.
    reload_keys([second])
    second.dataplane.signal(signal.SIGSTOP)
    sent = fleet.send(json.dumps({"op": "drain", "node": first.name}))
    assert fleet.reply(sent)["error"] == "no_capacity" and "no answer" in first.control.log()
    second.dataplane.signal(signal.SIGCONT)
    wait_until(lambda: second.total("adoptions") == 1 and second.total("rooms_free") == 256,
               "the copy to be discarded")
    assert_in_step(players)
    assert owner_of(fleet, "m") == first and not fleet.events(event="moved")


def test_requests_during_a_drain_all_succeed(fleet):
    first = fleet.add_node("socket")
    for i in range(60):
        fleet.create(f"m{i}", ["ann", "bob"])
    fleet.add_node("socket")
    sent = [fleet.send(json.dumps({"op": "drain", "node": first.name}))]
    for i in range(600):
        request = {"op": "ticket", "room": f"m{i % 60}", "player": "bob", "replaces": "bob"}
        sent.append(fleet.send(json.dumps(request)))
    replies = [fleet.reply(request) for request in sent]
    assert [reply for reply in replies if not reply["ok"]] == []
    assert len({reply["ticket"] for reply in replies[1:]}) == 600


def test_keys_rotate_with_no_match_lost(fleet):
    nodes = add_nodes(fleet, 2)
    old, new = fleet.key_file.read_text(), secrets.token_hex(32) + "\n"
    before = fleet.match("before", ["ann", "bob"], tick_hz=30)
    for text in [old + new, "not a key", new + old]:
        fleet.key_file.write_text(text)
        reload_keys(nodes)
        assert [len(node["key_ids"]) for node in fleet.ask("nodes")["nodes"]] == [2, 2]
    after = fleet.match("after", ["ann", "bob"], tick_hz=30)
    unused = fleet.create("unused", ["ann"])["ann"]

    drained = owner_of(fleet, "before")
    fleet.cli("drain", node=drained)
    fleet.cli("undrain", node=drained)
    assert_in_step(before)
    fleet.ask("close", room="before")
    fleet.wait_event("closed", room="before")

    fleet.key_file.write_text(new)
    reload_keys(nodes)
    fleet.cli("drain", node=owner_of(fleet, "after"))
    assert_in_step(after)
    fleet.player(unused).wait_frame(1)
    fleet.player(before[0].ticket)
    wait_until(lambda: sum(node.total("unknown_key") for node in nodes), "the old key's refusal")


@pytest.mark.parametrize("whole_node", [False, True])
def test_a_lost_room_names_the_files_of_its_replay(fleet, whole_node):
    settings = {"node": {"lost_after_s": 1}}
    first = fleet.add_node("socket", settings=settings)
    players = fleet.match("m", ["ann"], tick_hz=60)
    players[0].play_on(10)
    second = fleet.add_node("socket", settings=settings)
    fleet.ask("drain", node=first.name, wait=True)
    fleet.create("waiting", ["bob"])
    players[0].play_on(10)
    players[0].vanish()
    if whole_node:
        second.crash()
    else:
        second.dataplane.kill()

    replay = fleet.wait_event("closed", room="m", reason="relay_lost")["replay"]
    assert [replay["path"]] == [str(path) for path in second.data_dir.rglob("*.replay")]
    assert replay["complete"] is False and bool(replay["error"]) == whole_node
    replays = first.data_dir / "replays"
    earlier = [{"node": first.name, "file": str(path.relative_to(replays))}
               for path in replays.rglob("*.moved-1")]
    assert earlier and replay["parts"] == (earlier if whole_node else [])
    assert fleet.wait_event("closed", room="waiting")["replay"] is None
