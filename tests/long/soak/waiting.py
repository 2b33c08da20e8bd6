"""Waiting and asking that outlast any fault and a crowded machine, and cost little meanwhile."""

import json
import secrets
import time

from harness import wait_until

TIMEOUT_S = 90
POLL_S = 0.25


def eventually(condition, what, timeout=TIMEOUT_S):
    return wait_until(lambda: condition() or time.sleep(POLL_S), what, timeout)


def retry_request(fleet, op, **fields):
    """Retries as docs/reference/redis-api.md advises. Gives None if what it names is gone."""
    request = json.dumps({"op": op, "request_id": secrets.token_hex(8), **fields})

    def final_reply():
        reply = fleet.reply(fleet.send(request), TIMEOUT_S)
        return reply.get("error") not in ("unavailable", "no_capacity") and reply

    reply = eventually(final_reply, f"a final reply to {request}")
    assert reply["ok"] or reply["error"] == "not_found", f"{request} got {reply}"
    return reply if reply["ok"] else None


def open_rooms(fleet):
    return {room["room"]: room for room in retry_request(fleet, "list")["rooms"]}
