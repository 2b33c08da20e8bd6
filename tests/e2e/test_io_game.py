"""examples/io-game in Chromium, served by deploy/demo --web through the gateway and DPDK."""

import os
import re
import signal

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import ROOT, run, wait_until
from harness.browser import Browser
from harness.demo import tidy_demo
from harness.dev import post

BOTS = 6
NAMES = ["<img src=x>", "流れ星", "مذنب"]
FIRST_SNAPSHOT_FRAME = 150
# There is no GPU to draw with, so the pictures are small and few.
SCREEN = {"width": 400, "height": 400, "deviceScaleFactor": 0.25, "mobile": False}
SLOW_PICTURES = """
window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 500);
"""

# Keeps all that the page shows of its hashes and its progress, however briefly.
WATCHER = """
window.seen = {hashes: {}, stages: []};
new MutationObserver((changes) => changes.forEach(({target: {id}, addedNodes: [text]}) => {
  if (id === "hash" && text) seen.hashes[text.data.split(" at ")[1]] = text.data.split(" at ")[0];
  if (id === "stage") seen.stages.push(text.data);
})).observe(document, {childList: true, subtree: true});
"""


class Page:
    """The game in a window of its own."""

    def __init__(self, browser, url):
        browser.switch_to.new_window("window")
        browser.set_window_size(400, 400)
        self.browser, self.handle = browser, browser.current_window_handle
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", SCREEN)
        browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument",
                                {"source": SLOW_PICTURES + WATCHER})
        browser.get(url)

    @property
    def window(self):
        self.browser.switch_to.window(self.handle)
        return self.browser

    def enter(self, name):
        self.window.find("#name").send_keys(name, Keys.ENTER)
        return self

    def shown(self, selector):
        return wait_until(lambda: "".join(self.window.read(selector)), selector)

    def frame(self):
        return int(self.shown("#frame"))

    def seen(self, what):
        return self.window.execute_script("return seen[arguments[0]]", what)

    def wait_flight(self, description):
        """The description is of the confirmed world, so the input has been through the relay."""
        wait_until(lambda: self.window.read("#radar", "node.ariaLabel") == [description],
                   description)

    def hold(self, keys, description):
        self.shown("#frame")
        presses = ActionChains(self.window)
        for key in keys:
            presses.key_down(key)
        presses.perform()
        self.wait_flight(description)
        presses.reset_actions()

    def touch(self, kind, *points):
        fingers = [{"id": i, "x": x, "y": y} for i, (x, y) in enumerate(points)]
        self.window.execute_cdp_cmd("Input.dispatchTouchEvent",
                                    {"type": kind, "touchPoints": fingers})

    def set_lifecycle(self, state):
        self.window.execute_cdp_cmd("Page.setWebLifecycleState", {"state": state})


def assert_agree(pages):
    """On a frame that is still to come, and on every earlier one that two of them showed."""
    now = max(page.frame() for page in pages)

    def newer_in_all():
        seen = [page.seen("hashes") for page in pages]
        return any(int(frame) > now for frame in set.intersection(*map(set, seen))) and seen
    agreed = {}
    for hashes in wait_until(newer_in_all, f"every page's hash of a frame after {now}"):
        for frame, state in hashes.items():
            assert agreed.setdefault(frame, state) == state, f"frame {frame}"
    assert len(set(agreed.values())) == len(agreed)
    assert [page.shown("#desyncs") for page in pages] == ["0"] * len(pages)


@pytest.fixture
def demo():
    with tidy_demo(programs=4) as demo:
        yield demo


