"""The examples run a match on the real relay."""

import json

import pytest

from harness import ROOT, program, run, wait_until
from harness.redis_servers import PASSWORD, documented_user

EXAMPLES = ROOT / "examples/matchmaker"


@pytest.fixture(params=["matchmaker.py", "matchmaker.js"])
def example(request, fleet, monkeypatch):
    fleet.redis.execute_command("ACL", "SETUSER", *documented_user("matchmaker").split()[1:])
    monkeypatch.setenv("REDIS_URL", f"redis://matchmaker:{PASSWORD}@127.0.0.1:6379")
    # Where Debian keeps node-redis. Only Debian's own build of Node.js looks there by itself.
    monkeypatch.setenv("NODE_PATH", "/usr/share/nodejs")
    return EXAMPLES / request.param


def printed(matchmaker):
    lines = matchmaker.log().split("\n")[:-1]
    return [json.loads(line) for line in lines if line.startswith("{")]


def ticket_for(matchmaker, player):
    def tickets():
        matchmaker.assert_alive()
        return [line["ticket"] for line in printed(matchmaker) if line.get("player") == player]
    return wait_until(tickets, f"a ticket for {player}")[0]


def test_a_match_with_a_retry_and_a_backfill(fleet, example):
    node = fleet.add_node("socket")
    node.control.stop()
    matchmaker = fleet.daemon("matchmaker", example, "m", 2, "ann", "bob", "cy", "dee")
    matchmaker.start()
    wait_until(lambda: fleet.redis.xlen(fleet.key("requests")) >= 2, "a retry")
    first, retry = [json.loads(entry["json"])
                    for _, entry in fleet.redis.xrange(fleet.key("requests"), count=2)]
    assert first == retry and first["request_id"]
    node.control.start()

    ann, bob = [fleet.player(ticket_for(matchmaker, name)) for name in ["ann", "bob"]]
    bob.wait_frame(0)
    assert fleet.redis.client_kill_filter(user="matchmaker")
    bob.leave()
    cy = fleet.player(ticket_for(matchmaker, "cy"))
    cy.wait_frame(ann.play_on(1))
    assert cy.send(b"hello") == "ok"
    assert ann.wait_entry("input", data=b"hello")
    fleet.ask("kick", room="m", player="ann")
    ticket_for(matchmaker, "dee")
    fleet.ask("close", room="m")

    assert matchmaker.wait() == 0
    assert [line.get("player") for line in printed(matchmaker)] == ["ann", "bob", "cy", "dee", None]
    assert printed(matchmaker)[-1]["closed"] == "closed"
    assert len(fleet.events(event="created")) == 1


def test_results_are_kept_when_the_relay_is_lost(fleet, example):
    node = fleet.add_node("socket")
    matchmaker = fleet.daemon("matchmaker", example, "m", 1, "ann")
    matchmaker.start()
    ann = fleet.player(ticket_for(matchmaker, "ann"))
    ann.wait_frame(0)
    ann.report_result(b"won")
    fleet.wait_event("result")
    node.dataplane.kill()
    assert matchmaker.wait() == 0
    assert printed(matchmaker)[-1] == {"closed": "relay_lost", "results": {"ann": "won"},
                                       "agreed": False}


def test_a_refusal_is_shown_and_not_retried(fleet, example):
    fleet.add_node("socket")
    refused = run(example, "m", 2, "ann", "ann", check=False)
    assert refused.returncode == 1 and refused.stderr.startswith("matchmaker: invalid_request: ")
    assert fleet.redis.xinfo_stream(fleet.key("requests"))["entries-added"] == 1


def test_the_example_player_plays_a_match_to_its_end(fleet):
    fleet.add_node()
    tickets = fleet.create("m", ["ann", "bob"], tick_hz=30, time_limit_s=1)
    players = [fleet.daemon(name, program("example-player"), ticket)
               for name, ticket in tickets.items()]
    for player in players:
        player.start()
    assert [player.wait() for player in players] == [0, 0]

    reason, _, total = players[0].log().partition(", with the sum ")
    assert reason == "time_limit" and int(total) > 0 and int(total) % 7 == 0
    assert players[1].log() == players[0].log()
    assert wait_until(lambda: fleet.events(event="closed"), "the closing event")[0]["results_agree"]
