"""Whole matches on a clean link: assigned through Redis, relayed by DPDK, seen in /status."""

import signal
import time

import pytest

from harness import wait_until


def assert_whole_match(verdict, rooms, players, frames):
    bots = rooms * players
    assert (verdict["rooms"], verdict["players"]) == (rooms, bots)
    assert verdict["players_finished"] == bots
    assert verdict["frames_received"] >= bots * frames
    assert verdict["inputs_sent"] == bots * frames
    assert verdict["mismatched_rooms"] == verdict["inputs_lost"] == 0


def test_twenty_rooms_of_ten_on_two_cores_and_status_agrees_with_the_kernel(fleet):
    node = fleet.add_node(cores=2)

    def packets():
        """Received and sent by the relay: as it counts them, then as the kernel does."""
        kernel = node.kernel_counts()
        return (node.total("rx_packets"), node.total("tx_packets"),
                kernel["tx"]["packets"], kernel["rx"]["packets"])

    bots = fleet.start_bots(rooms=20, players=10, seconds=4)
    playing = node.wait_status(lambda status: status["players"] == 200 and all(
        core["rx_pps"] and core["tx_pps"] for core in status["cores"]))
    assert playing["rooms"] == 20
    assert [core["udp_port"] for core in playing["cores"]] == [7700, 7701]
    assert all(core["rooms"] > 0 for core in playing["cores"])
    assert_whole_match(bots.verdict(), rooms=20, players=10, frames=60)

    node.wait_status(lambda status: status["rooms"] == status["players"] == 0)
    wait_until(lambda: (counts := packets())[:2] == counts[2:], "the counts to agree")
    assert min(packets()) > 200 * 30
    assert node.total("tx_zero_copy") > 0.8 * 200 * 60
    assert node.total("bad_tag") == node.total("malformed") == 0


@pytest.mark.parametrize("players, tick_hz, input_bytes, seconds", [
    (1, 15, 16, 1), (128, 15, 16, 2), (2, 1, 16, 2), (4, 240, 1, 1), (10, 15, 1024, 2),
    (2, 40, 1024, 3)])
def test_the_limits_of_a_room(fleet, node, players, tick_hz, input_bytes, seconds):
    verdict = fleet.bots(rooms=1, players=players, seconds=seconds, tick_hz=tick_hz,
                         input_bytes=input_bytes)
    assert_whole_match(verdict, 1, players, seconds * tick_hz)


@pytest.mark.parametrize("device", ["af_packet", "af_xdp", "socket"])
def test_a_match_on_each_other_device(fleet, device):
    fleet.add_node(device)
    assert_whole_match(fleet.bots(rooms=2, players=3, seconds=1, input_bytes=33), 2, 3, 15)


def test_the_start_waits_for_all_and_gives_them_one_seed_and_the_metadata(fleet, node):
    tickets = fleet.create("m", [{"name": "ann", "metadata": "mage"}, "bob"], metadata="desert",
                           tick_hz=60)
    ann = fleet.player(tickets["ann"])
    ann.wait_event("joined")
    other, = fleet.match("other", ["cy"], tick_hz=60)
    other.play_on(20)
    assert not ann.frames

    bob = fleet.player(tickets["bob"])
    start = ann.wait_entry("start")
    assert start == bob.wait_entry("start")
    assert (start.in_frame, start.data, len(start.seed)) == (0, b"desert", 16)
    assert start.seed != other.wait_entry("start").seed
    assert [(seat.seat, seat.name, seat.data) for seat in bob.entries("seat")] == [
        (0, "ann", b"mage"), (1, "bob", b"")]


def test_the_start_gives_up_on_a_missing_player_who_can_still_come(fleet, node):
    tickets = fleet.create("m", ["ann", "bob"], start_timeout_ms=300, tick_hz=60)
    ann = fleet.player(tickets["ann"])
    ann.wait_frame(5)
    assert not ann.entries("joined", seat=1)
    bob = fleet.player(tickets["bob"])
    assert ann.wait_entry("joined", seat=1) == bob.wait_entry("joined", seat=1)
    assert bob.states[5] == ann.states[5]


def test_several_inputs_a_tick_appear_once_and_in_order(fleet, node):
    ann, bob = fleet.match("m", ["ann", "bob"])
    inputs = [bytes([index]) * (index + 1) for index in range(20)] + [bytes(1024)]
    with ann.lock:
        assert {ann.send(data) for data in inputs} == {"ok"}
    assert ann.send(bytes(1025)) == "too_large"
    bob.wait_entry("input", data=inputs[-1])
    bob.play_on(3)
    seen = bob.entries("input", seat=0)
    assert [entry.data for entry in seen] == inputs
    assert len({entry.in_frame for entry in seen}) < len(inputs)


def test_a_kicked_player_is_out_for_good_and_all_see_it_at_one_frame(fleet, node):
    ann, bob, cy = fleet.match("m", ["ann", "bob", "cy"], tick_hz=60)
    fleet.ask("kick", room="m", player="bob")
    assert bob.wait_event("closed").reason == "kicked"
    assert ann.wait_entry("left", seat=1, reason="kicked") == cy.wait_entry("left")
    again = fleet.player(bob.ticket)
    assert again.wait_event("closed").reason in ("kicked", "ticket_revoked")
    assert not again.frames
    ann.play_on(5)


def test_a_room_that_nobody_joins_is_freed(fleet):
    node = fleet.add_node(settings={"dataplane": {"max_rooms": 1}})
    fleet.create("empty", ["ann"], ticket_ttl_s=1)
    assert fleet.wait_event("closed", room="empty")["reason"] == "nobody_joined"
    node.wait_status(lambda status: status["rooms"] == 0)
    wait_until(lambda: fleet.request("create", room="next", players=["bob"])["ok"], "a free room")


def test_the_closing_event_has_the_results(fleet, node):
    players = fleet.match("m", ["ann", "bob"], tick_hz=60)
    for player in players:
        assert player.report_result(b"ann won") == "ok"
        assert player.leave().reason == "quit"
    closed = fleet.wait_event("closed", room="m")
    assert closed["reason"] == "everyone_left"
    assert closed["results_agree"] is True
    assert closed["results"] == {"ann": "ann won", "bob": "ann won"}


def test_bots_that_lose_their_relay_do_not_pass(fleet, node):
    bots = fleet.start_bots(rooms=1, players=2, seconds=60)
    wait_until(lambda: node.total("inputs") > 4, "the match to start")
    node.dataplane.stop()
    assert bots.verdict(passes=False)["players_finished"] == 0


def test_bots_that_cannot_send_an_input_a_tick_do_not_pass(fleet, node):
    bots = fleet.start_bots(players=1, seconds=1, tick_hz=120, input_bytes=1024,
                            settings='{"input_bytes_per_s": 32768}')
    verdict = bots.verdict(passes=False)
    assert verdict["inputs_refused"] > 0 and "input_bytes_per_s" in verdict["problem"]


def test_bots_report_a_stall(fleet, node):
    bots = fleet.start_bots(rooms=1, players=2, seconds=2)
    wait_until(lambda: node.total("inputs") > 4, "the match to start")
    node.dataplane.signal(signal.SIGSTOP)
    time.sleep(0.7)  # the stall itself
    node.dataplane.signal(signal.SIGCONT)
    assert bots.verdict()["longest_stall_ms"] >= 600
