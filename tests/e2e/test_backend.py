"""The backend clients, in TypeScript and Python, as the documented matchmaker."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import ROOT, run, wait_until
from harness.dev import wait_line
from harness.redis_servers import PASSWORD, Cluster, documented_user, guarded, sentinels

CHECKS = Path(__file__).with_name("backend")
EXAMPLE = ROOT / "examples/backend/fleet.py"
URL = f"redis://matchmaker:{PASSWORD}@127.0.0.1:6379"


@pytest.fixture
def node(fleet, monkeypatch):
    fleet.redis.execute_command("ACL", "SETUSER", *documented_user("matchmaker").split()[1:])
    monkeypatch.setenv("REDIS_URL", URL)
    return fleet.add_node("socket")


def start_check(fleet, *command):
    check = fleet.enter_context(subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1,
        env={**os.environ, "PYTHONPATH": EXAMPLE.parent}))
    fleet.callback(check.kill)
    return check


@contextmanager
def followers(fleet, shape):
    """Each client makes a room before the block, and must close it and see that after."""
    checks = [start_check(fleet, "node", CHECKS / "follow.mjs", shape, PASSWORD),
              start_check(fleet, sys.executable, "-B", CHECKS / "follow.py", shape, PASSWORD)]
    assert [check.stdout.readline() for check in checks] == ["change the master\n"] * 2
    yield
    for check in checks:
        print(file=check.stdin)
    assert [check.wait(20) for check in checks] == [0, 0]


@pytest.mark.parametrize("library", ["@redis/client", "redis-6", "ioredis", "redis-py"])
def test_every_op_a_rush_a_lost_reply_and_events_through_a_flush(fleet, node, library):
    command = ([sys.executable, "-B", CHECKS / "check.py"] if library == "redis-py"
               else ["node", CHECKS / "check.mjs", library])
    check = start_check(fleet, *command, URL)

    assert check.stdout.readline() == "count\n"
    assert sum(client["user"] == "matchmaker" for client in fleet.redis.client_list()) <= 3
    [replies] = fleet.redis.keys(fleet.key("replies:*"))
    wait_until(lambda: fleet.redis.xlen(replies) == 0, "the tickets to be deleted")
    print(file=check.stdin)

    # A reply goes elsewhere while its stream's key has another type. A second close would fail.
    assert check.stdout.readline() == "lose a reply\n"
    fleet.redis.set(replies, "in the way")
    fleet.redis.client_kill_filter(user="matchmaker")
    print(file=check.stdin)
    fleet.wait_event("closed", room="m")
    wait_until(lambda: fleet.redis.keys(fleet.key("reply:*")), "the lost reply")
    fleet.redis.delete(replies)

    assert check.stdout.readline() == "flush\n"
    fleet.redis.flushall()
    fleet.wait_event("closed", room="m")
    print(file=check.stdin)
    assert check.wait(20) == 0


def test_the_clients_follow_a_clusters_slot(fleet):
    cluster = Cluster(fleet)
    fleet.add_node("socket", settings={
        "redis": {"url": f"redis://tickrelay:{PASSWORD}@127.0.0.1:7001"}})
    with followers(fleet, "cluster"):
        cluster.begin_move()
        cluster.move_keys()
        cluster.end_move()
    assert [server.client.acl_log() for server in cluster.servers] == [[], []]


def test_the_clients_follow_a_sentinel_failover(fleet):
    old, new = guarded(fleet, 6380), guarded(fleet, 6381, "replicaof 127.0.0.1 6380")
    sentinel, = sentinels(fleet, old, new, [26379])
    fleet.add_node("socket", settings={"redis": {
        "url": f"redis://tickrelay:{PASSWORD}@main", "sentinels": "redis://127.0.0.1"}})
    with followers(fleet, "sentinel"):
        old.daemon.kill()
        wait_until(lambda: "+switch-master" in sentinel.daemon.log(), "the failover")
    assert sentinel.client.acl_log() == new.client.acl_log() == []


def test_the_types_have_every_setting_and_op():
    sources = ROOT / "client/web/src/backend"
    typed = (sources / "requests.ts").read_text().partition("RoomSettings {")[2].partition("}")[0]
    settings = re.findall(r"X\((\w+),", (ROOT / "protocol/room_settings.h").read_text())
    assert re.findall(r"(\w+)\?:", typed) == [*settings, "schema", "region", "labels"]
    ops = re.findall(r'X\(OP_\w+, "(\w+)"', (ROOT / "control/api/request.h").read_text())
    for source in sources / "fleet.ts", EXAMPLE:
        assert re.findall(r'(?:request\(|request, )"(\w+)"', source.read_text()) == ops


@pytest.mark.parametrize("is_lost", [False, True])
def test_the_example_runs_a_match_and_keeps_its_results(fleet, node, is_lost):
    example = fleet.daemon("example", EXAMPLE, "m", "ann", "bob")
    example.start()
    tickets = json.loads(wait_line(example, r"{.*}\n")[0])["tickets"]
    ann, bob = map(fleet.player, tickets.values())
    ann.wait_frame(0)
    ann.report_result(b"won")
    fleet.wait_event("result")
    if is_lost:
        node.dataplane.kill()
    else:
        bob.report_result(b"won")
    assert example.wait() == 0
    assert json.loads(example.log().splitlines()[-1]) == (
        {"closed": "relay_lost", "results": {"ann": "won"}, "agreed": False} if is_lost else
        {"closed": "finished", "results": {"ann": "won", "bob": "won"}, "agreed": True})


def test_a_refusal_is_shown_and_not_retried(fleet, node):
    refused = run(EXAMPLE, "m", "ann", "ann", check=False)
    assert refused.returncode == 1 and refused.stderr.startswith("fleet.py: invalid_request: ")
    assert fleet.redis.xinfo_stream(fleet.key("requests"))["entries-added"] == 1
