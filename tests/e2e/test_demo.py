"""deploy/demo, for which this test's namespace is the host."""

import json
import os
import re
import signal
import subprocess
import tempfile
import urllib.request
from pathlib import Path

import pytest

from harness import ROOT, run, wait_until

DEMO = ROOT / "deploy/demo"


def host_network():
    return [run(*command.split()).stdout
            for command in ("ip address", "ip route", "ip netns", "nft list ruleset", "ss -Hltun")]


def children_of(pid):
    """Their folders in /proc."""
    listed = run("ps", "--ppid", pid, "--format", "pid=").stdout
    return [Path("/proc", child) for child in listed.split()]


class Demo:
    def __init__(self, folder):
        self.folder = folder
        self.process = None
        self.children = []

    def start(self, seconds):
        """Returns /status once all bots play."""
        self.process = subprocess.Popen(
            [DEMO, "--seconds", str(seconds)], cwd="/", env={**os.environ, "TMPDIR": self.folder},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True)
        output = ""
        while not (url := re.search(r"http://\S+/status", output)):
            line = self.process.stdout.readline()
            assert line, output
            output += line
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def playing():
            status = json.load(direct.open(url[0], timeout=10))
            return status["players"] == 200 and status
        status = wait_until(playing, "all bots to join")
        self.children = children_of(self.process.pid)
        return status

    def finish(self):
        output = self.process.communicate(timeout=60)[0]
        print(output)
        return self.process.returncode, output


@pytest.fixture
def demo():
    """Whatever the test does to the demo, nothing of it may be left."""
    before = host_network()
    with tempfile.TemporaryDirectory() as folder:
        demo = Demo(folder)
        try:
            yield demo
        finally:
            demo.process.kill()
        assert not os.listdir(folder)
    assert len(demo.children) == 4
    assert not [child for child in demo.children if child.exists()]
    assert host_network() == before


def test_the_demo_plays_shows_rates_and_passes(demo):
    assert demo.start(seconds=3)["port"]["driver"] == "net_tap"
    status, output = demo.finish()
    assert status == 0
    assert re.search(r"^ +\d+ +\d+ +7700 +[1-9]\d* +[1-9]\d* +[1-9]\d* +[1-9]", output, re.M)


def test_ctrl_c_ends_the_demo(demo):
    demo.start(seconds=600)
    os.killpg(demo.process.pid, signal.SIGINT)
    status, output = demo.finish()
    assert status == 128 + signal.SIGINT
    assert "Traceback" not in output


def test_the_demo_fails_when_the_bots_do(demo):
    demo.start(seconds=600)
    bots, = [child for child in demo.children if b"\0bots\0" in (child / "cmdline").read_bytes()]
    os.kill(int(bots.name), signal.SIGTERM)
    assert demo.finish()[0] == 1


def test_the_demo_explains_a_bad_option():
    refused = run(DEMO, "--seconds", "soon", check=False)
    assert refused.returncode == 2
    assert "soon" in refused.stderr and "Usage" in refused.stderr
