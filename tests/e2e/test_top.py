"""`tickrelay top`, in a real terminal and in a pipe."""

import json
import shlex
import socket

import pytest

from harness import program, run, wait_until


class Terminal:
    """A shell in a tmux server of its own."""

    def __init__(self, folder):
        self.command = ["tmux", "-u", "-f", "/dev/null", "-S", folder / "tmux"]
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "sh", "-i")

    def tmux(self, *words):
        return run(*self.command, *words).stdout

    def wait_for(self, *texts):
        def showing():
            screen = self.tmux("capture-pane", "-p")
            return all(text in screen for text in texts) and screen
        return wait_until(showing, f"{texts} on the screen")

    def is_as_it_was(self):
        tty, modes = self.tmux("display", "-p", "#{pane_tty} #{alternate_on}#{cursor_flag}").split()
        return modes == "01" and "-echo" not in run("stty", "-F", tty).stdout.split()


@pytest.fixture
def terminal(fleet):
    started = Terminal(fleet.folder)
    yield started
    started.tmux("kill-server")


def test_top_follows_the_node_and_gives_the_terminal_back(fleet, node, terminal):
    command = shlex.join([program("tickrelay"), "top", "--interval-ms=100", "--config",
                          str(node.config)])
    terminal.tmux("send-keys", command, "Enter")
    terminal.wait_for("relay-1: ready", "rooms 0", "net_tap, link up", "LATE P99")

    name = "%s%n \\e[2J $(x) 界"
    fleet.match(name, ["ann", "bob"])
    for number in range(30):
        fleet.create(f"{number:02}".ljust(64, "w"), ["ann"])
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        sender.sendto(b"hello", (node.address, 9))
    screen = terminal.wait_for("rooms 31", "players 2", name, "closed_port", "00ww")
    assert screen.startswith("relay-1") and "29ww" not in screen and "\nww" not in screen
    terminal.tmux("resize-window", "-y", 50)
    print(terminal.wait_for("29ww"))

    node.control.stop()
    terminal.wait_for("does not answer")
    node.control.start()
    terminal.wait_for("relay-1: ready")

    for key, again in [("C-z", "fg"), ("C-c", command), ("q", "echo status $?")]:
        wait_until(lambda: not terminal.is_as_it_was(), "top's screen")
        terminal.tmux("send-keys", key)
        wait_until(terminal.is_as_it_was, f"the shell's screen after {key}")
        terminal.tmux("send-keys", again, "Enter")
    terminal.wait_for("status 0")


def test_top_in_a_pipe_prints_plain_text_and_ends(fleet):
    node = fleet.add_node("socket")
    fleet.create("m42", ["ann"])
    assert not fleet.request("create", room="\x1b[2J", players=["ann"])["ok"]
    text = fleet.cli("top").stdout
    assert text.count("relay-1: ready") == 1 and "m42" in text and "\x1b" not in text
    lines = fleet.cli("top", "--json", "--count=2", "--interval-ms=100").stdout.splitlines()
    assert [json.loads(line)["rooms"] for line in lines] == [1, 1]

    node.control.stop()
    refused = fleet.cli("top", check=False)
    assert refused.returncode == 1 and "start tickrelay-control" in refused.stderr


def test_control_characters_from_the_node_do_not_reach_the_terminal(fleet):
    settings = {"redis": {"url": f"unix://{fleet.folder}/\x1b[2J"}}
    node = fleet.add_node("socket", settings=settings, start=False)
    node.control.start()
    node.wait_status(lambda status: status["redis"]["error"])
    text = fleet.cli("top").stdout
    assert "\\x1b[2J" in text and "\x1b" not in text
