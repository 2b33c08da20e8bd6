"""What a mobile network and a real game do to a match, over DPDK."""

import pytest

from harness import wait_until


def assert_in_step(*players):
    frame = max(player.last_frame for player in players) + 3
    for player in players:
        player.wait_frame(frame)
    assert len({player.states[frame] for player in players}) == 1


@pytest.mark.alone
def test_fifty_bots_finish_with_a_fifth_of_all_datagrams_dropped(fleet, node):
    loss = node.lose(20, 20)
    verdict = fleet.bots(rooms=5, players=10, seconds=10)
    assert loss.measured() == pytest.approx((0.2, 0.2), abs=0.03)
    assert verdict["players_finished"] == 50
    assert verdict["inputs_sent"] == 50 * 150
    assert verdict["mismatched_rooms"] == verdict["inputs_lost"] == 0
    assert verdict["longest_stall_ms"] < 500


@pytest.mark.alone
def test_frames_larger_than_a_datagram_survive_loss(fleet, node):
    node.lose(20, 20)
    assert fleet.bots(rooms=1, players=6, seconds=2, input_bytes=1000)["inputs_sent"] == 6 * 30


def test_an_outage_costs_no_frame_and_no_input(fleet, node):
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=60)
    outage = node.lose(100, 100)
    assert ann.send(b"in the tunnel") == "ok"
    ann.wait_event("reconnecting")
    outage.end()
    bob.wait_entry("input")
    assert_in_step(ann, bob)
    assert [entry.data for entry in bob.entries("input")] == [b"in the tunnel"]
    assert set(range(ann.last_frame)) <= set(ann.frames)


@pytest.mark.parametrize("encrypt", [False, None], ids=["unencrypted", "default"])
def test_a_capture_shows_payloads_only_without_encryption(fleet, node, encrypt):
    secrets = [b"the-room-metadata", b"the-players-input", b"the-match-result", b"the-players-name"]
    with node.capture() as captured:
        ann, bob = fleet.match("m", ["ann", secrets[3].decode()], metadata=secrets[0].decode(),
                               tick_hz=60, encrypt=encrypt, snapshot_kb=1, snapshot_interval_ms=100)
        ann.send(secrets[1])
        assert bob.wait_entry("input").data == secrets[1]
        secrets.append(bob.states[bob.wait_entry("snapshot_kept").frame])
        ann.report_result(secrets[2])
        ann.leave()
    assert len(captured) > 10
    shown = [any(secret in packet for packet in captured) for secret in secrets]
    assert shown == [encrypt is False] * len(secrets)


def test_a_player_that_changes_its_port_keeps_its_connection(fleet, node):
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=30)
    for roams in (1, 2, 3):
        ann.change_port()
        ann.send(bytes([roams]))
        ann.wait_entry("input", data=bytes([roams]))
        wait_until(lambda: node.total("roams") == roams, "the seat to move")
    assert_in_step(ann, bob)
    assert [event.type for event in ann.events] == ["joined"]
    assert len(bob.entries("input")) == 3 and not bob.entries("away")


def test_a_restarted_player_resumes_from_its_saved_frame(fleet, node):
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=60, away_after_ms=1000)
    ann.send(b"before")
    saved = ann.wait_entry("input").in_frame
    ann.vanish()
    away = bob.wait_entry("away", seat=0)

    back = fleet.player(ann.ticket, state=ann.states[saved], resume=True, from_frame=saved + 1)
    back.wait_event("joined")
    back.send(b"after")
    assert back.wait_entry("input").data == b"after"
    assert min(back.frames) == saved + 1 and back.entries("away") == [away]
    assert [entry.data for entry in bob.entries("input")][0] == b"before"
    assert_in_step(back, bob)


def test_a_seat_is_given_up_after_its_grace_time(fleet, node):
    ann, bob = fleet.match("m", ["ann", "bob"], away_after_ms=1000, grace_ms=200)
    ann.vanish()
    assert bob.wait_entry("left", seat=0).reason == "timed_out"
    assert fleet.player(ann.ticket).wait_event("closed").reason == "timed_out"


