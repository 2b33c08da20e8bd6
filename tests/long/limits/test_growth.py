"""Ten times the job may cost ten times the time and memory, and a margin for caches and noise."""
# flake8: noqa: F811

import json
import re
from collections import namedtuple
from statistics import median
from subprocess import PIPE, Popen

import pytest

from conftest import fleet, private_network  # noqa: F401
from harness import program, replay_files, run, wait_until
from harness.processes import ROOT
from harness.usage import cpu_ms, memory_kb

Cost = namedtuple("Cost", "work peak_kb")
RATIO_MAX = {"instructions": 11, "CPU ms": 15, "memory": 11}
POSITIONS = {"properties": [{"name": "position", "type": "f32", "length": 2}]}


@pytest.fixture
def compare(capsys):
    """Prints a row of a table, and judges it."""
    def judge(job, size, unit, small, large):
        work, memory = large.work / small.work, large.peak_kb / small.peak_kb
        with capsys.disabled():
            print(f"\n| {job} | {size:,} | {small.work:,.{2 * (unit == 'CPU ms')}f} {unit} "
                  f"| {work:.1f} | {small.peak_kb / 1024:.1f} | {memory:.1f} |", end=" ")
        assert work <= RATIO_MAX[unit] and memory <= RATIO_MAX["memory"]
    return judge


def timed(*command):
    user_s, system_s, peak_kb = run("time", "-f", "%U %S %M", *command).stderr.split()[-3:]
    return Cost((float(user_s) + float(system_s)) * 1000, int(peak_kb))


def counted(*command, from_start=True):
    said = run("valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null",
               f"--collect-atstart={'yes' if from_start else 'no'}", *command).stderr
    return Cost(int(re.search(r"Collected : (\d+)", said)[1]), timed(*command).peak_kb)


@pytest.mark.parametrize("job, name, size", [
    ("The engine seats players", "players", 204),
    ("A snapshot's bytes, from donor to latecomer", "snapshot", 400000),
    ("The bytes of 50 reliable messages, each", "messages", 6400),
    ("Entities, spawned and sent to two players over 8 s", "entities", 1600)])
def test_engine_and_client(compare, job, name, size):
    compare(job, size, "instructions", *[
        counted(program("limits-jobs"), name, each, from_start=False)
        for each in (size, 10 * size)])


def replays(folder, frames):
    inputs = b"".join(bytes([seat, 10, *range(10)]) for seat in range(10))
    for count in frames, 10 * frames:
        path = folder / f"{count}.replay"
        path.write_bytes(replay_files.replay_of(count, inputs))
        yield path


@pytest.mark.parametrize("verb, frames", [("verify", 27000), ("export", 100)])
def test_replays(compare, tmp_path, verb, frames):
    compare(f"Frames in `replay {verb}`", frames, "instructions", *[
        counted(program("tickrelay"), "replay", verb, path) for path in replays(tmp_path, frames)])


def test_replays_in_typescript(compare, tmp_path):
    compare("Frames of a replay in TypeScript", 27000, "CPU ms", *[
        timed(*replay_files.TYPESCRIPT_READER, path) for path in replays(tmp_path, 27000)])


@pytest.mark.parametrize("job, name, size, settings", [
    ("A snapshot's bytes", "snapshot", 400000,
     {"snapshot_kb": 4096, "snapshot_interval_ms": 5000, "start_timeout_ms": 0}),
    ("The bytes of 50 reliable messages", "messages", 6400, {"mail_bytes_per_s": 1 << 24}),
    ("Entities", "entities", 1600,
     {"mode": "state", "schema": POSITIONS, "entities": 16384, "entities_per_seat": 16384,
      "input_bytes_per_s": 1 << 20, "view_bytes_per_s": 1 << 20})])
def test_the_client_in_typescript(compare, fleet, job, name, size, settings):
    fleet.add_node("socket")

    def cost(each):
        room = f"m{each}"
        tickets = fleet.create(room, list("abc"), **settings)
        command = ["timeout", "60", "node", ROOT / "client/web/build/growth.js", name, str(each)]
        with Popen([*command, *tickets.values()], stdin=PIPE, stdout=PIPE, text=True) as clients:
            if name == "snapshot":
                wait_until(lambda: fleet.ask("get", room=room)["snapshot_frame"], "a snapshot")
            work, peak_kb = clients.communicate("go\n")[0].split()
        return Cost(float(work), int(peak_kb))
    compare(f"{job}, in TypeScript", size, "CPU ms", cost(size), cost(10 * size))


def test_settings(compare, fleet):
    config = fleet.add_node("socket", start=False).config
    text = config.read_text()

    def cost(size):
        config.write_text(text + "# a note\n" * ((size - len(text)) // 9))
        return counted(program("tickrelay-control"), "--check", "--config", config)
    compare("Bytes of settings", 6400, "instructions", cost(6400), cost(64000))


def spent(daemons, action, times=1):
    """The median, since the daemons' own timers now and then fall into one of the times."""
    def once():
        before = sum(map(cpu_ms, daemons))
        action()
        return sum(map(cpu_ms, daemons)) - before
    return Cost(median(once() for _ in range(times)),
                sum(memory_kb(daemon, "VmHWM") for daemon in daemons))


def large_node(fleet):
    return fleet.add_node("socket", settings={
        "dataplane": {"max_rooms": 4096, "max_players": 65536}, "node": {"region": "eu"},
        "replays": {"enabled": "no"}})


def test_players_in_a_request(compare, fleet):
    control = large_node(fleet).control

    def cost(count):
        players = [{"name": f"player-{i}", "metadata": {"skin": i}, "pings": {"eu": 20, "us": 90}}
                   for i in range(count)]

        def create():
            fleet.create("m", players, mode="state", schema=POSITIONS)
            fleet.ask("close", room="m")
        return spent([control], create, 5)
    compare("Players in a `create`, in control", 204, "CPU ms", cost(204), cost(2040))


def open_rooms(fleet, numbers):
    sent = [fleet.send(json.dumps({"op": "create", "room": f"m{number}", "history_kb": 64,
                                   "players": list("abcdefghij"), "start_timeout_ms": 600000}))
            for number in numbers]
    assert all(fleet.reply(each)["ok"] for each in sent)


def test_rooms(compare, fleet):
    node = large_node(fleet)

    def list_all(page):
        page_now = page(None)
        while page_now["next"]:
            page_now = page(page_now["next"])

    def costs(numbers):
        everyone = [node.control, node.dataplane, fleet.redis_server]
        return {
            "Rooms created on a node": spent(everyone, lambda: open_rooms(fleet, numbers)),
            "Rooms in `list`, all pages": spent(
                [node.control, fleet.redis_server],
                lambda: list_all(lambda after: fleet.ask("list", after=after)), 20),
            "Rooms in `/rooms`, all pages": spent([node.control], lambda: list_all(
                lambda after: json.loads(node.get(f"/rooms?limit=400&after={after or ''}")[1])),
                20),
            "Rooms behind `/status`": spent([node.control], node.status, 5),
            "Rooms behind `/metrics`": spent([node.control], lambda: node.get("/metrics"), 5)}
    small, large = costs(range(400)), costs(range(400, 4000))
    first = next(iter(small))
    large[first] = large[first]._replace(work=small[first].work + large[first].work)
    for job in small:
        compare(job, 400, "CPU ms", small[job], large[job])
