"""`tickrelay dev`, as a developer types it."""

import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
import redis

from harness import network, program, run, wait_until
from harness.demo import DIRECT, children_of, host_network
from harness.dev import wait_line
from harness.player import Player


@pytest.fixture
def join(developer):
    def joined(room, names, *flags):
        tickets = developer.json(f"tickrelay room create {room} {names} {' '.join(flags)}")
        players = [Player(ticket) for ticket in tickets["tickets"].values()]
        for player in players:
            developer.callback(player.vanish)
            player.wait_frame(0)
        return players
    return joined


def test_it_takes_free_ports_is_found_and_leaves_nothing(developer, join):
    with socket.create_server(("127.0.0.1", 8780)), socket.create_server(("127.0.0.1", 7780)):
        before = host_network()
        relay = developer.start_relay("tickrelay dev --json")
        told = json.loads(relay.log())
        assert json.load(DIRECT.open(told["nodes"][0]["dashboard"] + "status"))["state"] == "ready"
        listeners = run("ss", "-Hltun").stdout.splitlines()
        assert len(listeners) >= 7 and all("127.0.0.1" in line.split()[4]
                                           for line in listeners if line.startswith("tcp"))

        assert developer.type("tickrelay dev url").stdout == told["redis"] + "\n"
        with redis.Redis.from_url(told["redis"]) as client:
            assert client.ping()
        with redis.Redis(port=told["redis"].rpartition(":")[2]) as stranger, \
                pytest.raises(redis.AuthenticationError):
            stranger.ping()
        assert "runs already" in developer.type("tickrelay dev", check=False).stderr

        ann, = join("m", "ann")
        children = children_of(relay.process.pid)
        relay.signal(signal.SIGINT)
        assert relay.wait() == 0 and ann.wait_event("closed").reason == "shutdown"
        ann.vanish()
        assert len(children) == 4 and not any(child.exists() for child in children)
        assert host_network() == before and not os.listdir(developer.temporary)
    assert "not running" in developer.type("tickrelay dev url", check=False).stderr


def test_links_are_impaired_and_a_match_outlives_a_crash(developer, join):
    relay = developer.start_relay("tickrelay dev --nodes 2 --lag-ms 80 --jitter-ms 5 --loss 10")
    ann, _ = join("m", "ann bob", "--tick-hz 60")
    ann.wait_frame(120)
    room = developer.json("tickrelay room show m")
    assert ann.info().rtt_us >= 80_000
    assert all(sum(seat["quality"][way] for seat in room["seats"]) > 0
               for way in ("loss_up", "loss_down"))

    assert "no such node" in developer.type("tickrelay dev crash relay-3", check=False).stderr
    developer.type(f"tickrelay dev crash {room['node']}")
    wait_until(lambda: ann.info().epoch == 2, "the failover")
    ann.play_on(10)
    wait_line(relay, f"{room['node']} is back")


def test_the_lan_is_let_in_if_asked(developer, join):
    assert "--lan: no interface" in developer.type("tickrelay dev --lan", check=False).stderr
    network.add_veth("lan0", "lan1")
    run("ip", "address", "add", "192.168.7.2/24", "dev", "lan0")
    for end in "lan0", "lan1":
        run("ip", "link", "set", end, "up")
    wait_until(lambda: "state UP" in run("ip", "link", "show", "lan0").stdout, "the link")
    [node] = json.loads(developer.start_relay("tickrelay dev --lan --json").log())["nodes"]
    assert (node["relay"], node["gateway"]) == ("192.168.7.2:7700", "ws://192.168.7.2:7780")
    assert node["dashboard"].startswith("http://127.0.0.1:")
    join("m", "ann")


def test_it_starts_on_what_a_killed_one_left_but_not_in_a_shared_folder(developer):
    relay = developer.start_relay()
    children = children_of(relay.process.pid)
    relay.kill()
    wait_until(lambda: not any((child / "exe").exists() for child in children), "its children")
    developer.start_relay().stop()
    (developer.temporary / f"tickrelay-dev-{os.geteuid()}").mkdir(0o755)
    assert "this user's alone" in developer.type("tickrelay dev", check=False).stderr


def test_a_missing_redis_is_named(developer):
    refused = developer.type(f"PATH=/nowhere {program('tickrelay')} dev", check=False)
    assert refused.returncode == 1 and "redis-server: No such file" in refused.stderr
    assert not os.listdir(developer.temporary)


def test_it_needs_no_root(developer):
    if Path("/proc/self/uid_map").read_text().split()[2] == "1":
        pytest.skip("the tests themselves run without root")
    for name in "tickrelay", "tickrelay-control", "tickrelay-dataplane", "tickrelay-gateway":
        shutil.copy(program(name), developer.folder)
    subprocess.run(["chown", "-R", "nobody", developer.folder], check=True)
    nobody = "setpriv --reuid nobody --regid nogroup --clear-groups --pdeathsig KILL ./tickrelay"
    developer.start_relay(f"{nobody} dev")
    assert developer.json(f"{nobody} bots --rooms 1 --players 2 --seconds 1")["frames_received"]
