"""A drain of long matches: they must play elsewhere at once, and their history must follow."""

import json
import time

import moves
from figures import Figure

LOG_BYTES = 3 << 20
FILL_STEP_S = 10
PLAYING_S_MAX = 5
FOLLOWED_S_MAX = 60


def fill_logs(fleet):
    while fleet.owner.order("progress")["log_bytes"] < fleet.rooms * LOG_BYTES:
        fleet.owner.age(FILL_STEP_S, fast_forward=True)


def all_play_on_standby(fleet):
    """Generated players join early. Real ones go only once the owner has sent them on."""
    return (not fleet.owner.order("census")["playing"] and
            fleet.standby.order("census")["playing"] == fleet.rooms)


def count_complete_replays(fleet):
    events, cursor, replays = fleet.key("events"), "0", {}

    def all_closed():
        nonlocal cursor
        for _, entries in fleet.redis.xread({events: cursor}):
            for cursor, entry in entries:
                event = json.loads(entry["json"])
                if event["event"] == "closed":
                    replays[event["room"]] = event["replay"]
        return len(replays) == fleet.rooms

    fleet.ask_each_room("close")
    fleet.wait(all_closed, "every `closed` event")
    return sum(bool(replay and replay["complete"]) for replay in replays.values())


def measure(fleet):
    fill_logs(fleet)
    fleet.patience_s += 2 * FOLLOWED_S_MAX
    fleet.owner.play()
    fleet.standby.play()
    rooms = f"{fleet.rooms:,} rooms of {LOG_BYTES >> 20} MB"

    began = time.monotonic()
    fleet.send(json.dumps({"op": "drain", "node": fleet.owner.name, "wait": True}))
    fleet.wait(lambda: all_play_on_standby(fleet), "every room to play on the standby")
    yield Figure(f"{rooms} play elsewhere", time.monotonic() - began, "s", PLAYING_S_MAX)
    moves.drain(fleet)
    yield Figure("Their history has followed", time.monotonic() - began, "s", FOLLOWED_S_MAX)

    # Whatever has not followed by now is lost.
    fleet.promote_standby()
    yield Figure("Their replays are complete", count_complete_replays(fleet), "rooms",
                 at_least=fleet.rooms)
