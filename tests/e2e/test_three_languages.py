"""
A C, a C# and a TypeScript client play one match. Each has the same game, in three_languages/: an
input pushes its seat's body a random distance, and every frame pulls the bodies to the centre.

A player sends a numbered input for each frame, until 60 after the room has moved. It prints
"input SEAT NUMBER", "frame NUMBER HASH" and, when it has stopped, "sent COUNT".

The session players have a state of one number. Each prints "roster PRESENCE...", is ready once
nobody is absent, and then prints "frame NUMBER STATE" and at last "rollbacks COUNT".
"""

import re
from pathlib import Path

from harness import ROOT, program, run, wait_until

SOURCES = ROOT / "tests/e2e/three_languages"


def build(folder, c, csharp, typescript):
    assembly = folder / "Player.exe"
    run("mcs", "-langversion:7.2", "-unsafe", "-warnaserror", f"-out:{assembly}",
        SOURCES / csharp, *(ROOT / "client/csharp/Runtime").rglob("*.cs"))
    run(ROOT / "node_modules/.bin/tsc", "--build", SOURCES)
    libraries = Path(program("libtickrelay.so")).parent
    return {"c": [program(c)],
            "csharp": ["env", f"LD_LIBRARY_PATH={libraries}", "mono", assembly],
            "typescript": ["node", SOURCES / "dist" / typescript]}


def printed(player, kind):
    """The numbers of each whole line of this kind."""
    player.assert_alive()
    lines = [line.split() for line in player.log().split("\n")[:-1]]
    return [tuple(map(int, words[1:])) for words in lines if words[:1] == [kind]]


def inputs_of(seat, player):
    return [number for sender, number in printed(player, "input") if sender == seat]


def test_they_agree_in_an_encrypted_room_at_10_percent_loss_through_a_drain(fleet, tmp_path):
    commands = build(tmp_path, "three-languages-player", "Player.cs", "player.js")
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


def test_their_sessions_wait_for_all_roll_back_and_agree_through_a_crash(fleet, tmp_path):
    def start(name):
        player = fleet.daemon(f"{name}-{len(started)}", *commands[name], tickets[name])
        fleet.callback(player.abandon)
        player.start()
        started.append(player)
        return player

    def play_on(frames):
        goal = frames + max(max(dict(printed(player, "frame")), default=0) for player in players)
        wait_until(lambda: all(goal in dict(printed(player, "frame")) for player in players),
                   f"frame {goal}")

    commands = build(tmp_path, "three-languages-session-player", "SessionPlayer.cs",
                     "session-player.js")
    nodes = fleet.add_node(), fleet.add_node()
    tickets = fleet.create("m", list(commands), tick_hz=60, previews=True, snapshot_kb=1,
                           snapshot_interval_ms=500)
    owner = fleet.wait_event("created")["node"]
    first, second = sorted(nodes, key=lambda node: node.name != owner)
    first.lose(5, 5)
    started = []
    players = [start("csharp"), start("typescript")]
    wait_until(lambda: all((0, 1, 1) in printed(player, "roster") for player in players), "rosters")
    assert not fleet.events(event="started")
    players.append(start("c"))

    play_on(120)
    first.dataplane.kill()
    fleet.wait_event("moved", room="m", node=second.name)
    play_on(60)
    for index, name in enumerate(["csharp", "typescript", "c"]):
        replaced, players[index] = players[index], start(name)
        assert replaced.wait() == 0
        play_on(45)
        assert 0 not in dict(printed(players[index], "frame")), "it starts from a snapshot"
    fleet.ask("close", room="m")
    assert [player.wait() for player in players] == [0, 0, 0]

    agreed = {}
    for player in started:
        lines = [line.split() for line in player.log().splitlines()]
        # A fork takes frames back, and they come again.
        for frame, state in dict(words[1:] for words in lines if words[0] == "frame").items():
            assert agreed.setdefault(int(frame), state) == state, f"frame {frame}"
    assert sorted(agreed) == list(range(fleet.wait_event("closed")["frames"]))
    assert len(set(agreed.values())) > 300 and not fleet.events(event="desync")
    assert all(re.search(r"rollbacks [1-9]", player.log()) for player in started[:3])