@pytest.mark.alone
def test_pages_play_join_late_reload_sleep_and_agree(demo):
    assert demo.start(BOTS, "--web")["port"]["driver"] == "net_tap"
    url = demo.printed(r"Play: +(\S+)")
    with Browser() as browser:
        ann, bob = (Page(browser, url).enter(name) for name in NAMES[:2])
        ann.hold([Keys.ARROW_UP, Keys.ARROW_LEFT], "Flying north-west")
        ann.hold([Keys.ARROW_RIGHT, Keys.SPACE], "Boosting east")
        ActionChains(ann.window).key_down("s").key_down("a").perform()
        ann.wait_flight("Flying south-west")
        ActionChains(ann.window).key_up("a").perform()
        ann.wait_flight("Flying south")
        ActionChains(ann.window).reset_actions()
        bob.hold("s", "Flying south")
        bob.hold("a", "Flying west")
        ActionChains(ann.window, duration=0).move_to_element_with_offset(
            browser.find("#arena"), 60, 60).perform()
        ann.wait_flight("Flying south-east")
        bob.touch("touchStart", (200, 250))
        bob.touch("touchMove", (200, 180))
        bob.touch("touchStart", (200, 180), (300, 200))
        bob.wait_flight("Boosting north")
        bob.touch("touchEnd")

        wait_until(lambda: ann.frame() > FIRST_SNAPSHOT_FRAME + 15, "a snapshot to join from")
        cy = Page(browser, url).enter(NAMES[2])
        cy.hold("d", "Flying east")
        assert cy.seen("stages")[-1].startswith("Catching up")
        pages = [ann, bob, cy]
        assert [page.shown("#leaderboard .me bdi") for page in pages] == NAMES

        assert int(ann.shown("#rollbacks")) > 0

        seat = bob.shown("#seat")
        bob.window.refresh()
        bob.hold("w", "Flying north")
        assert (bob.shown("#seat"), bob.shown("#leaderboard .me bdi")) == (seat, NAMES[1])
        assert bob.shown("#rank").endswith(f"of {BOTS + 3}")
        assert_agree(pages)

        # Bob's page is hidden, and plays on. Cy's is frozen until the room has him away.
        bob.window.minimize_window()
        assert browser.execute_script("return document.hidden")
        cy.set_lifecycle("frozen")
        wait_until(lambda: ann.shown("#rank").endswith(f"of {BOTS + 2}"), "Cy to be away")
        cy.set_lifecycle("active")
        bob.window.set_window_size(400, 400)
        wait_until(lambda: ann.shown("#rank").endswith(f"of {BOTS + 3}"), "Cy to be back")
        assert_agree(pages)

        os.killpg(demo.process.pid, signal.SIGINT)
        assert demo.finish()[0] == 128 + signal.SIGINT
        assert re.search("onnection|shut down", ann.shown("#trouble, #problem"))


def test_outages_and_a_restart_are_told_and_cost_no_seat(developer):
    def cut(ports):
        run("nft", "-f", "-", input="flush ruleset\n" + (
            "table inet cut { chain in { type filter hook input priority 0; "
            f"th dport {{ {ports} }} drop; }}; }}" if ports else ""))

    def wait_shown(selector, start):
        wait_until(lambda: "".join(page.window.read(selector)).startswith(start), start)

    relay = developer.start_relay()
    developer.serve(f"node {ROOT}/examples/io-game/dist/server.js", 8080)
    url = "http://127.0.0.1:8080/"
    for name in "", " ", "a\nb", "x" * 25:
        _, refusal = post(url + "lobby", {"action": "quick", "token": "t" * 22, "metadata": name})
        assert refusal["message"] == "A name is 1 to 24 characters on one line."
    with Browser() as browser:
        page = Page(browser, url).enter("ann")
        seat = page.shown("#seat")

        cut("7700")
        wait_shown("#trouble", "Connection lost")
        browser.refresh()
        wait_shown("#stage", "Connection lost")
        cut("")
        assert page.shown("#seat") == seat

        relay.kill()
        wait_shown("#trouble", "Connection lost")
        developer.start_relay()
        assert "restarted" in page.shown("#problem")
        assert page.enter("").shown("#seat") != seat
