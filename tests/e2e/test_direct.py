"""Direct paths between C and Node.js players behind NATs. tests/bench/direct/run times them."""

import itertools
import time

import pytest

from harness import wait_until
from harness.internet import Internet
from harness.peers import CPeer, WebPeer

HELD = 9
numbers = itertools.count()


def seat_players(fleet, internet, players, symmetric=False, **settings):
    """Each is a class of peer, and whether it asks for direct paths."""
    names = [f"p{seat}" for seat in range(len(players))]
    tickets = fleet.create("m", names, **{"direct": True, "previews": True, "tick_hz": 30,
                                          "held_kinds": [HELD], **settings})
    peers = []
    for name, (kind, direct) in zip(names, players):
        home = internet.add_home(symmetric)
        with home.inside():
            peers.append(kind(fleet, tickets[name], direct=direct))
        peers[-1].address = home.public
    fleet.wait_event("started")
    return peers


def exchange(sender, readers, rounds=1):
    """Sends latest messages and inputs, which each reader must get once."""
    for _ in range(rounds):
        data = b"%d" % next(numbers)
        assert sender.post(1, data, channel="latest") and sender.send_input(data)
        wait_until(lambda: all(each.heard("message", data=data) for each in readers), "a message")
    return data


def assert_nothing_came_twice(peers):
    for peer in peers:
        for kind in "message", "preview":
            heard = [event["data"] for event in peer.heard(kind)]
            assert len(heard) == len(set(heard))


@pytest.mark.parametrize("ipv6", [False, True])
def test_players_behind_ordinary_nats_meet_and_the_relay_covers_for_the_path(fleet, ipv6):
    internet = Internet(fleet, ipv6)
    internet.add_node()
    peers = ann, bob, shy = seat_players(
        fleet, internet, [(CPeer, True), (WebPeer, True), (CPeer, False)])
    wait_until(lambda: (ann.direct_seats(), bob.direct_seats()) == ([1], [0]), "a direct path")
    for sender, reader in (ann, bob), (bob, ann):
        exchange(sender, [reader, shy], rounds=3)
        internet.cut = {frozenset([sender.address, internet.relay])}
        assert sender.post(HELD, b"held", channel="latest")
        assert sender.post(2, b"for shy", channel="latest", to=[2])
        reader.wait_for("preview", data=exchange(sender, [reader]))
        assert not reader.messages(kind=HELD) and not reader.messages(kind=2)
        internet.cut = set()

    internet.cut = {frozenset([ann.address, bob.address])}
    while ann.direct_seats() or bob.direct_seats():
        exchange(ann, [bob])
        exchange(bob, [ann])
    internet.cut = set()
    wait_until(lambda: ann.direct_seats() and bob.direct_seats(), "the path to come back")
    assert_nothing_came_twice(peers)
    assert {to for source, to in internet.carried
            if source == shy.address and "ff02" not in to} == {
        internet.relay}
    assert not any(internet.carried[each.address, shy.address] for each in (ann, bob))


@pytest.mark.parametrize("kinds", [(CPeer, WebPeer), (WebPeer, CPeer)])
def test_a_kick_ends_the_path_of_a_player_who_does_not_hear_of_it(fleet, kinds):
    internet = Internet(fleet)
    internet.add_node()
    ann, troll = seat_players(fleet, internet, [(kind, True) for kind in kinds])
    wait_until(lambda: ann.direct_seats() and troll.direct_seats(), "a direct path")
    internet.cut = {frozenset([troll.address, internet.relay])}
    fleet.ask("kick", room="m", player="p1")
    wait_until(lambda: not ann.direct_seats(), "the path to end")
    answers = internet.carried[ann.address, troll.address]
    troll.post(1, b"still here", channel="latest")
    wait_until(lambda: not troll.direct_seats(), "its pings to fail")
    assert not ann.messages() and internet.carried[ann.address, troll.address] <= answers + 1


def test_players_behind_symmetric_nats_play_through_the_relay_and_soon_probe_little(fleet):
    internet = Internet(fleet)
    internet.add_node()
    peers = ann, bob = seat_players(
        fleet, internet, [(CPeer, True), (WebPeer, True)], symmetric=True)
    wait_until(lambda: internet.carried[ann.address, bob.address], "the first ping")
    until = time.monotonic() + 5
    while time.monotonic() < until:
        exchange(ann, [bob])
        exchange(bob, [ann])
    assert not ann.direct_seats() and not bob.direct_seats()
    for one, other in peers, peers[::-1]:
        assert 0 < internet.carried[one.address, other.address] <= 35
        assert one.heard("preview")
    assert_nothing_came_twice(peers)


def test_a_room_must_ask_too_and_be_small_and_encrypted(fleet):
    internet = Internet(fleet)
    internet.add_node()
    ann, bob = seat_players(fleet, internet, [(CPeer, True), (WebPeer, True)], direct=False)
    exchange(ann, [bob], rounds=5)
    assert not internet.carried[ann.address, bob.address]
    assert not internet.carried[bob.address, ann.address]
    for fields, message in [({"players": list("abcdefghi")}, "players: 9 players is outside 1..8"),
                            ({"encrypt": False}, "direct: needs encryption")]:
        reply = fleet.request("create", **{"room": "x", "players": ["a"], "direct": True, **fields})
        assert reply["message"].startswith(message)
