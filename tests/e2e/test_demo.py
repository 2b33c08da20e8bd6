"""deploy/demo, for which this test's namespace is the host."""

import os
import re
import signal

import pytest

from harness import run
from harness.demo import DEMO, tidy_demo

BOTS = 200


@pytest.fixture
def demo():
    with tidy_demo(programs=3) as demo:
        yield demo


def test_the_demo_plays_shows_rates_and_passes(demo):
    assert demo.start(BOTS, "--seconds", "3")["port"]["driver"] == "net_tap"
    status, output = demo.finish()
    assert status == 0
    assert re.search(r"^ +\d+ +\d+ +7700 +[1-9]\d* +[1-9]\d* +[1-9]\d* +[1-9]", output, re.M)


def test_ctrl_c_ends_the_demo(demo):
    demo.start(BOTS, "--seconds=600")
    os.killpg(demo.process.pid, signal.SIGINT)
    status, output = demo.finish()
    assert status == 128 + signal.SIGINT
    assert "Traceback" not in output


def test_the_demo_fails_when_the_bots_do(demo):
    demo.start(BOTS, "--seconds=600")
    bots, = [child for child in demo.children if b"\0bots\0" in (child / "cmdline").read_bytes()]
    os.kill(int(bots.name), signal.SIGTERM)
    assert demo.finish()[0] == 1


@pytest.mark.parametrize("words", [["--seconds", "soon"], ["--web", "--seconds"], ["--wob"]])
def test_the_demo_explains_a_bad_option(words):
    refused = run(DEMO, *words, check=False)
    assert refused.returncode == 2
    assert words[-1] in refused.stderr and "Usage" in refused.stderr


def test_the_web_demo_stops_by_itself():
    with tidy_demo(programs=4) as demo:
        demo.start(6, "--web", "--seconds", "2")
        assert demo.finish()[0] == 0
