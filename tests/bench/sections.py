"""What is measured. Each section holds both sides of its ratios, so it can be run alone."""

import json
import os
import subprocess
from pathlib import Path

from gateway_trial import CARRIERS, TARGETS, gateway_trial
from programs import CPUS, build, dpdk, enet, floor, kernel, over_veth, virtio

PLAYERS = 100_000
SEATS = 10
TICKS = 40
ROUNDS = 3
# About as many as one core can hold through the kernel. More would only make it slower.
KERNEL_ROOMS = 1000
# As copy_below: the log is never put in packet memory.
NEVER_SHARE = 1200
GATEWAY_PLAYERS = 2000
COPY_PLAYERS = 30_000
STATE_ROOM = {"bare": True, "state": 4, "tick_hz": 20, "rooms": 1, "seats": 2000, "ticks": 100}
STATE_ROUNDS = 9
REAL_TIME_ROOMS_FIRST = 8000
REAL_TIME_TRIALS = 7
REAL_TIME_SHARE = 0.7


def mean(run, series="ns"):
    return run[series]["mean"]


def core_share(run):
    return mean(run) * run["rooms"] * run["seats"] * run["tick_hz"] / 1e9


def middle(runs):
    return sorted(runs, key=mean)[len(runs) // 2]


def beside_the_floor(*flags):
    """In turns, so that a busy spell of the machine falls on both."""
    paths, floors = [], []
    for _ in range(ROUNDS):
        paths.append(dpdk(*flags))
        floors.append(floor(paths[0]["rooms"], paths[0]["seats"]))
    return {"floor": middle(floors), "dpdk": middle(paths)}


def reference():
    runs = {**beside_the_floor(), "sockets": kernel(rooms=KERNEL_ROOMS, ticks=TICKS),
            "enet": enet(), "forged": dpdk(forge=True, ticks=20)}
    return runs | ({"virtio": virtio(ticks=TICKS)} if len(CPUS) > 1 else {})


def rooms():
    """The two sizes that a goal compares take turns, as one run of a size varies by a fifth."""
    runs = {count: [] for count in (1000, 3000, 10_000, 30_000, 100_000)}
    for count in [*runs, *[10_000, 100_000] * (ROUNDS - 1)]:
        runs[count].append(dpdk(rooms=count, ticks=TICKS))
    return [{"dpdk": middle(tries), "floor": floor(count, SEATS)} for count, tries in runs.items()]


def seats():
    return [dpdk(rooms=PLAYERS // count, seats=count, ticks=TICKS) for count in (2, 10, 64, 128)]


def rates():
    return [dpdk(tick_hz=tick_hz, ticks=TICKS) for tick_hz in (15, 30, 60)]


def features():
    """The shapes take turns, so that a busy spell of the machine falls on all."""
    but_encryption = {"bare": True, "hashes": True, "standby": True, "replay": True, "loss": 5,
                      "lossy": 20}
    shapes = {"deployed": {}, "unencrypted": but_encryption, "bare": {"bare": True},
              **{name: {"bare": True, name: True} for name in ("encrypt", "hashes", "standby")},
              "light_loss": {"bare": True, "loss": 1}, "loss": {"bare": True, "loss": 5}}
    runs = {name: [] for name in shapes}
    for name in [*shapes] + ["deployed", "unencrypted"] * (ROUNDS - 1):
        runs[name].append(dpdk(**shapes[name], ticks=TICKS))
    return {name: middle(tries) for name, tries in runs.items()}


def state():
    """The shapes take turns, so that a busy spell of the machine falls on all."""
    shapes = {"small": {"seats": 200, "ticks": 500}, "many_small": {"seats": 200, "rooms": 10},
              "large": {}, "dense": {"state": 8}, "loss": {"loss": 5},
              "encrypt": {"encrypt": True}}
    runs = {name: [] for name in shapes}
    for name in [*shapes] * ROUNDS + ["small", "large", "encrypt"] * (STATE_ROUNDS - ROUNDS):
        runs[name].append(dpdk(**STATE_ROOM | shapes[name]))
    return {name: middle(tries) for name, tries in runs.items()}


def lanes():
    return dpdk(versus_portable=True, ticks=2 * TICKS)


def copy():
    """On the virtio driver, in separate runs, since copying also changes how the port is set up."""
    if len(CPUS) < 2:
        return {"skipped": "it needs two processors"}
    rows = []
    for count, size in (2, 16), (SEATS, 16), (SEATS, 52), (64, 16):
        shape = {"rooms": COPY_PLAYERS // count, "seats": count, "input_bytes": size,
                 "ticks": TICKS}
        runs = [[virtio(**shape, copy_below=limit) for limit in (0, NEVER_SHARE)]
                for _ in range(ROUNDS)]
        rows.append(dict(zip(("shared", "copied"), map(middle, zip(*runs)))))
    return rows


def cores():
    if len(CPUS) < 2:
        return {"skipped": "it needs two processors"}
    return {"one": dpdk(ticks=TICKS), "two": dpdk(cores=2, ticks=TICKS),
            "hand_off": dpdk(cores=2, hand_off=True, ticks=TICKS)}


def memory():
    """The slope between two sizes, which leaves out what a relay needs however small it is."""
    small, large = dpdk(rooms=1000, ticks=20), dpdk(rooms=11_000, ticks=20)
    sizes = large["memory"]
    room = ((sizes["resident_bytes"] - small["memory"]["resident_bytes"])
            / (large["rooms"] - small["rooms"]))
    history = sizes["room_log_bytes"] + sizes["room_spare_bytes"] + sizes["room_chunk_bytes"]
    records = sizes["room_budget_bytes"] - sizes["room_log_bytes"]
    return {"room_seats": sizes["room_seats"], "room_log_bytes": sizes["room_log_bytes"],
            "room_bytes": round(room), "room_history_bytes": history,
            "room_records_bytes": records, "room_tables_bytes": round(room - history - records),
            "base_bytes": round(sizes["resident_bytes"] - room * large["rooms"])}


def veth():
    if os.geteuid() or Path("/proc/self/uid_map").read_text().split()[2] == "1":
        return {"skipped": "af_xdp loads a BPF program, which only the machine's root may do"}
    return {name: over_veth(name == "af_xdp", rooms=KERNEL_ROOMS, ticks=TICKS)
            for name in ("af_xdp", "sockets")}


def real_time():
    """Doubles the rooms until a trial fails, then halves the difference."""
    if len(CPUS) < 2:
        return {"skipped": "it needs two processors"}
    trials, held, failed = [], None, None
    for _ in range(REAL_TIME_TRIALS):
        most = held["rooms"] if held else 0
        count = (most + failed["rooms"]) // 2 if failed else 2 * most or REAL_TIME_ROOMS_FIRST
        trials.append(dpdk(real_time=True, rooms=count, ticks=60))
        held, failed = (trials[-1], failed) if trials[-1]["held"] else (held, trials[-1])
    if not held:
        return {"skipped": "the machine was too busy to hold any load"}
    eased = dpdk(real_time=True, rooms=round(REAL_TIME_SHARE * held["rooms"]), ticks=150)
    return {"most": held, "too_many": failed, "eased": eased,
            "trials": [[trial["rooms"], trial["held"]] for trial in trials]}


def gateway():
    if len(CPUS) < 2:
        return {"skipped": "it needs two processors"}
    build(*TARGETS)
    relays, loaded = [], {carrier: [] for carrier in CARRIERS}
    for _ in range(ROUNDS):
        relays.append(kernel(rooms=GATEWAY_PLAYERS // SEATS, ticks=TICKS))
        for carrier, tries in loaded.items():
            tries.append(gateway_trial(GATEWAY_PLAYERS, carrier))
    return {"sockets": middle(relays), "runs": [
        *(gateway_trial(100, carrier) for carrier in CARRIERS),
        *(sorted(tries, key=lambda run: run["cpu_ns"])[ROUNDS // 2] for tries in loaded.values()),
        *(gateway_trial(GATEWAY_PLAYERS, carrier, threads=2)
          for carrier in ("wss", "webtransport"))]}


def node():
    """tests/bench/fleet/run, whose misses are among its figures."""
    done = subprocess.run([Path(__file__).with_name("fleet") / "run", "--json"],
                          stdout=subprocess.PIPE)
    return json.loads(done.stdout)


SECTIONS = {section.__name__: section for section in (
    reference, rooms, seats, rates, features, state, lanes, copy, cores, memory, veth,
    real_time, gateway, node)}
