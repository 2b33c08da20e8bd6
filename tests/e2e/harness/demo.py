"""deploy/demo, for which the test's namespace is the host."""

import json
import os
import re
import subprocess
import tempfile
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from .processes import ROOT, run, wait_until

DEMO = ROOT / "deploy/demo"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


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
        self.status_url = None

    def start(self, bots, *options):
        """Returns /status once all bots play."""
        self.process = subprocess.Popen(
            [DEMO, *options], cwd="/", env={**os.environ, "TMPDIR": self.folder},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True)
        self.status_url = self.printed(r"Status: (http://[^/]+)") + "/status"
        wait_until(lambda: self.status()["players"] == bots, "all bots to join")
        self.children = children_of(self.process.pid)
        return self.status()

    def printed(self, pattern):
        """Reads on to a line that matches, and returns the pattern's group."""
        output = ""
        while not (found := re.search(pattern, output)):
            line = self.process.stdout.readline()
            assert line, output
            output += line
        return found[1]

    def status(self):
        return json.load(DIRECT.open(self.status_url, timeout=10))

    def finish(self):
        output = self.process.communicate(timeout=60)[0]
        print(output)
        return self.process.returncode, output


@contextmanager
def tidy_demo(programs):
    """Whatever the test does to the demo, nothing of it may be left."""
    before = host_network()
    with tempfile.TemporaryDirectory() as folder:
        demo = Demo(folder)
        try:
            yield demo
        finally:
            demo.process.terminate()
            demo.process.wait(60)
        assert not os.listdir(folder)
    assert len(demo.children) == programs
    assert not [child for child in demo.children if child.exists()]
    assert host_network() == before
