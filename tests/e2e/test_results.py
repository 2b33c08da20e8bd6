"""What a matchmaker learns of the players' results, and when."""

import pytest
from harness import wait_until


def report_and_leave(player, result):
    assert player.report_result(result) == "ok"
    player.leave()


def test_one_result_of_three_is_no_agreement(fleet):
    fleet.add_node("socket")
    ann, _, cy, early = fleet.match("m", ["ann", "bob", "cy", "early"], tick_hz=60)
    early.leave()
    report_and_leave(ann, b"ann won")
    cy.leave()
    fleet.ask("close", room="m")
    closed = fleet.wait_event("closed")
    assert closed["results"] == {"ann": "ann won"} and closed["results_agree"] is False
    assert closed["results_missing"] == ["bob", "cy"] and closed["results_differing"] == []


def test_a_result_outlives_its_seat_s_reuse(fleet):
    fleet.add_node("socket")
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=60)
    report_and_leave(bob, b"bob won")
    fleet.ticket("m", "cy", replaces="bob")
    report_and_leave(ann, b"ann won")
    closed = fleet.wait_event("closed")
    assert closed["results"] == {"ann": "ann won", "bob": "bob won"}
    assert closed["results_agree"] is False and len(closed["seats"]) == 2


def test_results_are_published_before_their_relay_is_lost(fleet):
    node = fleet.add_node("socket")
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=60)
    ann.report_result(b"ann won")
    first = fleet.wait_event("result", room="m", player="ann", seat=0, role="player",
                             result="ann won")
    node.control.kill()
    report_and_leave(bob, b"\xff")
    node.control.start()
    fleet.wait_event("result", player="bob", result={"hex": "ff"})
    node.dataplane.kill()
    fleet.wait_event("closed", reason="relay_lost", instance=first["instance"])
    assert {event["id"] for event in fleet.events(event="result", player="ann")} == {first["id"]}


@pytest.mark.parametrize("whole_node", [False, True])
def test_a_match_that_has_ended_is_not_lost_with_its_relay(fleet, whole_node):
    node = fleet.add_node("socket", settings={"node": {"lost_after_s": 2}})
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=60, time_limit_s=2)
    bob.vanish()  # so that the room stays for a while after its end
    ann.wait_entry("end")
    report_and_leave(ann, b"ann won")
    wait_until(lambda: any("ann won" in text for text in fleet.redis.hvals(fleet.key("instances"))),
               "Redis to hold the ending")
    if whole_node:
        node.control.kill()
    node.dataplane.kill()
    if whole_node:
        fleet.add_node("socket", settings={"node": {"lost_after_s": 2}})
    closed = fleet.wait_event("closed")
    assert (closed["reason"], closed["results"]) == ("time_limit", {"ann": "ann won"})
    assert closed["cut_short"] and not closed["replay"]["complete"]


def test_a_room_that_all_have_left_is_not_lost_unless_somebody_is_expected(fleet):
    node = fleet.add_node("socket")
    for room in "left", "refilled":
        ann, = fleet.match(room, ["ann"], tick_hz=60, empty_timeout_ms=60000)
        report_and_leave(ann, b"ann won")
    wait_until(lambda: sum("ann won" in text for text in fleet.redis.hvals(fleet.key("instances")))
               == 2, "Redis to hold the endings")
    fleet.ticket("refilled", "bob")
    node.dataplane.kill()
    closed = fleet.wait_event("closed", room="left")
    assert (closed["reason"], closed["results"]) == ("everyone_left", {"ann": "ann won"})
    assert closed["cut_short"]
    assert fleet.wait_event("closed", room="refilled")["reason"] == "relay_lost"


def test_a_room_that_ends_while_control_is_away_has_its_results_before_its_end(fleet):
    node = fleet.add_node("socket")
    ann, = fleet.match("m", ["ann"], tick_hz=60)
    node.control.kill()
    report_and_leave(ann, b"won")
    node.control.start()
    closed = fleet.wait_event("closed")
    result, last = fleet.events(room="m", instance=closed["instance"])[-2:]
    assert (result["event"], result["result"], last) == ("result", "won", closed)
