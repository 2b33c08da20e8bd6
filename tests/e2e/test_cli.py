"""The `tickrelay` command. Its replay commands are in test_replays.py."""

import json
import re
import signal

from harness import program, run


def tickrelay(*words):
    return run(program("tickrelay"), *words, check=False)


def test_every_command_has_help():
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", tickrelay("--help").stdout, re.M)
    assert {"room create", "status", "replay export"} <= set(commands)
    for command in commands:
        assert "--json" in tickrelay(*command.split(), "--help").stdout
    assert tickrelay("--version").stdout.startswith("tickrelay ")


def test_mistakes_are_explained():
    for words, hint in [([], "room create"), (["room"], "room show"), (["stauts"], '"status"'),
                        (["room", "lsit"], '"room list"'), (["room", "show"], "ROOM"),
                        (["bots", "--rooms", "0"], "rooms"), (["bots", "--settings", "{"], "JSON")]:
        done = tickrelay(*words)
        assert done.returncode == 2 and hint in done.stderr and not done.stdout


def test_a_rooms_life(fleet):
    fleet.add_node("socket")

    def ask(*words):
        return json.loads(fleet.cli("room", *words, "--json", check=False).stdout)

    assert "No room" in fleet.cli("room", "list").stdout
    create = ["create", "m", "ann", "李雷", "--tick-hz", "60", "--late", "drop", "--metadata", "x"]
    tickets = ask(*create)["tickets"]
    assert tickets["ann"] in fleet.cli("room", *create).stdout
    ann, _ = [fleet.player(ticket) for ticket in tickets.values()]
    assert ann.wait_entry("start").data == b"x"
    assert ask("show", "m")["settings"]["late"] == "drop"
    assert re.search(r"^m +lockstep +running +relay-1 +60 ", fleet.cli("room", "list").stdout, re.M)
    shown = fleet.cli("room", "show", "m").stdout
    assert "  ann     player  connected" in shown and "  李雷    player  connected" in shown

    printed = fleet.cli("room", "ticket", "m", "eye", "--role", "spectator").stdout
    fleet.player(printed).wait_frame(0)
    assert ask("pause", "m")["ok"] and ann.wait_entry("paused")
    assert ask("resume", "m")["ok"] and ann.wait_entry("resumed")
    assert ask("kick", "m", "李雷")["ok"] and ann.wait_entry("left", reason="kicked")
    assert ask("close", "m")["ok"] and ann.wait_entry("end")
    assert ask("show", "m")["error"] == "not_found"
    refused = fleet.cli("room", "create", "m", "ann", "--tick-hz", "0", check=False)
    assert refused.returncode == 1 and "tick_hz: 0 is outside 1..240" in refused.stderr


def test_a_long_list_is_whole(fleet):
    fleet.add_node("socket", settings={"dataplane": {"max_rooms": 1200}})
    names = [f"m{i:04}" for i in range(1100)]
    sent = [fleet.send(json.dumps({"op": "create", "room": name, "players": ["a"],
                                   "history_kb": 32, "spare_seats": 0})) for name in names]
    assert all(fleet.reply(request)["ok"] for request in sent)
    fleet.redis.flushall()
    rooms = json.loads(fleet.cli("room", "list", "--json").stdout)["rooms"]
    assert [room["room"] for room in rooms] == names


def test_status_and_ping(fleet, node):
    assert re.search(r"^State +ready$.*^CORE +PORT", fleet.cli("status").stdout, re.M | re.S)
    assert json.loads(fleet.cli("status", "--json").stdout)["node"] == "relay-1"
    assert f"{node.address}:7700" in fleet.cli("ping", "--count", "1").stdout

    done = fleet.cli("ping", node.address, f"{node.address}:9", "--count", "3", "--json",
                     check=False)
    answering, silent = json.loads(done.stdout)["relays"]
    assert (done.returncode, answering["received"], silent["received"]) == (1, 3, 0)
    assert 0 < answering["min_ms"] <= answering["mean_ms"] <= answering["max_ms"]
    assert re.search(r"closed_port +3", fleet.cli("status").stdout)


def test_commands_say_what_is_not_running_and_leave_no_request_to_act_later(fleet):
    node = fleet.add_node("socket", start=False)
    for words in [["status"], ["room", "create", "m", "ann"]]:
        done = fleet.cli(*words, check=False)
        assert done.returncode == 1 and "start tickrelay-control" in done.stderr
    node.start()
    assert fleet.ask("list")["rooms"] == []
    fleet.redis_server.kill()
    assert "Redis at redis://127.0.0.1:6379" in fleet.cli("room", "list", check=False).stderr
    assert fleet.cli("status", check=False).returncode == 1


def test_bots_pass_settings_on_and_clean_up_when_they_fail(fleet):
    node = fleet.add_node("socket", settings={"dataplane": {"max_rooms": 3}})
    played = fleet.cli("bots", "--players", "2", "--seconds", "1", "--settings", '{"replay":false}')
    assert "Passed" in played.stdout and fleet.wait_event("closed")["replay"] is None

    for flags, cause in [(["--rooms", "4"], "max_rooms"), (["--mode", "x"], '"lockstep"')]:
        done = fleet.cli("bots", *flags, check=False)
        assert done.returncode == 1 and cause in done.stderr
        assert fleet.ask("list")["rooms"] == []

    node.wait_status(lambda status: status["totals"]["rooms_free"] == 3)
    bots = fleet.start_bots(players=2, seconds=60)
    node.wait_status(lambda status: status["players"] == 2)
    bots.signal(signal.SIGINT)
    assert bots.verdict(passes=False)["problem"]
    assert fleet.ask("list")["rooms"] == []


def test_keygen_makes_keys_that_work_and_overwrites_none(fleet):
    keys = {tickrelay("keygen").stdout for _ in range(2)}
    assert len(keys) == 2 and all(re.fullmatch(r"[0-9a-f]{64}\n", key) for key in keys)
    before = fleet.key_file.read_text()
    assert tickrelay("keygen", fleet.key_file).returncode == 1
    assert fleet.key_file.read_text() == before

    fleet.key_file.unlink()
    assert tickrelay("keygen", fleet.key_file).returncode == 0
    assert fleet.key_file.stat().st_mode & 0o777 == 0o600
    fleet.add_node("socket")
    fleet.match("m", ["ann"])
