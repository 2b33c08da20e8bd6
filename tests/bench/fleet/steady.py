"""What the deployed workload costs while nothing goes wrong: control's time, and memory."""

import time
from pathlib import Path

from figures import Figure
from harness import usage

CONTROL_US_MAX = 20
WRITER_THREADS_MIN = 2
# A thread counts as a writer if it does this share of what the main thread does not.
WRITER_SHARE_MIN = 0.05
ROOM_KB_MAX = 100
TICK_HZ = 15
# By this age, every match has started and has its replay file.
WARM_AGE_S = 4
MEMORY_AGES_S = 16, 24


def thread_cpu_us(daemon):
    """By thread id. The main thread is first."""
    tasks = sorted(Path(f"/proc/{daemon.process.pid}/task").iterdir(),
                   key=lambda task: int(task.name) != daemon.process.pid)
    return {task.name: int((task / "schedstat").read_text().split()[0]) / 1000 for task in tasks}


def control_figures(before, after, room_seconds, speed):
    main, *others = [(us - before.get(thread, 0)) / room_seconds for thread, us in after.items()]
    writers = [cost for cost in others if cost > WRITER_SHARE_MIN * sum(others)]
    yield Figure("Control's CPU for a room-second", main + sum(others), "µs", CONTROL_US_MAX,
                 note=f"the matches ran at {speed:.2f} of real time")
    yield Figure("Control's threads that share the writing", len(writers),
                 at_least=WRITER_THREADS_MIN,
                 note=f"main thread {main:.1f} µs; writers "
                      f"{', '.join(f'{cost:.1f}' for cost in writers)} µs")


def check_workload(fleet, seconds):
    """A cheap figure means nothing unless the work was done."""
    status = fleet.owner.status()
    totals, replays = status["totals"], status["replays"]
    assert fleet.owner.order("census")["playing"] == fleet.rooms, "some rooms do not play"
    assert totals["inputs"] >= status["players"] * TICK_HZ * (seconds - 1), "inputs were not taken"
    assert not totals["desyncs"] and not replays["write_errors"], status
    assert replays["stored_bytes"], "no replay was written"


def stored_bytes(fleet):
    return fleet.owner.status()["replays"]["stored_bytes"]


def measure(fleet):
    owner, age_s = fleet.owner, WARM_AGE_S
    owner.age(age_s)
    fleet.wait_until_quiet(fleet.redis_server)
    stored_before = stored_bytes(fleet)
    before, began = thread_cpu_us(owner.control), time.monotonic()
    for next_age_s in MEMORY_AGES_S:
        owner.age(next_age_s - age_s)
        age_s = next_age_s
        yield Figure(f"The dataplane's memory for a room, at {age_s} s",
                     (fleet.dataplane_kb() - fleet.empty_dataplane_kb) / fleet.rooms, "KB",
                     ROOM_KB_MAX)
    after, played_s = thread_cpu_us(owner.control), age_s - WARM_AGE_S
    speed = played_s / (time.monotonic() - began)
    check_workload(fleet, age_s)
    yield from control_figures(before, after, fleet.rooms * played_s, speed)
    yield Figure("Replay bytes for a room-second",
                 (stored_bytes(fleet) - stored_before) / (fleet.rooms * played_s))
    yield Figure("Control's memory for a room",
                 usage.memory_kb(owner.control, "RssAnon") / fleet.rooms, "KB")
    yield Figure("Redis's memory for a room",
                 fleet.redis.info("memory")["used_memory"] / 1024 / fleet.rooms, "KB",
                 note="with the events and replies of the last minutes")


def skip(fleet):
    """Brings the rooms to the same age, unmeasured."""
    fleet.owner.age(MEMORY_AGES_S[-1], fast_forward=True)
