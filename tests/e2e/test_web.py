"""The TypeScript client in a lockstep room on one relay."""

import pytest

from harness import wait_until
from harness.web_player import WebPlayer, assert_in_step, send_all, web_match


@pytest.mark.parametrize("encrypt", [False, True])
def test_it_gets_the_c_clients_inputs_through_loss_and_garbage(fleet, node, encrypt):
    tickets = fleet.create("m", ["ann", "bob", "cy"], tick_hz=60, encrypt=encrypt)
    node.lose(20, 20)
    ann, bob = WebPlayer(fleet, tickets["ann"]), WebPlayer(fleet, tickets["bob"], via="hostile")
    cy = fleet.player(tickets["cy"])
    cy.wait_frame(0)
    cy.send("żółw".encode())
    sent = send_all(ann, "large", 30, 1024), send_all(bob, "small", 100)
    wait_until(lambda: (bob.inputs(0), ann.inputs(1)) == sent, "all inputs")
    assert_in_step(ann, bob)
    cy.wait_frame(ann.last_frame)
    assert [(entry.in_frame, entry.seat, entry.data.decode()) for entry in cy.entries("input")] == [
        (entry["in_frame"], entry["seat"], entry["data"]) for entry in bob.entries("input")]
    assert ann.ask("stats")["lossDown"] > 0 and bob.ask("stats")["reconnects"] == 0


def test_a_late_joiner_catches_up_from_a_snapshot_despite_loss(fleet, node):
    options = {"snapshotBytes": 128 * 1024}
    ann, = web_match(fleet, ["ann"], options, snapshot_kb=128, snapshot_interval_ms=500,
                     encrypt=True)
    node.lose(10, 10)
    ann.wait_entry("snapshotKept")
    bob = WebPlayer(fleet, fleet.ticket("m", "bob"), **options)
    assert bob.wait_event("snapshot")["size"] == 128 * 1024
    bob.wait_event("progress", progress=1)
    steps = [event["progress"] for event in bob.events("progress")]
    assert len(steps) > 2 and steps[:steps.index(1)] == sorted(set(steps[:steps.index(1)]))
    assert_in_step(ann, bob)
    assert 0 not in bob.states and not fleet.events(event="desync")


def test_a_desync_is_logged_and_fixed_and_the_result_agreed(fleet, node):
    ann, bob, cy = web_match(fleet, ["ann", "bob", "cy"], snapshot_kb=1)
    cy.ask("corrupt")
    assert ann.wait_entry("desync")["seats"] == [2]
    cy.wait_entry("snapshotKept")
    cy.ask("reload")
    cy.wait_event("snapshot")
    assert_in_step(ann, bob, cy)
    wait_until(lambda: any(path.read_bytes() == b"cy's log " * 500
                           for path in node.data_dir.rglob("*") if path.is_file()), "cy's log")
    assert bob.ask("leave") == "quit" == ann.wait_entry("left", seat=1)["reason"]
    fleet.ask("close", room="m")
    assert ann.wait_event("closed")["reason"] == "closed"
    assert "ann won" in str(fleet.wait_event("closed"))


def test_a_restarted_game_resumes_or_is_told_of_a_fork(fleet, node):
    ann, bob = web_match(fleet, ["ann", "bob"])
    saved = bob.ask("last")
    resume = {"frame": saved["number"], "fingerprint": saved["fingerprint"]}
    second = WebPlayer(fleet, bob.ticket, resume=resume, state=saved["state"], playoutMs=100)
    assert bob.wait_event("closed")["reason"] == "replaced"
    assert_in_step(ann, second)
    assert min(second.states) == saved["number"] + 1
    third = WebPlayer(fleet, bob.ticket, resume=resume | {"fingerprint": "ab" * 8}, state="00")
    assert third.wait_event("forked")["frame"] == 0
    assert_in_step(ann, third)


def test_a_stalled_event_loop_loses_no_frame_and_no_input(fleet, node):
    ann, bob = web_match(fleet, ["ann", "bob"], away_after_ms=1000)
    sent = send_all(bob, "before", 3)
    bob.ask("stall", 2500)
    sent += send_all(bob, "after", 3)
    ann.wait_entry("away", seat=1)
    wait_until(lambda: ann.inputs(1) == sent, "the inputs")
    assert_in_step(ann, bob)
    numbers = [frame["number"] for frame in bob.ask("frames")]
    assert numbers == list(range(len(numbers)))


def test_a_bare_platform_with_throttled_timers_keeps_its_seat_and_roams(fleet, node):
    ann, = web_match(fleet, ["ann"], {"via": "bare", "throttleMs": 60_000}, away_after_ms=1000)
    ann.play_on(45)
    assert not ann.entries("away")
    bob = WebPlayer(fleet, fleet.ticket("m", "bob"), via="bare")
    bob.wait_frame(0)
    bob.ask("roam")
    bob.play_on(10)
    assert_in_step(ann, bob)
    assert not bob.events("reconnecting")


def test_a_waiting_room_names_who_is_missing_and_takes_inputs_for_later(fleet, node):
    tickets = fleet.create("m", ["ann", "bob"], wait_ms=60_000, tick_hz=30)
    ann, bob = [WebPlayer(fleet, ticket) for ticket in tickets.values()]
    ann.ask("send", ["later"], 5)
    held = ann.wait_event("waiting", seats=[1])["frame"]
    assert ann.last_frame == held - 1
    send_all(bob, "step", 1)
    bob.ask("send", ["later"], 5)
    assert bob.wait_entry("input", seat=0)["in_frame"] == 5


def test_mistakes_get_errors_that_name_them(fleet, node):
    ann, bob = web_match(fleet, ["ann", "bob"], encrypt=True, late="drop")
    ann.ask("send", ["too late"], 0)
    assert bob.wait_entry("inputDropped")["seat"] == 0
    assert ann.ask("send", ["x" * 1025]) == {"code": "too_large"}
    assert ann.ask("send", ["x"], 10 ** 6) == {"code": "too_far_ahead"}
    assert ann.ask("send", ["x"], -1) == {"code": "invalid"}
    assert ann.ask("send", ["x" * 1000] * 20).count(True) == 16
    eve = WebPlayer(fleet, fleet.ticket("m", "eve", role="spectator"))
    assert eve.ask("send", ["x"]) == {"code": "not_allowed"}
    fleet.ask("kick", room="m", player="bob")
    assert bob.wait_event("closed")["reason"] == "kicked"
    assert bob.ask("send", ["x"]) == [False]
    assert WebPlayer(fleet, bob.ticket).greeting["code"] == "kicked"
    assert_in_step(ann, eve)
    assert "the gateway ws://127.0.0.1:7780" in WebPlayer(
        fleet, ann.ticket, via="gateway", gateways=["ws://127.0.0.1:7780"],
        timeoutMs=300).greeting["message"]
