"""A replay is on the disk before `closed` calls it complete, and is never deleted in silence."""

import os
import re
from contextlib import contextmanager
from pathlib import Path

from harness import wait_until


@contextmanager
def syncs_traced(fleet, node, fault=None):
    """Gives a function that lists what control has begun to sync. Faults are strace's."""
    strace = fleet.daemon("strace", "strace", "--follow-forks", "--decode-fds=path",
                          "--trace=fsync", *([f"--inject=fsync:{fault}"] if fault else []),
                          f"--attach={node.control.process.pid}")
    strace.start()
    try:
        wait_until(lambda: "attached" in strace.log(), "strace")
        yield lambda: [Path(path) for path in re.findall(r"fsync\(\d+<(.*?)>", strace.log())]
    finally:
        strace.abandon()


def play_until_written(fleet, room):
    ann, = fleet.match(room, ["ann"], tick_hz=60, input_bytes_per_s=1000000)

    def replay_with_bytes():
        ann.send(os.urandom(1000))
        replay = fleet.ask("get", room=room)["replay"]
        return replay["bytes"] and replay
    return Path(wait_until(replay_with_bytes, "a written block")["path"])


def test_a_complete_replay_and_its_new_folders_have_been_synced(fleet):
    node = fleet.add_node("socket")
    with syncs_traced(fleet, node) as synced:
        fleet.match("m", ["ann"])
        fleet.ask("close", room="m")
        replay = fleet.wait_event("closed", room="m")["replay"]
        path = Path(replay["path"])
        assert replay["complete"]
        assert synced() == [node.data_dir, node.data_dir / "replays", path, path.parent]


def test_a_slow_sync_holds_back_only_its_closing_event(fleet):
    node = fleet.add_node("socket")
    path = play_until_written(fleet, "m")
    with syncs_traced(fleet, node, "delay_enter=60s") as synced:
        fleet.ask("close", room="m")
        wait_until(lambda: path in synced(), "the sync")
        play_until_written(fleet, "other")
        assert not fleet.events(event="closed")
    assert fleet.wait_event("closed", room="m")["replay"]["complete"]


def test_a_replay_whose_sync_fails_is_not_complete(fleet):
    node = fleet.add_node("socket")
    play_until_written(fleet, "m")
    with syncs_traced(fleet, node, "error=EIO"):
        fleet.ask("close", room="m")
        replay = fleet.wait_event("closed", room="m")["replay"]
    assert (replay["complete"], replay["error"]) == (False, "Input/output error")
    status = node.wait_status(lambda status: status["replays"]["incomplete"])
    assert status["replays"]["write_errors"] == 1


def test_old_replays_stay_by_default_and_each_cause_of_deletion_is_logged(fleet):
    node = fleet.add_node("socket", settings={"replays": {"max_mb": 1}}, start=False)
    folder = node.data_dir / "replays/2020-01-01"
    folder.mkdir(parents=True)
    for day, name in enumerate(["1-older-a.replay", "2-newer-b.replay"], 1):
        (folder / name).write_bytes(bytes(600000))
        os.utime(folder / name, (day * 86400,) * 2)
    node.start()
    node.wait_status(lambda status: status["replays"]["files_deleted"])
    assert [path.name for path in folder.iterdir()] == ["2-newer-b.replay"]
    assert ("deleted 1 file of 600000 bytes, last written up to 1970-01-02 00:00:00 UTC, because "
            "[replays] max_mb is 1") in node.control.log()

    node.control.stop()
    node.configure({"replays": {"max_age_days": 30}})
    node.control.start()
    wait_until(lambda: "because [replays] max_age_days is 30" in node.control.log(), "the log")
    assert not folder.exists()
