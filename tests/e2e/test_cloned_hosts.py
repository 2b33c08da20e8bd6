"""Two hosts with the same host name, settings paths and node name, as cloned machines have."""

import json

import pytest

from harness import wait_until

REFUSAL = "another host, at 127.0.0.1:7700, holds this node's name, relay-1"


def add_clone(fleet, original, **dataplane):
    """Its own run_dir is mounted at the original's path. The kernel and data_dir are shared."""
    clone = fleet.add_node("socket", start=False, settings={"node": {"name": original.name}})
    clone.start_dataplane()
    wait_until((clone.run_dir / "dataplane.sock").exists, "the clone's dataplane")
    clone.configure({"node": original.settings["node"], "dataplane": dataplane})
    clone.control.command[:0] = ["unshare", "--mount", "sh", "-c",
                                 'mount --bind "$0" "$1" && shift && exec "$@"',
                                 str(clone.run_dir), str(original.run_dir)]
    return clone


def wait_refused(clone, words):
    return clone.wait_status(lambda status: words in (status["problem"] or ""))


def wait_for_attempts(fleet, count):
    """A refused control connects anew for each attempt."""
    def connections():
        return fleet.redis.info("stats")["total_connections_received"]
    enough = connections() + 2 * count
    wait_until(lambda: connections() >= enough, "more attempts to join")


def assert_undisturbed(fleet, original, ann):
    original.wait_ready()
    assert fleet.ask("get", room="m")["state"] == "running"
    ann.play_on(2)
    assert not fleet.events(event="closed")


@pytest.mark.parametrize("dataplane", [{}, {"address": "127.0.0.1"}], ids=["own", "same-address"])
def test_a_clone_is_refused_by_name(fleet, dataplane):
    original = fleet.add_node("socket")
    ann, = fleet.match("m", ["ann"], tick_hz=60)
    clone = add_clone(fleet, original, **dataplane)
    clone.control.start()
    assert wait_refused(clone, REFUSAL)["state"] == "name_taken"
    assert REFUSAL in clone.control.log() and clone.get("/healthz")[0] == 503
    refused = fleet.cli("drain", node=clone, check=False)  # as when its dataplane is stopped
    assert refused.returncode == 1 and REFUSAL in refused.stderr
    assert_undisturbed(fleet, original, ann)


def test_a_refused_clone_stays_out_while_the_original_reboots(fleet):
    original = fleet.add_node("socket")
    clone = add_clone(fleet, original)
    clone.control.start()
    wait_refused(clone, REFUSAL)
    original.dataplane.stop()
    original.control.stop()
    fleet.redis.flushall()
    wait_for_attempts(fleet, 2)
    original.start()
    assert clone.status()["state"] == "name_taken"


def test_a_clone_cannot_slip_in_while_the_original_s_control_is_away(fleet):
    original = fleet.add_node("socket")
    ann, = fleet.match("m", ["ann"], tick_hz=60)
    original.control.stop()
    clone = add_clone(fleet, original)
    clone.control.start()
    wait_refused(clone, "the dataplane at 127.0.0.1:7700 last had this node's name, relay-1")
    wait_for_attempts(fleet, 7)  # more than it takes to find a dataplane dead
    original.control.start()
    assert_undisturbed(fleet, original, ann)


def test_one_host_keeps_its_name_through_a_crash_of_control_and_a_power_cut(fleet):
    node = fleet.add_node("socket")
    ann, = fleet.match("m", ["ann"], tick_hz=60)
    node.control.kill()
    node.control.start()
    assert_undisturbed(fleet, node, ann)
    assert "this node's name" not in node.control.log()

    def holder():
        return json.loads(fleet.redis.hget(fleet.key("profiles"), node.name))["holder"]
    before = holder()
    node.control.kill()
    node.dataplane.kill()
    node.run_dir.rename(node.folder / "run-before")
    node.run_dir.mkdir()
    node.start()
    assert holder() != before
    assert fleet.wait_event("closed", room="m")["reason"] == "relay_lost"
    fleet.match("next", ["bob"])
