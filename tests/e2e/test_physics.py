"""A game on Rapier's deterministic build, in physics/."""

import functools
import http.server
import json
import threading

import pytest

from harness import ROOT, run, wait_until
from harness.browser import Browser, start_firefox

SOURCES = ROOT / "tests/e2e/physics"


def bundle(name, folder):
    run(ROOT / "node_modules/.bin/esbuild", SOURCES / f"{name}.ts", "--bundle", "--format=esm",
        f"--outfile={folder}/{name}.mjs")
    return folder / f"{name}.mjs"


@pytest.fixture
def page(fleet, tmp_path):
    bundle("page", tmp_path)
    (tmp_path / "index.html").write_text('<!doctype html><script type=module src=page.mjs></script>')
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_it_passes_the_sync_test(tmp_path):
    outcome = json.loads(run("node", bundle("sync-test", tmp_path)).stdout)
    assert outcome["rollbacks"] == 300 and outcome["farthest"] > 1


def test_chromium_and_firefox_agree_on_every_frame(fleet, page):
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
