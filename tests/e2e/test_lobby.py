"""The npm package's lobby, alone and in a game's server."""

import json
import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import ROOT, run
from harness.dev import post, wait_line
from harness.redis_servers import PASSWORD, documented_user

COMMAND = ["node", ROOT / "client/web/dist/lobby/main.js"]
MODES = {"duel": {"max_players": 2}, "squad": {"max_players": 5}}


@pytest.fixture
def start_lobby(fleet, monkeypatch):
    fleet.redis.execute_command("ACL", "SETUSER", *documented_user("matchmaker").split()[1:])
    monkeypatch.setenv("REDIS_URL", f"redis://matchmaker:{PASSWORD}@127.0.0.1:6379")
    modes = fleet.folder / "modes.json"
    modes.write_text(json.dumps(MODES, indent=2), encoding="utf-8-sig", newline="\r\n")

    def start(*flags):
        lobby = fleet.daemon(f"lobby-{secrets.token_hex(2)}", *COMMAND, "--port=0",
                             "--modes", modes, *flags)
        lobby.start()
        return wait_line(lobby, r"http\S+")[0]
    return start


def ask(url, action, token=None, headers=None, **fields):
    body = {"action": action, "token": token or secrets.token_hex(16), **fields}
    return post(url, body, **headers or {})


def test_500_players_through_two_lobbies_fill_rooms_exactly(fleet, start_lobby):
    for _ in range(2):
        fleet.add_node("socket")
    lobbies = [start_lobby("--proxies=1") for _ in range(2)]
    tokens = [secrets.token_hex(16) for _ in range(500)]

    def click(number, lobby):
        address = {"X_Forwarded_For": f"10.0.{number // 200}.{number % 200}"}
        return ask(lobbies[lobby], "quick", tokens[number], address, mode="squad")
    # One in five clicks twice, and reaches both lobbies.
    clicks = [(number, lobby) for number in range(500)
              for lobby in ((number % 2,) if number % 5 else (0, 1))]
    with ThreadPoolExecutor(len(clicks)) as threads:
        answers = list(threads.map(click, *zip(*clicks)))

    assert {status for status, _ in answers} == {200}
    codes = {(number, seat["code"]) for (number, _), (_, seat) in zip(clicks, answers)}
    assert len(codes) == 500 and set(Counter(code for _, code in codes).values()) == {5}
    rooms = [fleet.ask("get", room=room["room"]) for room in fleet.ask("list")["rooms"]]
    seated = [seat["player"] for room in rooms for seat in room["seats"]]
    assert len(rooms) == 100 and len(seated) == len(set(seated)) == 500


def test_codes_seats_and_refusals(fleet, start_lobby):
    fleet.add_node("socket")
    url, other = start_lobby(), start_lobby("--name=other")
    token = secrets.token_hex(16)
    _, made = ask(url, "create", token, metadata="<b>ann</b>")
    code = made["code"]
    assert (made["mode"], made["resumed"]) == ("duel", False)
    typed = f" {code[:4]}–{code[4:]}\u00a0".lower().replace("0", "o").replace("1", "l")
    assert ask(url, "code", token, code=typed)[1]["resumed"]
    assert ask(url, "code", code=code)[0] == 200
    assert token not in json.dumps(fleet.ask("get", room=f"lobby:{code}:duel"))

    for (status, refusal), expected in [
        (ask(url, "code", code=code), (409, "That match is full")),
        (ask(other, "code", code=code), (404, "That match is over, or the code")),
        (ask(url, "code", code="short"), (400, "code: give")),
        (ask(url, "create", tick_hz=240), (400, "tick_hz: no such field")),
        (ask(url, "create", mode="__proto__"), (400, "mode: the lobby has none")),
        (ask(url, "create", metadata="x" * 257), (400, "metadata: give")),
        (ask(url, "quick", key="a:b"), (400, "key: give")),
        (ask(url, "create", "guessable"), (400, "token: give")),
        (ask(url, "create", headers={"Content_Type": "text/plain"}), (400, "This is a game's")),
        (post(url, b"{"), (400, "The request is not JSON")),
        (post(url, b" " * 5000), (400, "The request is more than 4096")),
    ]:
        assert (status, refusal["message"][:len(expected[1])]) == expected
    assert fleet.ask("list")["total"] == 1


def test_lobbies_share_a_limit_for_each_address(fleet, start_lobby):
    fleet.add_node("socket")
    direct, proxied = (start_lobby("--requests-per-minute=2", f"--proxies={proxies}")
                       for proxies in (0, 1))

    def statuses(url, address):
        return [ask(url, "quick", headers={"X_Forwarded_For": address.format(number)})[0]
                for number in range(5)]
    # Five, since a minute may end among them.
    assert 429 in statuses(direct, "10.0.0.{}")
    assert 429 in statuses(proxied, "10.0.0.{0}, 2001:db8::{0}")
    assert 429 not in statuses(proxied, "10.0.0.{}")
    assert all(fleet.redis.ttl(key) > 0 for key in fleet.redis.keys(fleet.key("lobby:*")))


def test_a_game_checks_its_players_and_they_start_and_play_again(fleet, monkeypatch):
    fleet.add_node("socket")
    monkeypatch.setenv("REDIS_URL", fleet.redis_url)
    run("node", Path(__file__).with_name("backend") / "lobby.mjs")


def test_the_command_explains_mistakes(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("REDIS_URL", raising=False)
    (tmp_path / "empty.json").write_text('{"duel": {}}')
    (tmp_path / "wide.json").write_text(json.dumps(MODES), encoding="utf-16")
    for flags, cause in [([], "start `tickrelay dev`"), (["--proxies=two"], "not a whole number"),
                         (["--modes=empty.json"], "modes.duel: give"),
                         (["--modes=wide.json"], "not valid for encoding utf-8")]:
        refused = run(*COMMAND, *flags, check=False, cwd=tmp_path)
        assert refused.returncode == 1 and cause in refused.stderr
