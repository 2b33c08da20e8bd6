"""Matches that outgrow memory: rejoins from the disk, and history that goes from node to node."""

import json
import signal
import subprocess

import pytest

from harness import wait_until
from test_fleet_moves import add_nodes, assert_in_step, owner_of
from test_replays import BULKY, close, exported, flood, replay_of, verify, witnessed


def long_match(fleet, **settings):
    """Its log is three times what memory may hold."""
    players = fleet.match("m", ["ann", "bob"], history_kb=32, **BULKY, **settings)
    flood(players[0], 100)
    return players


def files_of(*nodes):
    return sorted(path.suffix for node in nodes for path in node.data_dir.rglob("*.*"))


def assert_rejoins_from_frame_0(fleet, witness, player):
    player.vanish()
    restarted = fleet.player(player.ticket)
    assert_in_step([witness, restarted])
    assert min(restarted.frames) == fleet.ask("get", room="m")["oldest_frame"] == 0
    return restarted


@pytest.mark.parametrize("replay", [True, False])
def test_a_long_match_is_rejoined_from_frame_0_also_after_a_drain(fleet, replay):
    nodes = add_nodes(fleet, 2, "socket")
    ann, bob = long_match(fleet, replay=replay)
    first = owner_of(fleet, "m")
    second, = set(nodes) - {first}
    bob = assert_rejoins_from_frame_0(fleet, ann, bob)

    # The players upload nothing while they are suspended, so the history must come from the node.
    with ann.lock, bob.lock:
        drained = json.loads(fleet.cli("drain", "--json", node=first).stdout)
        assert drained["history_bytes"] > 100_000
        assert fleet.ask("get", room="m")["oldest_frame"] == 0
    wait_until(lambda: files_of(first) == [".moved-1"] * replay, "the old node's files to go")
    first.dataplane.stop()
    first.control.stop()
    assert_rejoins_from_frame_0(fleet, ann, bob)

    closed = close(fleet, "m")
    if replay:
        assert closed["replay"]["complete"] and closed["replay"]["parts"] == []
        assert exported(fleet, closed["replay"]["path"]) == witnessed(ann)
    wait_until(lambda: files_of(second) == [".replay"] * replay, "the new node's files to go")


def crash_after_the_players_forgot(fleet):
    """Gives the dead node, and the app that saw the start and the one that resumed after it."""
    add_nodes(fleet, 2, "socket")
    before, = fleet.match("m", ["ann"], history_kb=32, **BULKY)
    flood(before, 100)
    before.vanish()
    last = before.last_frame
    after = fleet.player(before.ticket, state=before.states[last], resume=True, from_frame=last + 1,
                         from_fingerprint=before.fingerprints[last])
    after.wait_frame(last + 1)
    flood(after, 60)
    owner = owner_of(fleet, "m")
    owner.crash()
    fleet.wait_event("moved", cause="failover")
    after.play_on(30)
    return owner, before, after


def witnessed_by_both(before, after):
    return {**{number: [(entry.type, entry.data) for entry in entries]
               for number, entries in before.frames.items()}, **witnessed(after)}


def test_closed_names_the_part_on_a_dead_node_and_the_command_joins_it(fleet):
    owner, *apps = crash_after_the_players_forgot(fleet)
    replay = close(fleet, "m")["replay"]
    assert not replay["complete"] and replay["frames_missing"] > 0
    part, = replay["parts"]
    assert part["node"] == owner.name

    owner.start()
    path, whole = owner.data_dir / "replays" / part["file"], fleet.folder / "whole.replay"
    wait_until(path.exists, "the part to be set aside")
    fleet.cli("replay", "join", whole, replay["path"], path)
    assert verify(fleet, whole)["ok"] and exported(fleet, whole) == witnessed_by_both(*apps)
    assert "exists" in fleet.cli("replay", "join", whole, path, check=False).stderr


def test_a_node_that_comes_back_makes_the_replay_whole(fleet):
    owner, *apps = crash_after_the_players_forgot(fleet)
    assert replay_of(fleet, "m")["frames_missing"] > 0
    owner.start()
    wait_until(lambda: not replay_of(fleet, "m")["frames_missing"], "the start to be fetched")
    assert exported(fleet, close(fleet, "m")["replay"]["path"]) == witnessed_by_both(*apps)


def test_a_match_goes_on_without_control_and_loses_no_history(fleet):
    node = fleet.add_node("socket")
    ann, bob = fleet.match("m", ["ann", "bob"], **BULKY)
    node.control.signal(signal.SIGKILL)
    node.control.wait()
    flood(ann, 200)  # four times what it has reserved
    node.control.start()
    node.wait_ready()
    assert_rejoins_from_frame_0(fleet, ann, bob)
    assert exported(fleet, close(fleet, "m")["replay"]["path"]) == witnessed(ann)


def test_history_is_served_only_to_holders_of_the_fleet_key(fleet):
    node = fleet.add_node("socket", settings={"node": {"peer_listen": "0.0.0.0:7790"}})
    profile, = fleet.ask("nodes")["nodes"]
    assert profile["peer_address"] == "127.0.0.1:7790"
    for key in [], ["-psk_identity", profile["key_ids"][0], "-psk", "00" * 32]:
        done = subprocess.run(["openssl", "s_client", "-connect", "127.0.0.1:7790", *key],
                              input="", capture_output=True, text=True, timeout=10)
        assert done.returncode and "alert" in done.stderr
    assert node.status()["state"] == "ready"
