"""Today's node on a Redis that a fleet of release 0.1 uses, or has left behind."""

import json

from compat import redis_state
from harness import ROOT, wait_until

LEFT_BEHIND = json.loads((ROOT / "tests/compat/redis-left-by-0.1.json").read_text())
LEASE_MS, QUIET_MS = 1500, 5000
KEPT_OUT = "in format 1, from an earlier release"


def test_a_node_starts_cleanly_on_what_a_stopped_fleet_left(fleet):
    redis_state.restore(fleet.redis, LEFT_BEHIND, age_ms=60000)
    events = fleet.redis.xrange(fleet.key("events"))
    fleet.redis.xgroup_create(fleet.key("requests"), "controls", 0, mkstream=True)
    taken = fleet.send('{"op":"nodes"}')
    assert fleet.redis.xreadgroup("controls", "relay-2", {fleet.key("requests"): ">"})
    waiting = fleet.send('{"op":"list"}')
    fleet.add_node("socket")

    assert fleet.reply(waiting)["total"] == 0
    assert fleet.reply(taken)["ok"]
    assert fleet.reply("1798215976000-0")["error"] == "not_found"  # from relay-2's inbox
    assert fleet.reply("1798215974639-0")["ok"]
    assert fleet.redis.xrange(fleet.key("events")) == events
    assert fleet.redis.hkeys(fleet.key("instances")) == [""]  # the sentinel
    fleet.match("m42", ["ann", "bob"])
    # Release 0.1 stays out of a fleet whose format is any but its own.
    assert fleet.redis.get(fleet.key("format")) == "2"


def test_a_node_keeps_out_of_a_running_fleet(fleet):
    redis_state.restore(fleet.redis, LEFT_BEHIND, age_ms=60000)  # as after an outage of Redis
    before = redis_state.dump(fleet.redis)["keys"]
    node = fleet.add_node("socket", start=False)
    node.control.start()
    wait_until(lambda: KEPT_OUT in node.control.log())
    until_ms = redis_state.now_ms(fleet.redis) + QUIET_MS + LEASE_MS

    def renew_a_lease():
        now_ms = redis_state.now_ms(fleet.redis)
        fleet.redis.zadd(fleet.key("nodes"), {"relay-2": now_ms + LEASE_MS})
        return now_ms > until_ms

    wait_until(renew_a_lease)
    after = redis_state.dump(fleet.redis)["keys"]
    del before[fleet.key("nodes")], after[fleet.key("nodes")]
    assert after == before
    assert "serving fleet" not in node.control.log()
    wait_until(lambda: "serving fleet" in node.control.log(), "the node to join")
