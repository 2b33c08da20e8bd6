"""Accounts for every key in Redis once the last room has closed, as docs/reference/redis-api.md has
them."""

from collections import namedtuple
from contextlib import suppress

from .waiting import eventually

HOUR_S, WEEK_S = 3600, 7 * 24 * 3600
ENDED_LIFE_S = 600
LENGTH_COMMANDS = {"stream": "XLEN", "list": "LLEN", "hash": "HLEN", "zset": "ZCARD"}

Rule = namedtuple("Rule", "life_s entries_max")


def rules_for(fleet):
    """By a key's name up to its first colon. Those that list open rooms must list none."""
    nodes, ended = len(fleet.nodes), len(ended_rooms(fleet))
    return {
        **dict.fromkeys(["requests", "inbox", "peer-rpc"], Rule(HOUR_S, 0)),
        **dict.fromkeys(["nodes", "profiles", "reap-times"], Rule(HOUR_S, nodes)),
        # With no region or label there is one pool.
        "pools": Rule(HOUR_S, nodes),
        "turns": Rule(HOUR_S, 1),
        # Each key of the directory has a sentinel.
        **dict.fromkeys(["instances", "deadlines"], Rule(HOUR_S, ended + 1)),
        **dict.fromkeys(["rooms", "room-names", "node-rooms", "offers"], Rule(HOUR_S, 1)),
        "ended-rooms": Rule(HOUR_S, len(fleet.events(event="closed")) + 1),
        "recovery": Rule(HOUR_S, 3 * nodes + 6),
        "format": Rule(HOUR_S, 1),
        "reply": Rule(60, 1),
        "done": Rule(300, 1),
        "events": Rule(WEEK_S, 111_000),
        "provoked": Rule(WEEK_S, 10_000),
    }


def ended_rooms(fleet):
    """Those that had moved are remembered for a while, until a deadline."""
    due = dict(fleet.redis.zrange(fleet.key("deadlines"), 0, -1, withscores=True))
    records = fleet.redis.hgetall(fleet.key("instances"))
    now_s = fleet.redis.time()[0] + 1
    return [instance for instance in due.keys() & records.keys()
            if instance and records[instance].startswith("ended\t")
            and due[instance] / 1000 <= now_s + ENDED_LIFE_S]


def take_stock(fleet):
    """Returns (kind, entries) for each key, and what is wrong."""
    rules, stock, flaws = rules_for(fleet), [], []
    for key in fleet.redis.keys():
        kind = key.removeprefix(fleet.key("")).partition(":")[0]
        form, life_s = fleet.redis.pipeline().type(key).ttl(key).execute()
        if form == "none":
            continue
        entries = 1 if form == "string" else fleet.redis.execute_command(LENGTH_COMMANDS[form], key)
        stock.append((kind, entries))
        if kind not in rules:
            flaws.append(f"{key} should not exist")
        elif not 0 <= life_s <= rules[kind].life_s:
            flaws.append(f"{key} has a TTL of {life_s}")
        elif entries > rules[kind].entries_max:
            flaws.append(f"{key} has {entries} entries, not {rules[kind].entries_max}")
        elif form == "stream" and any(group["pending"] or group["consumers"] > len(fleet.nodes)
                                      for group in fleet.redis.xinfo_groups(key)):
            flaws.append(f"{key} has pending entries, or too many consumers")
    return stock, flaws


def check_keys(fleet, journal):
    with suppress(AssertionError):
        eventually(lambda: not take_stock(fleet)[1], "the last chores")
    stock, flaws = take_stock(fleet)
    for kind in {kind for kind, _ in stock}:
        sizes = [entries for other, entries in stock if other == kind]
        journal.state("Redis at the end", kind, f"{len(sizes)} keys, {sum(sizes)} entries")
    assert not flaws, "; ".join(flaws)
