#!/usr/bin/python3
"""
A backend's client of the relays, to copy. It is the twin of the npm package's `Fleet`, and needs
only redis-py.

As a program, it runs one match: fleet.py ROOM PLAYER...
REDIS_URL and TICKRELAY_FLEET say where the fleet is.
"""

from __future__ import annotations

import json
import os
import queue
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from functools import partialmethod
from typing import Any

import redis

ATTEMPT_S = 3.0  # longer than a node holds a request
PAUSE_S = 0.2
BLOCK_MS = 1000
REQUEST_BYTES_MAX = 2 * 1024 * 1024
IDS_REMEMBERED = 50_000
FAILURES = (redis.RedisError, redis.exceptions.RedisClusterException)
FORBIDDEN = (redis.AuthenticationError, redis.exceptions.NoPermissionError)

Json = dict[str, Any]


class FleetError(Exception):
    """Only after the code `unavailable` may the request have acted."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code


def refusal(error: Exception) -> Json:
    code = "forbidden" if isinstance(error, FORBIDDEN) else "unavailable"
    return {"ok": False, "error": code, "message": str(error)}


def encode(request: Json) -> bytes:
    """A node can't tell where to send its refusal of a request that it can't read."""
    try:
        text = json.dumps(request, ensure_ascii=False, allow_nan=False).encode()
    except ValueError as error:
        raise FleetError("invalid_request", str(error)) from None
    if len(text) > REQUEST_BYTES_MAX:
        raise FleetError("invalid_request", f"it is more than {REQUEST_BYTES_MAX} bytes; send less")
    if not request["request_id"].isprintable() or not 0 < len(request["request_id"].encode()) < 129:
        raise FleetError("invalid_request", "request_id: give 1 to 128 bytes on one line")
    return text


class Fleet:
    """
    Threads may share one, and all their replies come on one connection. Make `client` with
    decode_responses and a socket_timeout. It can also be a RedisCluster, or a Sentinel's master.
    """

    def __init__(self, client: Any, name: str = "tickrelay", timeout_s: float = 10) -> None:
        self._client, self._prefix, self._timeout_s = client, f"{{{name}}}:", timeout_s
        self._reply_key = f"{self._prefix}replies:{uuid.uuid4()}"
        self._waiting: dict[queue.SimpleQueue[Json], str] = {}
        self._disconnected = threading.Event()
        threading.Thread(target=self._read_replies, daemon=True).start()

    def request(self, op: str, **fields: Any) -> Json:
        """Each attempt has the same request_id, so it acts once, and a deadline, so not late."""
        fields = {"request_id": str(uuid.uuid4()), **fields, "op": op, "reply_to": self._reply_key}
        give_up_at = time.monotonic() + self._timeout_s
        while True:
            left_s = give_up_at - time.monotonic()
            reply = self._attempt(fields, min(ATTEMPT_S, max(PAUSE_S, left_s)))
            if reply["ok"]:
                return reply
            if reply["error"] not in ("unavailable", "deadline_exceeded"):
                raise FleetError(reply["error"], reply["message"])
            if time.monotonic() + PAUSE_S >= give_up_at or self._disconnected.wait(PAUSE_S):
                raise FleetError("unavailable", reply["message"])

    create = partialmethod(request, "create")
    join = partialmethod(request, "join")
    ticket = partialmethod(request, "ticket")
    get = partialmethod(request, "get")
    list = partialmethod(request, "list")
    find = partialmethod(request, "find")
    kick = partialmethod(request, "kick")
    start = partialmethod(request, "start")
    pause = partialmethod(request, "pause")
    resume = partialmethod(request, "resume")
    close = partialmethod(request, "close")
    nodes = partialmethod(request, "nodes")
    drain = partialmethod(request, "drain")
    undrain = partialmethod(request, "undrain")

    def cursor(self) -> str:
        """Of the newest event. Take it before a create, so as to miss none of that room's."""
        newest = self._client.xrevrange(self._prefix + "events", count=1)
        return str(newest[0][0]) if newest else "0"

    def events(self, after: str | None = None) -> Iterator[Json]:
        """Each has a "cursor" to go on from. What a node publishes again is left out."""
        cursor = after or self.cursor()
        seen: dict[str, None] = {}
        while not self._disconnected.is_set():
            try:
                entries = self._read(self._prefix + "events", cursor)
            except FORBIDDEN as error:
                raise FleetError("forbidden", str(error)) from None
            for cursor, event in entries:
                if event["id"] not in seen:
                    seen[event["id"]] = None
                    yield {**event, "cursor": cursor}
                if len(seen) > IDS_REMEMBERED:
                    del seen[next(iter(seen))]

    def disconnect(self) -> None:
        self._disconnected.set()

    def _attempt(self, fields: Json, wait_s: float) -> Json:
        text = encode({**fields, "deadline_ms": int(wait_s * 1000)})
        answers: queue.SimpleQueue[Json] = queue.SimpleQueue()
        self._waiting[answers] = fields["request_id"]
        try:
            self._client.xadd(self._prefix + "requests", {"json": text})
            return answers.get(timeout=wait_s)
        except queue.Empty:
            return refusal(TimeoutError(f"no node answered {self._prefix}requests"))
        except FAILURES as error:
            return refusal(error)
        finally:
            del self._waiting[answers]

    def _read(self, key: str, after: str) -> Sequence[tuple[str, Json]]:
        """Nothing while Redis is away."""
        try:
            streams = self._client.xread({key: after}, count=512, block=BLOCK_MS)
        except FORBIDDEN:
            raise
        except FAILURES:
            time.sleep(PAUSE_S)
            return []
        return [(entry, json.loads(fields["json"]))
                for _, entries in streams or [] for entry, fields in entries]

    def _answer(self, reply: Json, request_id: str | None) -> None:
        for answers, awaited in self._waiting.copy().items():
            if request_id in (awaited, None):
                answers.put(reply)

    def _read_replies(self) -> None:
        """Replies hold tickets, so each is deleted once it is read."""
        while not self._disconnected.is_set():
            try:
                entries = self._read(self._reply_key, "0")
                for _, reply in entries:
                    self._answer(reply, reply.get("request_id", ""))
                if entries:
                    self._client.xdel(self._reply_key, *(entry for entry, _ in entries))
            except FAILURES as error:  # never `forbidden`, since the requests may have acted
                self._answer({**refusal(error), "error": "unavailable"}, None)
                time.sleep(PAUSE_S)


