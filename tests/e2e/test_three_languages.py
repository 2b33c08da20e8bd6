"""
A C, a C# and a TypeScript client play one match. Each has the same game, in three_languages/: an
input pushes its seat's body a random distance, and every frame pulls the bodies to the centre.

A player sends a numbered input for each frame, until 60 after the room has moved. It prints
"input SEAT NUMBER", "frame NUMBER HASH" and, when it has stopped, "sent COUNT".
"""

from pathlib import Path

import pytest

from harness import ROOT, program, run, wait_until

SOURCES = ROOT / "tests/e2e/three_languages"


@pytest.fixture
def commands(tmp_path):
    assembly = tmp_path / "Player.exe"
    run("mcs", "-langversion:7.2", "-unsafe", "-warnaserror", f"-out:{assembly}",
        SOURCES / "Player.cs", *(ROOT / "client/csharp/Runtime").rglob("*.cs"))
    run(ROOT / "node_modules/.bin/tsc", "--build", SOURCES)
    libraries = Path(program("libtickrelay.so")).parent
    return {"c": [program("three-languages-player")],
            "csharp": ["env", f"LD_LIBRARY_PATH={libraries}", "mono", assembly],
            "typescript": ["node", SOURCES / "dist/player.js"]}


def printed(player, kind):
    """The numbers of each whole line of this kind."""
    player.assert_alive()
    lines = [line.split() for line in player.log().split("\n")[:-1]]
    return [tuple(map(int, words[1:])) for words in lines if words[:1] == [kind]]


def inputs_of(seat, player):
    return [number for sender, number in printed(player, "input") if sender == seat]


def test_they_agree_in_an_encrypted_room_at_10_percent_loss_through_a_drain(fleet, commands):
    first = fleet.add_node()
    tickets = fleet.create("m", list(commands), tick_hz=60, encrypt=True)
    second = fleet.add_node()
    loss = first.lose(10, 10)  # by port, which both nodes share
    players = [fleet.daemon(name, *command, tickets[name]) for name, command in commands.items()]
    for player in players:
        fleet.callback(player.abandon)
        player.start()
    seats = range(len(players))

    wait_until(lambda: all(len(inputs_of(seat, players[0])) > 120 for seat in seats), "some play")
    fleet.cli("drain", node=first)
    fleet.wait_event("moved", room="m", cause="drain", node=second.name)
    first.dataplane.stop()
    sent = [wait_until(lambda: printed(player, "sent"), "the last input")[0][0]
            for player in players]
    wait_until(lambda: all(sent[seat] - 1 in inputs_of(seat, players[0]) for seat in seats),
               "the last inputs' frames")
    fleet.ask("close", room="m")
    assert [player.wait() for player in players] == [0, 0, 0]
    closed = fleet.wait_event("closed")

    frames = printed(players[0], "frame")
    assert [number for number, _ in frames] == list(range(closed["frames"]))
    assert len({state for _, state in frames}) > 180
    for player in players:
        assert printed(player, "frame") == frames
        for seat in seats:
            assert inputs_of(seat, player) == list(range(sent[seat]))
    assert not fleet.events(event="desync")
    assert all(0.04 < share < 0.16 for share in loss.measured())
