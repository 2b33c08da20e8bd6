"""A steady stream of requests, each of which must get exactly one reply."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from .processes import wait_until

ROOMS_MAX = 1000
ROOMS_PER_S = 50


class Load:
    """
    Creates rooms, and closes them, while its block runs. A close that acted twice would be
    refused. `submit` adds a request to the stream, and returns whether it surely did.
    """

    def __init__(self, fleet, submit, closes=True):
        self.fleet, self.submit, self.closes = fleet, submit, closes
        self.stream = fleet.key("answers")
        self.sent = []
        self.seen_answered = set()
        self.running = True

    def __enter__(self):
        self.pool = ThreadPoolExecutor(1)
        self.sender = self.pool.submit(self._run)
        return self

    def _send(self, op, room, **fields):
        request_id = f"{op}-{room}"
        if self.submit(json.dumps({"op": op, "room": str(room), "request_id": request_id,
                                   "reply_to": self.stream, **fields})):
            self.sent.append(request_id)

    def _run(self):
        oldest = 0
        for room in range(ROOMS_MAX):
            if not self.running:
                return
            self._send("create", room, players=["ann"], replay=False)
            if self.closes and f"create-{oldest}" in self.seen_answered:
                self._send("close", oldest)
                oldest += 1
            time.sleep(1 / ROOMS_PER_S)

    def replies(self):
        return [json.loads(entry["json"]) for _, entry in self.fleet.redis.xrange(self.stream)]

    def answered(self):
        self.seen_answered = {reply["request_id"] for reply in self.replies()}
        return self.seen_answered

    def go_on(self):
        """Waits for the replies to some requests that are not sent yet."""
        goal = len(self.sent) + 30
        wait_until(lambda: self.sender.done() or len(self.sent) >= goal, "more requests")
        wait_until(lambda: self.answered() >= set(self.sent[:goal]), "their replies")

    def __exit__(self, failure, *_):
        self.running = False
        self.pool.shutdown()
        self.sender.result()
        if not failure:
            wait_until(lambda: not self.fleet.redis.xlen(self.fleet.key("requests")), "the rest")
            wait_until(lambda: self.answered() >= set(self.sent), "every reply")
            assert len(self.replies()) == len(self.answered())
            assert [reply for reply in self.replies() if not reply["ok"]] == []
