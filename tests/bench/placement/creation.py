"""Rooms of ten on two real nodes, from the XADD to the reply that has the tickets."""

import json
import os
import time
from pathlib import Path

from harness import wait_until

NODES = 2
ROOMS = 6000
IN_FLIGHT = 256
PLAYERS = [f"player-{number}" for number in range(10)]
HISTORY_KB = 256
PERCENTILES = {"p50": 0.5, "p90": 0.9, "p99": 0.99, "p99.9": 0.999}
TIMEOUT_S = 120


def add_requests(fleet, numbers, **fields):
    pipeline = fleet.redis.pipeline(transaction=False)
    for number in numbers:
        request = {"op": "create", "room": f"room-{number}", "request_id": str(number),
                   "players": PLAYERS, "history_kb": HISTORY_KB,
                   "start_timeout_ms": TIMEOUT_S * 1000, **fields}
        pipeline.xadd(fleet.key("requests"), {"json": json.dumps(request)})
    pipeline.execute()


def start_nodes(fleet):
    space = {"max_rooms": ROOMS, "max_players": 16 * ROOMS, "history_mb": ROOMS}
    for _ in range(NODES):
        fleet.add_node("socket", settings={"dataplane": space})


def create_rooms(fleet, allowed):
    """`allowed(answered)` is how many may have been sent by now. Returns when each was answered."""
    stream, cursor = fleet.key("answers"), "0"
    sent, answered_at = 0, {}
    deadline = time.monotonic() + TIMEOUT_S
    while len(answered_at) < ROOMS:
        assert time.monotonic() < deadline, f"only {len(answered_at)} rooms in {TIMEOUT_S} s"
        due = min(allowed(len(answered_at)), ROOMS)
        add_requests(fleet, range(sent, due), reply_to=stream)
        sent = due
        streams = fleet.redis.xread({stream: cursor})
        now = time.monotonic()
        for cursor, fields in streams[0][1] if streams else []:
            reply = json.loads(fields["json"])
            assert reply["ok"] and len(reply["tickets"]) == len(PLAYERS), reply
            answered_at[int(reply["request_id"])] = now
        # Redis times a blocked read in tenths of a second, which is too coarse for pacing.
        time.sleep(0.001)
    wait_until(lambda: sum(node.status()["rooms"] for node in fleet.nodes) == ROOMS, "every room")
    return answered_at


def cpu_seconds(fleet):
    def used(daemon):
        fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    return {"redis": used(fleet.redis_server),
            "control": sum(used(node.control) for node in fleet.nodes),
            "dataplane": sum(used(node.dataplane) for node in fleet.nodes)}


def flat_out(fleet):
    start_nodes(fleet)
    cpu_before, began = cpu_seconds(fleet), time.monotonic()
    ended = max(create_rooms(fleet, lambda answered: answered + IN_FLIGHT).values())
    return {"rooms": ROOMS, "nodes": NODES, "rooms_per_s": round(ROOMS / (ended - began)),
            "cpu_us_per_room": {name: round((used - cpu_before[name]) / ROOMS * 1e6)
                                for name, used in cpu_seconds(fleet).items()}}


def paced(fleet, rate):
    """A latency counts from when the request was due, so a stall can't hide by slowing the load."""
    start_nodes(fleet)
    began = time.monotonic()
    answered_at = create_rooms(fleet, lambda _: int((time.monotonic() - began) * rate) + 1)
    latencies = sorted(at - began - number / rate for number, at in answered_at.items())
    return {"rooms": ROOMS, "offered_per_s": rate,
            "latency_ms": {name: round(latencies[int(share * ROOMS)] * 1000, 1)
                           for name, share in PERCENTILES.items()}}
