"""docs/game/rollback.md, and the duel whose code it shows."""

import os
import pty
import re
import shlex

from harness import ROOT, program, run, wait_until

GUIDE = (ROOT / "docs/game/rollback.md").read_text()


def score_in(output):
    return re.search(r"(\d:\d) after \d+ rollbacks", output)[1]


def test_the_snippets_are_the_examples_code():
    def unindented(code):
        return re.sub(r"(?m)^\t+", "", code)

    snippets = re.findall(r"```c\n// (\S+)\n(.*?)```", GUIDE, re.DOTALL)
    assert len(snippets) == GUIDE.count("```c\n") > 0
    for name, code in snippets:
        for piece in code.split("// ...\n"):
            assert unindented(piece) in unindented((ROOT / "examples/duel" / name).read_text())


def test_the_duel_passes_the_sync_test():
    assert "5" in score_in(run(program("example-duel"), "--sync-test").stdout)


def test_a_player_in_a_terminal_duels_a_bot_and_the_replay_agrees(fleet):
    fleet.add_node("socket")
    created = fleet.cli(*shlex.split(re.search(r"(?m)^tickrelay (room create .*)", GUIDE)[1]))
    ann, bob = re.findall(r"tr\.\S+", created.stdout)
    bot = fleet.daemon("bot", program("example-duel"), "--bot", bob)
    bot.start()
    wait_until(lambda: "seat 0 is absent\nseat 1 is ready" in bot.log(), "the bot to wait")

    keyboard, terminal = pty.openpty()
    fleet.callback(os.close, keyboard)
    fleet.callback(os.close, terminal)
    os.write(keyboard, b"d")
    shown = run(program("example-duel"), ann, stdin=terminal).stdout
    assert bot.wait() == 0
    closed = fleet.wait_event("closed")

    assert closed["results"] == {"ann": "0:5", "bob": "0:5"} and not fleet.events(event="desync")
    assert score_in(shown) == "0:5" and shown.count("\a") >= 5
    assert "_" * 28 + "@" in re.sub(r"(?m)@.*", "@", shown), "ann walked to the right"
    replayed = run(program("example-duel"), "--sync-test", closed["replay"]["path"])
    assert score_in(replayed.stdout) == "0:5"
