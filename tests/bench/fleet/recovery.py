"""How soon a full node serves again, after control or Redis has lost all that it knew."""

import json
import time

from figures import Figure

SERVED_S_MAX = 2
LISTED_S_MAX = 10
# A flush may take a request with it.
RETRY_S = 1


def attempt(fleet, op, **fields):
    """The reply, if one came in time and was a success."""
    request_id = fleet.send(json.dumps({"op": op, **fields}))
    popped = fleet.redis.blpop(fleet.key(f"reply:{request_id}"), RETRY_S)
    reply = json.loads(popped[1]) if popped else {"ok": False}
    return reply["ok"] and reply


def all_listed(fleet):
    """The total includes the probe. A `get` shows that control, too, knows the last room."""
    listing = attempt(fleet, "list", limit=1)
    return (listing and listing["total"] > fleet.rooms and
            attempt(fleet, "get", room=fleet.room_names[-1]))


def time_recovery(fleet, cause):
    began, probe = time.monotonic(), f"probe after {cause}"
    # Without the label the standby would serve it, whatever the owner's state.
    fleet.wait(lambda: attempt(fleet, "create", room=probe, players=["ann"],
                               labels=[fleet.owner.name]), "a new room")
    yield Figure(f"A `create` is served after {cause}", time.monotonic() - began, "s", SERVED_S_MAX)
    fleet.wait(lambda: all_listed(fleet), "all rooms to be listed")
    yield Figure(f"All rooms are listed after {cause}", time.monotonic() - began, "s", LISTED_S_MAX)

    fleet.check_directory()
    fleet.ask("close", room=probe)
    fleet.wait(lambda: fleet.owner.status()["rooms"] == fleet.rooms, "the probe to close")
    fleet.wait_until_quiet(fleet.redis_server)


def restart(fleet):
    fleet.owner.control.kill()
    fleet.owner.control.start()
    yield from time_recovery(fleet, "a restart of control")


def flush(fleet):
    fleet.redis.flushall(asynchronous=True)
    yield from time_recovery(fleet, "a flush of Redis")
