"""What a phone asks of libtickrelay: no waiting, IPv6-only networks, and suspension."""

import os
import re
import signal
import time
from pathlib import Path

import pytest

from harness import program, sdk, wait_until
from harness.game import Game
from harness.phone import RELAY, Phone


def test_it_starts_no_thread_and_makes_no_call_that_waits(fleet):
    fleet.add_node("socket")
    trace = fleet.folder / "trace"
    game = Game(fleet, "strace", "--follow-forks", "--output", trace, program("library-game"))
    game.assert_plays()
    game.finish()

    text = trace.read_text()
    assert len(set(re.findall(r"^\d+", text, re.M))) == 1
    started = text[text.index('openat(AT_FDCWD, ""'):]
    calls = set(re.findall(r"^\d+ +(\w+)\(", started, re.M))
    the_games = {"openat", "poll", "ppoll", "write", "newfstatat", "fstat", "exit_group"}
    memory = {"brk", "mmap", "munmap", "mremap"}
    assert calls - the_games - memory - {"clock_gettime"} == {
        "getrandom", "socket", "fcntl", "setsockopt", "bind", "sendto", "recvmsg", "close"}
    assert started.count("openat(") == 1
    [udp] = re.findall(r"fcntl\((\d+), F_SETFL, \S*O_NONBLOCK\) += 0", started)
    assert set(re.findall(r"(?:sendto|recvmsg|poll)\((?:\[{fd=)?(\d+)", started)) == {udp}


@pytest.mark.parametrize("prefix, answer", [
    ("64:ff9b::/96", []),
    ("2001:db8:122::/48", ["2001:db8:122:c000:0:aa00::"]),
])
def test_it_plays_through_nat64_and_follows_ipv4_coming_and_going(fleet, prefix, answer):
    if not os.access("/dev/net/tun", os.W_OK) or not Path("/proc/sys/net/ipv6").exists():
        pytest.skip("needs /dev/net/tun and IPv6")
    phone = Phone(fleet, prefix)
    phone.outside(f"address add {RELAY}/32 dev lo")
    fleet.add_node("socket", settings={"dataplane": {"address": RELAY}})
    game = Game(fleet, *phone.enter, program("library-game"), arguments=answer)
    game.assert_plays()

    phone.inside("address add 198.18.9.2/24 dev radio", "route add default via 198.18.9.1")
    phone.outside(f"route delete {prefix}")
    game.assert_plays()

    phone.outside(f"route add {prefix} dev nat64")
    phone.inside("address delete 198.18.9.2/24 dev radio")
    game.assert_plays()
    game.finish()


@pytest.mark.parametrize("clock_counts_sleep", [True, False])
def test_it_plays_on_after_suspension(fleet, clock_counts_sleep):
    fleet.add_node("socket")
    preload = "" if clock_counts_sleep else program("libsleepless-clock.so")
    game = Game(fleet, "env", f"LD_PRELOAD={preload}", program("library-game"), away_after_ms=1500)
    game.assert_plays()
    game.signal(signal.SIGSTOP)
    game.peer.wait_entry("away")
    game.signal(signal.SIGCONT)
    game.assert_plays()
    assert len(game.peer.entries("joined", seat=0)) == 2
    game.finish()


def test_a_long_sleep_is_followed_by_a_join_at_once(fleet):
    fleet.add_node("socket")
    ann, bob = fleet.match("m", ["ann", "bob"], away_after_ms=2500)
    with ann.lock:
        bob.wait_entry("away")
        ann._pump()
        assert sdk.STATES[ann.info().state] == "reconnecting"
    ann.wait_frame(bob.play_on(3))


def test_it_plays_on_when_its_socket_is_closed_under_it(fleet):
    fleet.add_node("socket")
    ann, bob = fleet.match("m", ["ann", "bob"])
    with ann.lock:
        os.close(ann.descriptor())
        ann.send(b"after")
    bob.wait_entry("input", data=b"after")
    ann.wait_frame(bob.play_on(3))


def test_time_spent_suspended_does_not_count_against_a_join(fleet):
    node = fleet.add_node("socket")
    ticket = fleet.create("m", ["ann"])["ann"]
    outage = node.lose(100, 0)
    ann = fleet.player(ticket, join_timeout_ms=1500)
    wait_until(lambda: ann.info().datagrams_sent, "a first JOIN")
    with ann.lock:
        outage.end()
        time.sleep(1.5)  # the suspension itself
    ann.wait_frame(0)
