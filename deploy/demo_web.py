"""The running part of deploy/demo --web: demo_web.py BUILD_FOLDER SECONDS"""

import subprocess
import sys
import time
from pathlib import Path

from demo_relay import Demo, listen, run

GAME = Path(__file__).resolve().parents[1] / "examples/io-game/dist"
USUAL_PAGE_PORT = 8080
BOTS = 6


def wait_for_listener(demo: Demo, port: int) -> None:
    listing = [*demo.in_namespace(), "ss", "-Hltn", f"sport = {port}"]
    demo.wait_until(lambda: bool(subprocess.check_output(listing, start_new_session=True)))


def play(demo: Demo, seconds: int) -> int:
    with listen(USUAL_PAGE_PORT) as page:
        port = page.getsockname()[1]
        demo.start_relay(page)
    demo.daemons["server"] = demo.spawn("server", ["env", "HOST=127.0.0.1", f"PORT={port}", "node",
                                                   str(GAME / "server.js")])
    wait_for_listener(demo, port)
    url = f"http://127.0.0.1:{port}/"
    demo.daemons["bots"] = demo.spawn("bots", ["node", str(GAME / "bots.js"), url, str(BOTS)])
    demo.wait_until(lambda: int(demo.status().get("players", 0)) >= BOTS)

    print(f"Status: http://127.0.0.1:{demo.status_port}/")
    print(f"Play:   {url}")
    print(f"{BOTS} bots are flying. Each tab is one more player, through the gateway and DPDK on "
          f"a tap.\nThe demo stops after {seconds} s, or at Ctrl-C.", flush=True)
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        demo.pause(0.05)
    return 0


if __name__ == "__main__":
    sys.exit(run(play, *sys.argv[1:]))
