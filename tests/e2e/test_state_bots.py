"""`tickrelay bots --mode state` on the real relay: views converge, whatever befalls the room."""

import json
import signal

import pytest

from harness import wait_until


def start_bots(fleet, settings=None, **flags):
    return fleet.start_bots(mode="state", settings=json.dumps(settings or {}), **flags)


def converged(bots):
    verdict = bots.verdict()
    print(verdict)
    assert verdict["players_finished"] == verdict["players"]
    assert verdict["mismatched_rooms"] == verdict["inputs_lost"] == 0
    assert verdict["messages_lost"] == verdict["messages_misplaced"] == 0
    for figure in ["entities_compared", "entities_entered", "entities_left", "messages_received"]:
        assert verdict[figure] > verdict["players"], figure
    return verdict


def wait_for_play(node, players):
    """Until that many bots have been sent about half a second of ticks."""
    node.wait_status(lambda status: status["players"] == players)
    goal = node.total("tx_packets") + 15 * players
    wait_until(lambda: node.total("tx_packets") > goal, "some play")


def test_the_views_of_300_bots_in_one_room_converge(fleet, node):
    verdict = converged(start_bots(fleet, players=300, seconds=2))
    assert verdict["entities_compared"] < 300 * 300 / 6
    assert verdict["messages_excused"] == verdict["views_emptied"] == 0


def test_encrypted_views_converge_with_a_fifth_of_all_datagrams_dropped(fleet, node):
    loss = node.lose(20, 20)
    verdict = converged(start_bots(fleet, {"encrypt": True, "host": True}, rooms=2, players=20,
                                   seconds=2))
    assert loss.measured() == pytest.approx((0.2, 0.2), abs=0.05)
    assert verdict["messages_excused"] == 0


def test_bots_fail_where_the_relay_refuses_their_edits(fleet):
    fleet.add_node("socket")
    bots = start_bots(fleet, {"entities_per_seat": 1}, players=8, seconds=60)
    verdict = bots.verdict(passes=False)
    assert "too_many" in verdict["problem"] and verdict["inputs_lost"] > 0


def playing_on_one_of_two_nodes(fleet, settings):
    nodes = [fleet.add_node() for _ in range(2)]
    bots = start_bots(fleet, settings, players=30, seconds=2)
    room = fleet.wait_event("started")["room"]
    owner, other = sorted(nodes, key=lambda node: node.name != fleet.ask("get", room=room)["node"])
    wait_for_play(owner, 30)
    return bots, owner, other


@pytest.mark.alone
def test_a_drain_moves_a_state_room_whole(fleet):
    bots, owner, other = playing_on_one_of_two_nodes(fleet, {"host": True})
    fleet.cli("drain", node=owner)
    fleet.wait_event("moved", cause="drain", node=other.name)
    owner.dataplane.stop()
    verdict = converged(bots)
    assert verdict["views_emptied"] == verdict["messages_excused"] == 0
    assert verdict["reconnects"] >= 30 and verdict["longest_stall_ms"] < 500


@pytest.mark.alone
def test_after_a_crash_the_room_is_empty_and_its_owners_publish_again(fleet):
    bots, owner, other = playing_on_one_of_two_nodes(fleet, {"encrypt": True})
    owner.control.signal(signal.SIGKILL)
    owner.dataplane.kill()
    owner.control.wait()
    fleet.wait_event("moved", cause="failover", node=other.name)
    verdict = converged(bots)
    assert verdict["views_emptied"] == 30 and verdict["longest_stall_ms"] < 3000
