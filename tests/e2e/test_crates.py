"""examples/crates in Chromium, on links with a round trip of 60 ms."""

import re

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import ROOT, wait_until
from harness.browser import Browser

# For each of some frames: whether a key that goes down in it has moved the body by the next.
MOVES_IN_THE_NEXT_FRAME = """
const done = arguments[0];
const frame = () => new Promise(requestAnimationFrame);
const x = () => document.querySelector(".player.own").transform.baseVal[0].matrix.e;
const press = (type, key) => dispatchEvent(new KeyboardEvent(type, { key }));
(async () => {
  const moved = [];
  for (let round = 0; round < 10; round++) {
    const [key, sign] = round % 2 ? ["ArrowLeft", -1] : ["ArrowRight", 1];
    for (let rest = 0; rest < 3 + round % 3; rest++) await frame();
    const before = x();
    press("keydown", key);
    await frame();
    moved.push(sign * (x() - before) > 0.02);
    press("keyup", key);
  }
  done(moved);
})();
"""
WATCH_HIDING = "document.onvisibilitychange = () => window.wasHidden ||= document.hidden"


@pytest.mark.alone
def test_a_hidden_host_simulates_and_a_guest_moves_at_once_carries_and_takes_over(developer):
    def wait_status(pattern):
        return wait_until(lambda: re.search(pattern, browser.read("#status")[0]), pattern)

    def crates():
        return browser.read(".crate", "node.transform.baseVal[0].matrix.e.toFixed(2)")

    developer.start_relay("tickrelay dev --lag-ms 60")
    developer.serve(f"{ROOT}/node_modules/.bin/vite {ROOT}/examples/crates --host 127.0.0.1 "
                    "--port 8000", 8000)
    browser = developer.enter_context(Browser())
    developer.callback(lambda: print(browser.read("#status"), browser.get_log("browser")))
    browser.get("http://127.0.0.1:8000/")
    wait_status("You are host")
    browser.find("input").send_keys(" é<b")
    browser.execute_script(WATCH_HIDING)
    first, link = browser.current_window_handle, browser.current_url
    browser.switch_to.new_window("tab")
    browser.get(link)
    wait_status("^Player 1 é<b is host, at (29|30|31) steps")
    at_rest = crates()
    assert browser.execute_async_script(MOVES_IN_THE_NEXT_FRAME) == [True] * 10

    nudged = crates()
    ActionChains(browser).key_down(Keys.RIGHT).perform()
    wait_until(lambda: crates() != nudged, "the hidden host to push a crate")
    ActionChains(browser).key_up(Keys.RIGHT).perform()
    wait_until(lambda: browser.read(".crate.own") or ActionChains(browser).send_keys(
        Keys.RIGHT + " ").pause(0.3).perform(), "a crate in hand")

    second = browser.current_window_handle
    browser.switch_to.window(first)
    assert browser.execute_script("document.activeElement.blur(); return window.wasHidden")
    ActionChains(browser).send_keys("h").perform()
    wait_status("^Player 2 is host, at (29|30|31) steps")
    browser.switch_to.window(second)
    ActionChains(browser).send_keys(" ").perform()
    wait_until(lambda: not browser.read(".crate.own"), "the crate to be put down")
    ActionChains(browser).key_down(Keys.UP).perform()
    wait_until(lambda: browser.read(".player.own", "node.transform.baseVal[0].matrix.f")[0] < -5,
               "the player to be clear of the crates' places")
    ActionChains(browser).key_up(Keys.UP).send_keys("r").perform()
    wait_until(lambda: crates() == at_rest, "the crates to be reset")
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