def test_a_late_joiner_starts_from_a_snapshot_over_a_lossy_link(fleet, node):
    size = 200 * 1024
    tickets = fleet.create("m", ["ann", "bob"], tick_hz=30, snapshot_kb=256,
                           snapshot_interval_ms=500)
    ann, bob = [fleet.player(ticket, snapshot_bytes=size) for ticket in tickets.values()]
    kept = ann.wait_entry("snapshot_kept")
    node.lose(10, 10)
    cy = fleet.player(fleet.ticket("m", "cy"), snapshot_bytes=size)
    snapshot = cy.wait_event("snapshot")
    assert snapshot.frame >= kept.frame
    assert snapshot.data == ann.states[snapshot.frame] * (size // 32)
    assert_in_step(ann, bob, cy)
    assert min(cy.frames) == snapshot.frame + 1


def test_a_spectator_is_kept_behind_and_cannot_play(fleet, node):
    ann, = fleet.match("m", ["ann"], tick_hz=30, spectator_delay_ms=1000)
    fan = fleet.player(fleet.ticket("m", "fan", role="spectator"))
    fan.wait_frame(15)
    with fan.lock:
        # The relay's own count, since a busy machine can make any client late.
        assert fleet.ask("get", room="m")["frames"] - fan.last_frame >= 29
    assert fan.states[15] == ann.states[15]
    assert fan.send(b"cheer") == "not_allowed"


def test_a_desync_names_the_frame_and_the_odd_player_who_recovers(fleet, node):
    ann, bob, cy = fleet.match("m", ["ann", "bob", "cy"], tick_hz=30, snapshot_kb=1)
    cy.play_on(5)
    first_wrong = cy.corrupt()
    event = fleet.wait_event("desync", room="m")
    assert (event["frame"], event["players"], event["tie"]) == (first_wrong, ["cy"], False)
    told = ann.wait_entry("desync")
    assert (told.frame, told.data) == (first_wrong, bytes([2]))

    def logs():
        return [path for path in node.data_dir.rglob("*")
                if path.is_file() and path.read_bytes().startswith(b"state ")]
    wait_until(lambda: len(logs()) == 3, "everyone's log")

    cy.wait_entry("snapshot_kept")
    cy.reload()
    cy.wait_event("snapshot")
    assert_in_step(ann, bob, cy)
    assert not ann.entries("left")


def test_a_pause_stops_frames_for_all_and_keeps_inputs(fleet, node):
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=60)
    clock, = fleet.match("clock", ["cy"], tick_hz=60)
    fleet.ask("pause", room="m")
    paused = ann.wait_entry("paused")
    assert bob.wait_entry("paused") == paused
    assert ann.send(b"while paused") == "ok"
    clock.play_on(30)
    assert ann.last_frame == bob.last_frame == paused.in_frame

    fleet.ask("resume", room="m")
    assert bob.wait_entry("resumed").in_frame == paused.in_frame + 1
    assert bob.wait_entry("input").data == b"while paused"
    assert_in_step(ann, bob)


def test_a_waiting_room_holds_a_frame_for_an_input_and_says_for_whom(fleet, node):
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=30, wait_ms=600000)
    ann.send(b"ann's turn")
    wait_until(lambda: ("waiting", bytes([1])) in [(event.type, event.data)
                                                   for event in ann.events], "a notice")
    assert not ann.entries("input")
    bob.send(b"bob's turn")
    assert ann.wait_entry("input", seat=0).in_frame == ann.wait_entry("input", seat=1).in_frame


def test_a_waiting_room_goes_on_without_a_player_after_wait_ms(fleet, node):
    ann, _ = fleet.match("m", ["ann", "bob"], tick_hz=60, wait_ms=300)
    ann.send(b"alone")
    frame = ann.wait_entry("input").in_frame
    assert ann.wait_event("waiting")
    assert [entry.seat for entry in ann.frames[frame] if entry.type == "input"] == [0]
