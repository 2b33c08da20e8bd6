"""A control that stands still, and a wall clock that jumps."""

import os
import signal
import time
from pathlib import Path

from harness import wait_until

DAY_S = 86400


class WallClock:
    """Gives daemons that are not started yet a wall clock of their own, by libfaketime."""

    def __init__(self, folder, *daemons):
        self.path = folder / "clock"
        self.set(0)
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        for daemon in daemons:
            # With libc's malloc, since Redis's own reads the clock while libfaketime starts.
            daemon.command[:0] = [
                "env", f"LD_PRELOAD={library} libc.so.6", f"FAKETIME_TIMESTAMP_FILE={self.path}",
                "FAKETIME_NO_CACHE=1", "DONT_FAKE_MONOTONIC=1", "NO_FAKE_STAT=1"]

    def set(self, ahead_s):
        draft = self.path.with_suffix(".new")
        draft.write_text(f"{ahead_s:+}\n")
        draft.replace(self.path)


def assert_unbroken(fleet, player):
    fleet.ask("close", room="m")
    closed = fleet.wait_event("closed", room="m")
    player.wait_event("closed")
    assert list(player.frames) == list(range(closed["frames"])) and closed["replay"]["complete"]
    assert closed["reason"] == "closed" and player.info().reconnects == 0


def test_a_stepped_wall_clock_ends_no_match_and_voids_no_ticket(fleet):
    node = fleet.add_node("socket", start=False)
    clock = WallClock(fleet.folder, node.control, node.dataplane)
    node.start()
    ann, = fleet.match("m", ["ann"], tick_hz=60, time_limit_s=600)
    ticket = fleet.ticket("m", "bob")

    for steps, ahead_s in enumerate([400 * DAY_S, -400 * DAY_S], 1):
        clock.set(ahead_s)
        node.wait_status(lambda status: status["clock_steps"] == steps)
        fleet.player(ticket).wait_frame(ann.play_on(5))
        ticket = fleet.ticket("m", f"guest{steps}")
    assert f"stepped by {-800 * DAY_S} s" in node.control.log()
    assert_unbroken(fleet, ann)


def test_a_step_of_redis_s_clock_ends_no_match(fleet):
    fleet.redis_server.kill()
    clock = WallClock(fleet.folder, fleet.redis_server)
    fleet.start_redis()
    fleet.add_node("socket")
    ann, = fleet.match("m", ["ann"], tick_hz=60)
    for ahead_s in [400 * DAY_S, 0]:
        clock.set(ahead_s)
        assert abs(fleet.redis.time()[0] - time.time() - ahead_s) < 60
        wait_until(lambda: fleet.request("get", room="m")["ok"], "the room to be listed")
        fleet.create(f"at-{ahead_s}", ["bob"])
    assert_unbroken(fleet, ann)


def test_a_step_forward_deletes_replays_only_for_space(fleet):
    node = fleet.add_node("socket", start=False,
                          settings={"replays": {"max_mb": 1, "max_age_days": 2}})
    clock = WallClock(fleet.folder, node.control)
    folder = node.data_dir / "replays/2025-01-01"
    folder.mkdir(parents=True)
    for name, age_s in [("1-older-a.replay", 200), ("2-newer-b.replay", 100)]:
        (folder / name).write_bytes(bytes(600000))
        os.utime(folder / name, (time.time() - age_s,) * 2)
    node.control.start()
    node.wait_status(bool)
    clock.set(400 * DAY_S)
    node.start_dataplane()  # the first sweep waits for it
    node.wait_status(lambda status: status["replays"]["files_deleted"])
    assert [path.name for path in folder.iterdir()] == ["2-newer-b.replay"]


def test_a_stalled_control_costs_no_frame_no_join_and_no_request(fleet):
    node = fleet.add_node("socket")
    ann, = fleet.match("m", ["ann"], tick_hz=60)
    ticket = fleet.ticket("m", "bob")
    node.control.signal(signal.SIGSTOP)
    request = fleet.send('{"op": "create", "room": "next", "players": ["cy"]}')
    fleet.player(ticket).wait_frame(ann.play_on(5))
    wait_until(lambda: fleet.redis.zscore(fleet.key("nodes"), node.name) < time.time() * 1000,
               "the lease to lapse")
    ann.play_on(5)
    node.control.signal(signal.SIGCONT)

    assert fleet.reply(request)["ok"]
    fleet.wait_event("joined", room="m", player="bob")
    assert node.total("events_lost") == 0
    assert_unbroken(fleet, ann)
