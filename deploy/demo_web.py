"""
The running part of deploy/demo --web: demo_web.py BUILD_FOLDER SECONDS

The gateway, the matchmaker and the bots run beside the tap, in the dataplane's namespace. A bridge
passes the host's browser on to the first two.
"""

import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from demo_relay import Demo, listen, run

DEPLOY = Path(__file__).resolve().parent
GAME = DEPLOY.parent / "examples/io-game/dist"
USUAL_PAGE_PORT, USUAL_GATEWAY_PORT = 8080, 7780
BOTS = 6

GATEWAY_SETTINGS = """
[gateway]
bind = 127.0.0.1:{gateway_port}
public_url = ws://127.0.0.1:{gateway_port}
origins = http://127.0.0.1:{page_port}, http://localhost:{page_port}
max_connections = 256
state_dir = gateway
"""


def start(demo: Demo, name: str, command: list[str], *descriptors: int) -> None:
    demo.daemons[name] = demo.spawn(name, command, demo.in_namespace(), descriptors)


def wait_for_listener(demo: Demo, port: int) -> None:
    listing = [*demo.in_namespace(), "ss", "-Hltn", f"sport = {port}"]
    demo.wait_until(lambda: bool(subprocess.check_output(listing, start_new_session=True)))


def play(demo: Demo, seconds: int) -> int:
    with listen(USUAL_PAGE_PORT) as page, listen(USUAL_GATEWAY_PORT) as gateway, \
            socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        page_port, gateway_port = page.getsockname()[1], gateway.getsockname()[1]
        demo.start_relay(GATEWAY_SETTINGS.format(page_port=page_port, gateway_port=gateway_port))
        doors = [page.fileno(), gateway.fileno()]
        with suppress(OSError):  # browsers then take the WebSocket
            datagrams.bind(gateway.getsockname())
            doors.append(datagrams.fileno())
        start(demo, "bridge", [sys.executable, str(DEPLOY / "demo_bridge.py"), *map(str, doors)],
              *doors)
    start(demo, "gateway", demo.command("tickrelay-gateway"))
    start(demo, "matchmaker", ["env", "HOST=127.0.0.1", f"PORT={page_port}",
                               f"REDIS_URL=unix://{demo.folder}/redis.sock",
                               "TICKRELAY_FLEET=tickrelay", "node", str(GAME / "matchmaker.js")])
    wait_for_listener(demo, gateway_port)
    wait_for_listener(demo, page_port)
    url = f"http://127.0.0.1:{page_port}/"
    start(demo, "bots", ["node", str(GAME / "bots.js"), url, str(BOTS)])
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