def run_match(fleet: Fleet, room: str, players: list[str]) -> None:
    cursor = fleet.cursor()
    created = fleet.create(room=room, players=players, tick_hz=30, close_on_results=True)
    # Yours sends each ticket to its player alone, over a secure connection.
    print(json.dumps({"tickets": created["tickets"]}), flush=True)

    reported = {}  # a room that ends as relay_lost has no results in its last event
    for event in fleet.events(cursor):
        if event["instance"] != created["instance"]:
            continue
        if event["event"] == "result":
            reported[event["player"]] = event["result"]
        if event["event"] == "closed":
            print(json.dumps({"closed": event["reason"], "results": event.get("results", reported),
                              "agreed": bool(event.get("results_agree"))}))
            return


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit("Usage: fleet.py ROOM PLAYER...")
    client = redis.Redis.from_url(os.environ.get("REDIS_URL", "redis://127.0.0.1:6379"),
                                  decode_responses=True, socket_timeout=ATTEMPT_S)
    try:
        run_match(Fleet(client, os.environ.get("TICKRELAY_FLEET", "tickrelay")), sys.argv[1],
                  sys.argv[2:])
    except (FleetError, redis.RedisError) as error:
        sys.exit(f"fleet.py: {error}")


if __name__ == "__main__":
    main()
