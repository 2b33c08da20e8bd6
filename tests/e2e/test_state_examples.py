"""The two example games play in state rooms on the real relay."""

import json
import re
import time

import pytest

from harness import ROOT, program, wait_until


def create(fleet, example):
    return fleet.ask(**json.loads((ROOT / "examples" / example / "room.json").read_text()))


def start(fleet, name, example, *arguments):
    daemon = fleet.daemon(name, program(f"example-{example}"), *arguments)
    daemon.start()
    fleet.callback(daemon.abandon)
    return daemon


def lines(daemon, prefix=""):
    return [line for line in daemon.log().split("\n")[:-1] if line.startswith(prefix)]


def assert_walk(steps, origin, goal):
    """The drawing may be a little behind when the authority's final position cuts it short."""
    rows = re.findall(r'"([.#]+)",', (ROOT / "examples/click-to-move/map.c").read_text())
    tiles = [tuple(map(int, tile)) for tile in re.findall(r"step (\d+),(\d+)", steps)]
    assert tiles[0] == origin and all(rows[y][x] == "." for x, y in tiles)
    assert all(abs(x - u) + abs(y - v) == 1 for (x, y), (u, v) in zip(tiles, tiles[1:]))
    assert abs(tiles[-1][0] - goal[0]) + abs(tiles[-1][1] - goal[1]) <= 3


def test_a_click_walks_round_walls_for_one_path_and_one_position(fleet, node):
    room = create(fleet, "click-to-move")
    authority = start(fleet, "authority", "move-authority",
                      fleet.ticket(room["room"], "server", role="authority"))
    walled_in, off_the_map = (13, 3), (200, 1)
    ann = start(fleet, "ann", "move-player", room["tickets"]["ann"],
                4, 2, *walled_in, *off_the_map, 7, 0)
    assert ann.wait() == 0
    fleet.ask("close", room=room["room"])
    assert authority.wait() == 0

    # The player prints every change that reaches it. Without walls the first path would have 7.
    assert [line for line in lines(ann) if not line.startswith("step")] == [
        "position 0,0", "path of 17 tiles", "position 4,2", "no way", "no way",
        "path of 6 tiles", "position 7,0", "closed: quit"]
    _, first, second = ann.log().split("path of")
    assert_walk(first, (0, 0), (4, 2))
    assert_walk(second, (4, 2), (7, 0))


def test_a_restarted_authority_goes_on_from_where_the_avatars_stand(fleet):
    fleet.add_node("socket")
    room = create(fleet, "click-to-move")
    ticket = fleet.ticket(room["room"], "server", role="authority")
    first = start(fleet, "first", "move-authority", ticket)
    ann = start(fleet, "ann", "move-player", room["tickets"]["ann"], 2, 0, 15, 0, 0, 7)
    wait_until(lambda: len(lines(ann, "path")) == 2, "the second walk")
    first.kill()
    start(fleet, "second", "move-authority", ticket)
    assert ann.wait() == 0
    assert lines(ann, "position") == ["position 0,0", "position 2,0", "position 0,7"]
    assert_walk(ann.log().split("path of")[-1], (2, 0), (0, 7))


@pytest.mark.parametrize("example, other", [
    ("ball", "click-to-move"), ("move-authority", "ball"), ("move-player", "ball")])
def test_an_example_says_when_the_room_is_another_games(fleet, example, other):
    fleet.add_node("socket")
    game = start(fleet, example, example, create(fleet, other)["tickets"]["ann"])
    assert game.wait() == 1 and "create it from room.json" in game.log()


def goals(line):
    return sum(map(int, line.split()[-1].split(":")))


@pytest.mark.alone
def test_the_ball_game_goes_on_within_a_second_of_its_hosts_death(fleet, node):
    room = create(fleet, "ball")
    players = [start(fleet, name, "ball", ticket) for name, ticket in room["tickets"].items()]

    def hosts():
        return [player for player in players if lines(player, "hosting")]

    def in_mid_flight():
        recent = lines(host, "ball")[-5:]
        return len(recent) == 5 and goals(recent[0]) == goals(recent[-1]) > 0

    host, = wait_until(hosts, "a host")
    wait_until(in_mid_flight, "a goal, and the next rally")
    players.remove(host)
    assert not hosts()
    killed_at = time.monotonic()
    host.kill()
    heir, = wait_until(hosts, "another host")
    took_s = time.monotonic() - killed_at
    print(f"another host after {took_s:.2f} s")
    assert took_s < 1

    # The ball stands still between hosts, so the third player shows the last that the relay had.
    inherited = "ball" + lines(heir, "hosting")[0].removeprefix("hosting from")
    watcher, = set(players) - {heir}
    wait_until(lambda: goals(lines(watcher, "ball")[-1]) > goals(inherited), "the next goal")
    assert goals(inherited) > 0 and inherited in lines(host)[-10:]
    assert inherited in lines(watcher)

    fleet.ask("close", room=room["room"])
    for player in players:
        assert player.wait() == 0 and not lines(player, "refused")
        scores = [goals(line) for line in lines(player, "ball")]
        assert scores == sorted(scores)
