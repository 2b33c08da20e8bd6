"""Replay files: what control writes, what the command and the SDK read, and disks that fail."""

import ctypes
import json
import os
import time
from pathlib import Path

import pytest

from harness import sdk, wait_until


def close(fleet, room):
    fleet.ask("close", room=room)
    return fleet.wait_event("closed", room=room)


def replay_of(fleet, room):
    return fleet.ask("get", room=room)["replay"]


def verify(fleet, path):
    done = fleet.cli("replay", "verify", path, "--json", check=False)
    verdict = json.loads(done.stdout)
    assert verdict["ok"] == (done.returncode == 0)
    return verdict


def exported(fleet, path):
    lines = map(json.loads, fleet.cli("replay", "export", path, check=False).stdout.splitlines())
    return {line["frame"]: [(entry["type"], bytes.fromhex(entry.get("data", "")))
                            for entry in line["entries"]] for line in lines}


def witnessed(player):
    player.wait_event("closed")
    return {number: [(entry.type, entry.data) for entry in entries]
            for number, entries in player.frames.items()}


def flood(player, kilobytes):
    """Adds about so much to the log, in inputs that don't compress."""
    for _ in range(kilobytes):
        data = os.urandom(1000)
        wait_until(lambda: player.send(data) == "ok", "space in the queue")
    player.wait_entry("input", data=data)


BULKY = {"tick_hz": 60, "input_bytes_per_s": 1000000}


@pytest.mark.parametrize("encrypt", [False, True])
def test_a_replay_holds_the_frames_that_players_got(fleet, encrypt):
    node = fleet.add_node("socket")
    room = "../../界 x"
    ann, bob, _ = fleet.match(room, ["ann", "bob", "cy"], encrypt=encrypt, **BULKY)
    flood(ann, 10)
    fleet.ask("kick", room=room, player="cy")
    flood(bob, 10)
    ann.report_result(b"ann won")
    bob.report_result(b"\xff")
    closed = close(fleet, room)

    assert closed["results"] == {"ann": "ann won", "bob": {"hex": "ff"}}
    assert closed["results_agree"] is False and closed["seats"][0]["quality"]["packets_up"] > 0
    path = Path(closed["replay"]["path"])
    assert path.parent.parent == node.data_dir / "replays"
    assert closed["replay"]["complete"] and closed["replay"]["bytes"] == path.stat().st_size
    assert exported(fleet, path) == witnessed(ann)
    info = json.loads(fleet.cli("replay", "info", path, "--json").stdout)
    assert (info["room"], info["frames"], info["inputs"], info["reason"]) == (
        room, closed["frames"], 20, "closed")
    assert "bob" in fleet.cli("replay", "info", path).stdout

    library, replay, frame, numbers = sdk.library(), ctypes.c_void_p(), sdk.Frame(), []
    assert library.tickrelay_replay_open(ctypes.byref(replay), bytes(path)) == 0
    library.tickrelay_replay_next.restype = ctypes.c_bool
    while library.tickrelay_replay_next(replay, ctypes.byref(frame)):
        numbers.append(frame.number)
    library.tickrelay_replay_close(replay)
    assert numbers == list(ann.frames)


def test_a_torn_file_is_readable_and_control_continues_it(fleet):
    node = fleet.add_node("socket")
    ann, = fleet.match("m", ["ann"], **BULKY)
    flood(ann, 40)
    wait_until(lambda: replay_of(fleet, "m")["bytes"] > 30000, "written blocks")
    path = Path(replay_of(fleet, "m")["path"])
    node.control.kill()
    os.truncate(path, path.stat().st_size - 100)
    torn = verify(fleet, path)
    assert torn["damaged"] and torn["frames"] > 0 and "cut off" in torn["problem"]

    flood(ann, 10)
    node.control.start()
    assert close(fleet, "m")["replay"]["complete"]
    assert verify(fleet, path)["ok"] and exported(fleet, path) == witnessed(ann)
    assert "not a replay" in verify(fleet, node.config)["message"]


def test_frames_that_history_lost_while_control_was_away_are_a_reported_gap(fleet):
    node = fleet.add_node("socket")
    ann, = fleet.match("m", ["ann"], history_kb=128, **BULKY)
    flood(ann, 10)
    node.control.kill()
    flood(ann, 300)
    node.control.start()
    closed = close(fleet, "m")

    replay, frames = closed["replay"], exported(fleet, closed["replay"]["path"])
    assert not replay["complete"] and replay["frames_missing"] == closed["frames"] - len(frames) > 0
    assert frames.items() <= witnessed(ann).items() and closed["frames"] - 1 in frames
    assert verify(fleet, replay["path"])["frames_missing"] == replay["frames_missing"]


