"""examples/io-game in Chromium, served by deploy/demo --web through the gateway and DPDK."""

import os
import signal
import urllib.error

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import wait_until
from harness.browser import Browser
from harness.demo import DIRECT, tidy_demo

pytestmark = pytest.mark.alone

BOTS, SEATS, ROOMS = 6, 16, 4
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


def request_ticket(url, query):
    try:
        return 200, DIRECT.open(f"{url}join?{query}", b"", 10).read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode()


@pytest.fixture
def demo():
    with tidy_demo(programs=7) as demo:
        yield demo


def test_pages_play_join_late_reload_sleep_and_agree(demo):
    assert demo.start(BOTS, "--web")["port"]["driver"] == "net_tap"
    url = demo.printed(r"Play: +(\S+)")
    with Browser() as browser:
        ann, bob = (Page(browser, url).enter(name) for name in NAMES[:2])
        ann.hold([Keys.ARROW_UP, Keys.ARROW_LEFT], "Flying north-west")
        ann.hold([Keys.ARROW_RIGHT, Keys.SPACE], "Boosting east")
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
        assert "onnection" in ann.shown("#trouble, #problem")


def test_full_rooms_and_bad_names_are_explained(demo):
    demo.start(BOTS, "--web")
    url = demo.printed(r"Play: +(\S+)")
    for query in ("", "name=+", "name=a%0Ab", "name=" + "x" * 25):
        assert request_ticket(url, query) == (400, "A name is 1 to 24 characters on one line.")
    with Browser() as browser:
        page = Page(browser, url)
        answers = [request_ticket(url, "name=ann") for _ in range(ROOMS * SEATS - BOTS)]
        assert {status for status, _ in answers} == {200}
        assert len(set(answers)) == len(answers)
        assert page.enter("bob").shown("#problem").startswith("Every room is full")
    demo.process.terminate()
    assert demo.finish()[0] == 128 + signal.SIGTERM
