"""Readiness, the watchdog and the drain at a stop, with the test in systemd's place."""

import ctypes
import os
import re
import secrets
import shlex
import socket
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from harness import ROOT, program, run, wait_until

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT, WAIT_ALL = 17, 0x4206, 0x4207, 0x40000000


@pytest.fixture
def manager(fleet, monkeypatch):
    name = secrets.token_hex(8)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0{name}")
        listener.settimeout(20)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
        monkeypatch.setenv("WATCHDOG_USEC", "800000")
        yield listener


def waiting_messages(manager):
    messages = []
    manager.setblocking(False)
    with suppress(BlockingIOError):
        while True:
            messages.append(manager.recv(64))
    manager.settimeout(20)
    return messages


@contextmanager
def held(process, thread_name):
    """Stops one thread, and lets the others run."""
    thread, = [int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir()
               if (task / "comm").read_text().strip() == thread_name]
    ptrace = ctypes.CDLL(None).ptrace
    if ptrace(PTRACE_SEIZE, thread, None, None) != 0:
        pytest.skip("this machine doesn't let a process trace its child")
    ptrace(PTRACE_INTERRUPT, thread, None, None)
    os.waitpid(thread, WAIT_ALL)
    try:
        yield
    finally:
        ptrace(PTRACE_DETACH, thread, None, None)


def test_control_is_ready_when_it_answers(fleet, manager):
    node = fleet.add_node("socket", start=False)
    node.control.start()
    assert manager.recv(64) == b"READY=1"
    assert node.status()["node"] == node.name
    assert manager.recv(64) == b"WATCHDOG=1"
    node.control.stop()
    assert b"STOPPING=1" in waiting_messages(manager)


def test_the_gateway_is_ready_when_it_answers(fleet, manager):
    gateway = fleet.add_gateway(fleet.add_node("socket", start=False), start=False)
    gateway.daemon.start()
    assert manager.recv(64) == b"READY=1"
    assert gateway.status()["state"] == "no_nodes"
    assert manager.recv(64) == b"WATCHDOG=1"
    gateway.daemon.stop()
    assert b"STOPPING=1" in waiting_messages(manager)


def test_one_stuck_core_starves_the_watchdog(fleet, manager):
    node = fleet.add_node("socket", cores=2, start=False)
    node.start_dataplane()
    assert manager.recv(64) == b"READY=1"
    assert (node.run_dir / "dataplane.sock").exists()
    assert manager.recv(64) == b"WATCHDOG=1"
    complaint = f"core {node.settings['dataplane']['cores'].split(',')[1]} is stuck"

    def wait_for_complaints(more):
        count = node.dataplane.log().count(complaint) + more
        wait_until(lambda: node.dataplane.log().count(complaint) >= count, "a complaint")

    with held(node.dataplane.process, "poll-1"):
        wait_for_complaints(2)
        waiting_messages(manager)
        wait_for_complaints(2)
        assert waiting_messages(manager) == []
    assert manager.recv(64) == b"WATCHDOG=1"


def test_a_stop_moves_the_matches_away_and_a_crash_does_not_try(fleet):
    first = fleet.add_node("socket")
    fleet.match("m", ["ann", "bob"])
    second = fleet.add_node("socket")
    unit = (ROOT / "deploy/systemd/tickrelay-dataplane.service.in").read_text()
    *shell, script = shlex.split(re.search(r"^ExecStop=-(.*)", unit, re.M)[1].replace("$$", "$"))
    script = script.replace("@bindir@/tickrelay", program("tickrelay"))
    stop = [*shell, f"{script} --config {first.config}"]

    run(*stop)
    assert first.status()["rooms"] == 1
    run("env", f"MAINPID={first.dataplane.process.pid}", *stop)
    first.dataplane.stop()
    second.wait_status(lambda status: status["players"] == 2)


def test_a_drain_puts_off_the_stop_only_while_it_makes_progress(fleet, manager, monkeypatch):
    monkeypatch.delenv("WATCHDOG_USEC")
    node = fleet.add_node("socket")
    fleet.create("m", ["ann"])
    waiting_messages(manager)
    stuck = fleet.cli("drain", "--wait", "--idle-timeout", 1, node=node, check=False)
    assert stuck.returncode == 1 and "nothing has moved for 1 seconds" in stuck.stderr
    assert waiting_messages(manager).count(b"EXTEND_TIMEOUT_USEC=31000000") == 1