def test_there_can_be_far_more_open_replays_than_descriptors(fleet):
    node = fleet.add_node("socket", start=False)
    node.control.command[:0] = ["prlimit", "--nofile=32"]
    node.start()
    fleet.bots(rooms=100, players=1, seconds=1, input_bytes=600)
    status = node.wait_status(lambda status: status["replays"]["complete"] == 100)
    assert status["replays"]["write_errors"] == 0
    fleet.cli("replay", "verify", *node.data_dir.glob("replays/*/*"))


def test_a_full_disk_harms_no_match_and_a_replay_recovers_when_space_returns(fleet):
    node = fleet.add_node("socket", start=False)
    node.control.command[:0] = [
        "unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=512k none "$0" && exec "$@"',
        str(node.data_dir)]
    node.start()
    root = f"/proc/{node.control.process.pid}/root"
    ballast = Path(root + str(node.data_dir)) / "ballast"
    ballast.write_bytes(bytes(500 * 1024))

    (ann,), (bob,) = fleet.match("lost", ["ann"], **BULKY), fleet.match("saved", ["bob"], **BULKY)
    flood(ann, 30)
    flood(bob, 30)
    status = node.wait_status(lambda status: status["replays"]["write_errors"])
    assert status["state"] == "ready" and "No space" in node.control.log()
    lost = close(fleet, "lost")["replay"]
    assert not lost["complete"] and lost["frames_missing"] and "No space" in lost["error"]

    ballast.unlink()
    saved = close(fleet, "saved")["replay"]
    assert saved["complete"] and exported(fleet, root + saved["path"]) == witnessed(bob)
    assert (node.status()["replays"]["complete"], node.status()["replays"]["incomplete"]) == (1, 1)


def test_a_hung_disk_stalls_no_request_and_withholds_no_closing_event(fleet):
    node = fleet.add_node("socket")
    ticket = fleet.create("m", ["ann"], **BULKY)["ann"]
    path = Path(replay_of(fleet, "m")["path"])
    path.parent.mkdir(parents=True)
    os.mkfifo(path)  # opening it blocks, as a dead network mount would
    flood(fleet.player(ticket), 10)
    node.wait_status(lambda status: status["replays"]["queued_bytes"] > 4000)
    fleet.match("other", ["bob"])
    assert close(fleet, "m")["replay"]["error"] == "The disk was too slow"
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    node.wait_status(lambda status: status["replays"]["queued_bytes"] == 0)
    os.close(reader)
    assert close(fleet, "other")["replay"]["complete"]


def test_retention_deletes_the_old_then_the_oldest_and_nothing_foreign(fleet):
    node = fleet.add_node("socket", settings={"replays": {"max_mb": 1, "max_age_days": 2}})
    ann, = fleet.match("m", ["ann"], **BULKY)
    flood(ann, 10)
    wait_until(lambda: replay_of(fleet, "m")["bytes"], "a written block")
    live = Path(replay_of(fleet, "m")["path"])
    node.control.stop()

    def age(path, days):
        os.utime(path, (time.time() - days * 86400,) * 2)

    for name, days in [("notes.txt", 9), ("1-old-a.replay", 3), ("2-big-b.replay", 1.5),
                       ("3-big-c.replay", 1), ("4-big-d.replay", 0.5)]:
        (live.parent / name).write_bytes(bytes(400000 if "big" in name else 1))
        age(live.parent / name, days)
    node.control.start()
    swept = node.wait_status(lambda status: status["replays"]["files_deleted"])
    assert swept["replays"]["files_deleted"] == 2
    assert {path.name for path in live.parent.iterdir()} == {
        live.name, "notes.txt", "3-big-c.replay", "4-big-d.replay"}


def test_a_desync_and_the_clients_logs_are_stored_beside_the_replay(fleet):
    fleet.add_node("socket")
    ann, bob, cy = fleet.match("m", ["ann", "bob", "cy"], tick_hz=60)
    frame = bob.corrupt()
    event = fleet.wait_event("desync", frame=frame, players=["bob"], tie=False)
    for seat in range(3):
        log = Path(f"{event['logs']}seat-{seat}.log")
        wait_until(lambda: log.exists() and log.read_bytes().startswith(b"state "), log.name)
    assert json.loads(Path(event["logs"] + "json").read_text()) == event
    closed = close(fleet, "m")
    assert event["logs"].startswith(closed["replay"]["path"].removesuffix("replay"))
    assert [seat["desynced"] for seat in closed["seats"]] == [False, True, False]
