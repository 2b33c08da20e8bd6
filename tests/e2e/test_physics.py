"""A game on Rapier's deterministic build, in physics/."""

import json

from harness import ROOT, run, wait_until
from harness.browser import Browser, start_firefox
from harness.pages import Pages, bundle

SOURCES = ROOT / "tests/e2e/physics"


def test_it_passes_the_sync_test():
    script = bundle(SOURCES / "sync-test.ts")
    outcome = json.loads(run("node", "--input-type=module", input=script).stdout)
    assert outcome["rollbacks"] == 300 and outcome["farthest"] > 1


def test_chromium_and_firefox_agree_on_every_frame(fleet):
    page = Pages(fleet, SOURCES / "page.ts").url()
    fleet.add_gateway(fleet.add_node("socket"))
    tickets = fleet.create("m", ["chromium", "firefox"], tick_hz=60, previews=True, hash_interval=1,
                           start_timeout_ms=90000)
    start_firefox(fleet, f"{page}#{tickets['firefox']}")
    with Browser() as chromium:
        chromium.get(f"{page}#{tickets['chromium']}")
        wait_until(lambda: len(fleet.events(event="result")) == 2, "both results", timeout=90)
        fleet.ask("close", room="m")
        closed = fleet.wait_event("closed")
    first, second = (json.loads(closed["results"][name]) for name in tickets)
    assert (first["isFirefox"], second["isFirefox"]) == (False, True)
    assert first["hash"] == second["hash"] and not fleet.events(event="desync")
    assert first["rollbacks"] and second["rollbacks"]
