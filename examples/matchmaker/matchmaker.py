#!/usr/bin/python3
"""
A matchmaker to copy. It needs only redis-py.

Usage: matchmaker.py ROOM SEATS PLAYER...

The first SEATS players get tickets. The others wait, and take the seats of those who leave or
never come. REDIS_URL and TICKRELAY_FLEET say where the fleet is.
"""

from __future__ import annotations

import json
import os
import sys
import time
import uuid
from collections.abc import Iterator
from typing import Any

import redis

ATTEMPTS = 5
WAIT_S = 2
PAUSE_S = 0.5
AWAY = (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError)


class Refused(Exception):
    def __init__(self, reply: dict[str, Any]) -> None:
        super().__init__(f"{reply['error']}: {reply['message']}")
        self.code = reply["error"]


class Fleet:
    """Threads may share one. `client` can also be a RedisCluster, or a Sentinel's master."""

    def __init__(self, client: Any, name: str = "tickrelay") -> None:
        self.client = client
        self.prefix = f"{{{name}}}:"

    def request(self, op: str, **fields: Any) -> dict[str, Any]:
        # Every attempt has the same request_id, so the request acts once. The deadline keeps it
        # from acting after we have given up.
        text = json.dumps({"op": op, "request_id": str(uuid.uuid4()),
                           "deadline_ms": WAIT_S * 1000, **fields})
        for _ in range(ATTEMPTS):
            reply = self._attempt(text)
            if reply["ok"]:
                return reply
            if reply["error"] not in ("unavailable", "deadline_exceeded"):
                break
            time.sleep(PAUSE_S)
        raise Refused(reply)

    def _attempt(self, text: str) -> dict[str, Any]:
        cause = "no relay answered"
        try:
            entry = self.client.xadd(self.prefix + "requests", {"json": text})
            if popped := self.client.blpop(f"{self.prefix}reply:{entry}", WAIT_S):
                return dict(json.loads(popped[1]))
        except AWAY as error:
            cause = str(error)
        return {"ok": False, "error": "unavailable", "message": cause}

    def last_event(self) -> str:
        newest = self.client.xrevrange(self.prefix + "events", count=1)
        return str(newest[0][0]) if newest else "0"

    def events(self, after: str) -> Iterator[dict[str, Any]]:
        """An event can come twice, with the same "id"."""
        while True:
            try:
                streams = self.client.xread({self.prefix + "events": after}, block=WAIT_S * 1000)
            except AWAY:
                time.sleep(PAUSE_S)
                continue
            for after, fields in streams[0][1] if streams else []:
                yield json.loads(fields["json"])


def hand_out(player: str, ticket: str) -> None:
    """Yours sends it to that player alone, over the lobby's own secure connection."""
    print(json.dumps({"player": player, "ticket": ticket}), flush=True)


def backfill(fleet: Fleet, room: str, gone: str, player: str) -> None:
    try:
        hand_out(player, fleet.request("ticket", room=room, player=player, replaces=gone)["ticket"])
    except Refused as refusal:
        if refusal.code not in ("not_found", "wrong_state"):  # the match has just ended
            raise


def run_match(fleet: Fleet, room: str, players: list[str], waiting: list[str]) -> None:
    start = fleet.last_event()  # before the room exists, so that none of its events is missed
    created = fleet.request("create", room=room, players=players, tick_hz=30)
    for player, ticket in created["tickets"].items():
        hand_out(player, ticket)

    replaced = set()
    reported = {}  # a room that ends as relay_lost has no results in its last event
    for event in fleet.events(start):
        if event.get("instance") != created["instance"]:
            continue
        if event["event"] == "result":
            reported[event["player"]] = event["result"]
        if event["event"] == "closed":
            print(json.dumps({"closed": event["reason"], "results": event.get("results", reported),
                              "agreed": bool(event.get("results_agree"))}))
            return
        for gone in [event["player"]] if event["event"] == "left" else event.get("missing", []):
            if waiting and gone not in replaced:
                replaced.add(gone)
                backfill(fleet, room, gone, waiting.pop(0))


def main() -> None:
    if len(sys.argv) < 4 or not sys.argv[2].isdecimal():
        sys.exit("Usage: matchmaker.py ROOM SEATS PLAYER...")
    room, seats, names = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
    client = redis.Redis.from_url(os.environ.get("REDIS_URL", "redis://127.0.0.1:6379"),
                                  decode_responses=True, socket_timeout=2 * WAIT_S)
    try:
        run_match(Fleet(client, os.environ.get("TICKRELAY_FLEET", "tickrelay")), room,
                  names[:seats], names[seats:])
    except (Refused, redis.RedisError) as error:
        sys.exit(f"matchmaker: {error}")


if __name__ == "__main__":
    main()
