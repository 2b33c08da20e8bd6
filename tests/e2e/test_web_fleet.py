"""Rooms whose players are all TypeScript clients outlive their relay and their gateway."""

import pytest

from harness import wait_until
from harness.web_player import WebPlayer, assert_in_step, send_all, web_match


def owner_of(fleet):
    name = fleet.ask("get", room="m")["node"]
    return next(node for node in fleet.nodes if node.name == name)


def test_a_drain_at_ten_percent_loss_loses_no_input(fleet):
    nodes = [fleet.add_node(), fleet.add_node()]
    ann, bob = web_match(fleet, ["ann", "bob"], encrypt=True, input_bytes_per_s=4096)
    owner = owner_of(fleet)
    owner.lose(10, 10)
    sent = send_all(ann, "move", 100, 100)
    fleet.cli("drain", node=owner)
    wait_until(lambda: bob.inputs(0) == sent, "the inputs")
    assert_in_step(ann, bob)
    assert ann.ask("stats")["epoch"] == 2 and owner_of(fleet) in set(nodes) - {owner}
    redirected = WebPlayer(fleet, bob.ticket)
    assert_in_step(ann, redirected)


@pytest.mark.parametrize("via", [None, "gateway"])
def test_two_crashes_lose_no_input_and_no_history(fleet, via):
    nodes = [fleet.add_node("socket") for _ in range(3)]
    gateways = {node: fleet.add_gateway(node) for node in nodes if via}
    ann, bob = web_match(fleet, ["ann", "bob"], {"via": via}, encrypt=True,
                         input_bytes_per_s=1 << 20)
    sent = send_all(ann, "early", 200, 1000)  # more than one history block
    ann.play_on(60)

    first = owner_of(fleet)
    sent += send_all(ann, "during", 10)
    first.crash()
    if via:
        gateways[first].daemon.kill()
    ann.wait_event("joined", epoch=2)
    assert_in_step(ann, bob)
    cy = WebPlayer(fleet, fleet.ticket("m", "cy"))
    wait_until(lambda: cy.inputs(0) == sent, "the history, which only the players had")

    wait_until(lambda: fleet.ask("get", room="m")["standby"] not in (None, first.name), "a standby")
    ann.play_on(30)
    owner_of(fleet).crash()
    sent += send_all(ann, "late", 10)
    wait_until(lambda: bob.inputs(0) == sent, "the inputs")
    assert_in_step(ann, bob, cy)
    assert ann.ask("stats")["epoch"] == 3 and not fleet.events(event="fork")
    fleet.ask("close", room="m")
    path = fleet.wait_event("closed")["replay"]["path"]
    whole = {"room": "m", "inputs": sent, "complete": True, "damaged": False}
    assert ann.ask("readReplay", path, 0) == whole
    assert ann.ask("readReplay", path, 1) == whole | {"complete": False, "damaged": True}
    assert ann.ask("readReplay", __file__, 0) == {"code": "bad_replay"}
