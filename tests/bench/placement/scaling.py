"""
What a placement costs Redis, by its own command statistics. One real control places the rooms.
The other nodes are simulated: they repeat its beat under their own names, and serve nothing.
"""

import json
import random
import re
import shlex
import statistics

from creation import add_requests
from harness import wait_until

# Many short rounds: the statistics count wall time, and the median round is not preempted.
ROUNDS = 101
ROUND_ROOMS = 16
LINES_HEARD_MAX = 200
LEASE_MS = 600000
REGIONS = ["eu", "us"]


def overhear_beat(fleet):
    """The words of the real node's next heartbeat. Its life and profile precede "again"."""
    monitor = fleet.redis.connection_pool.get_connection("MONITOR")
    monitor.send_command("MONITOR")
    heard = filter(None, (re.search(r'"EVALSHA".*"again".*', monitor.read_response())
                          for _ in range(LINES_HEARD_MAX)))
    words = shlex.split(next(heard)[0])
    monitor.disconnect()
    return words


def beat_of(words, real_name, number, dice):
    name = f"simulated-{number}"
    words, at = [word.replace(real_name, name) for word in words], words.index("again")
    *head, _, profile = words[:at]
    profile = {**json.loads(profile), "region": REGIONS[number % len(REGIONS)],
               "labels": ["simulated"], "load": round(dice.uniform(0.2, 0.6), 3)}
    return [*head, LEASE_MS, json.dumps(profile), *words[at:]]


def script_us(fleet, work):
    """Redis's time in scripts while `work` runs."""
    fleet.redis.config_resetstat()
    work()
    return fleet.redis.info("commandstats")["cmdstat_evalsha"]["usec"]


def costs(fleet, node_count):
    node = fleet.add_node("socket")
    words, dice = overhear_beat(fleet), random.Random(1)
    beats = [beat_of(words, node.name, number, dice) for number in range(node_count)]
    inboxes = [fleet.key(f"inbox:simulated-{number}") for number in range(node_count)]

    def send(commands):
        pipeline = fleet.redis.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        return pipeline.execute()

    def place(first):
        add_requests(fleet, range(first, first + ROUND_ROOMS), region=REGIONS[0],
                     labels=["simulated"])
        wait_until(lambda: not fleet.redis.xlen(fleet.key("requests")), "the placements")

    send(beats)
    placement_us = [script_us(fleet, lambda: place(turn * ROUND_ROOMS)) for turn in range(ROUNDS)]
    beat_us = [script_us(fleet, lambda: send(dice.choices(beats, k=ROUND_ROOMS)))
               for _ in range(ROUNDS)]
    placed = send(["XLEN", inbox] for inbox in inboxes)
    assert sum(placed) == ROUNDS * ROUND_ROOMS, "not every room went to a simulated node"
    return {"nodes": node_count, "nodes_given_rooms": sum(map(bool, placed)),
            "placement_us": round(statistics.median(placement_us) / ROUND_ROOMS),
            "beat_us": round(statistics.median(beat_us) / ROUND_ROOMS)}
