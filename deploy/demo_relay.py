"""
The relay of deploy/demo: `tickrelay dev` on a tap, in a network namespace that ends with it.

The bots and the game's server run in there too. A bridge lets the host's browser in.
"""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, Callable, Sequence

TAP, BOTS_ADDRESS = "relay0", "198.18.0.1/24"
USUAL_STATUS_PORT, USUAL_GATEWAY_PORT = 8780, 7780
TIMEOUT_S = 30
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

IS_ROOT = os.geteuid() == 0
NEW_NAMESPACE = ["unshare", "--net"] + ([] if IS_ROOT else ["--map-root-user"])
WITH_LOOPBACK = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


class DemoError(Exception):
    pass


def listen(usual_port: int = 0) -> socket.socket:
    """On the host's loopback, at any free port if the usual one is taken."""
    try:
        return socket.create_server(("127.0.0.1", usual_port))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))


def stop(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    try:
        process.wait(TIMEOUT_S)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def check_host() -> None:
    tried = subprocess.run([*NEW_NAMESPACE, "true"], capture_output=True, text=True)
    if tried.returncode != 0:
        raise DemoError(f"cannot make a network namespace ({tried.stderr.strip()}); "
                        "use sudo, or in a container, run it with --privileged")
    if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
        raise DemoError("cannot open /dev/net/tun; use sudo, or run `modprobe tun`")


class Demo(ExitStack):
    def __init__(self, build: Path) -> None:
        super().__init__()
        self.tickrelay = str(build / "cli/tickrelay")
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="tickrelay-")))
        self.status_port = 0
        self.settings = ""
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        self.stop_signal = 0
        for number in STOP_SIGNALS:
            signal.signal(number, lambda caught, _: setattr(self, "stop_signal", caught))

    def spawn(self, name: str, command: Sequence[str], wrapper: Sequence[str] = (),
              descriptors: Sequence[int] = ()) -> "subprocess.Popen[bytes]":
        """Out of reach of Ctrl-C, so that things stop in order; but never outliving us."""
        environment = {**os.environ, "TMPDIR": str(self.folder), "REDIS_URL": "",
                       "TICKRELAY_FLEET": ""}
        with (self.folder / f"{name}.log").open("wb") as log:
            process = subprocess.Popen(
                [*(wrapper or self.in_namespace()), "setpriv", "--pdeathsig", "KILL", *command],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
                pass_fds=descriptors, env=environment)
        self.callback(stop, process)
        return process

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def in_namespace(self) -> list[str]:
        return (["nsenter", "--target", str(self.daemons["relay"].pid), "--net"]
                + ([] if IS_ROOT else ["--user", "--preserve-credentials"]))

    def start_relay(self, *more_listeners: socket.socket) -> None:
        """What comes to a listener on the host goes to the same port in the namespace."""
        with listen(USUAL_STATUS_PORT) as status, listen(USUAL_GATEWAY_PORT) as gateway, \
                socket.socket(type=socket.SOCK_DGRAM) as datagrams:
            self.status_port = status.getsockname()[1]
            listeners = [each.fileno() for each in (status, gateway, *more_listeners)]
            with suppress(OSError):  # browsers then take the WebSocket
                datagrams.bind(gateway.getsockname())
                listeners.append(datagrams.fileno())
            self.daemons["relay"] = self.spawn("relay", [
                self.tickrelay, "dev", "--json", "--tap", TAP,
                f"--status-port={self.status_port}", f"--gateway-port={gateway.getsockname()[1]}",
            ], NEW_NAMESPACE + WITH_LOOPBACK)
            self.wait_until(lambda: self.log("relay").startswith('{"ok":true'))
            self.settings = json.loads(self.log("relay"))["nodes"][0]["settings"]
            bridge = Path(__file__).with_name("demo_bridge.py")
            self.daemons["bridge"] = self.spawn(
                "bridge", [sys.executable, str(bridge), *map(str, listeners)],
                descriptors=listeners)
        # The tap starts with the DPDK port's own MAC address.
        subprocess.run([*self.in_namespace(), "ip", "-batch", "-"], check=True, text=True,
                       start_new_session=True,
                       input=f"link set {TAP} address 02:00:00:00:00:01 up\n"
                             f"address add {BOTS_ADDRESS} dev {TAP}\n")

    def wait_until(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIMEOUT_S
        while not ready():
            if time.monotonic() > deadline:
                raise DemoError(f"not ready after {TIMEOUT_S} s:\n"
                                + "".join(map(self.log, self.daemons)))
            self.pause(0.05)

    def pause(self, seconds: float) -> None:
        time.sleep(seconds)
        if self.stop_signal:
            raise InterruptedError
        for name, process in self.daemons.items():
            if process.poll() is not None:
                raise DemoError(f"{name} exited with {process.returncode}:\n{self.log(name)}")

    def status(self) -> dict[str, Any]:
        """Empty while control does not answer."""
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", self.status_port, 2)) as control:
                control.request("GET", "/status")
                return dict(json.load(control.getresponse()))
        except (OSError, ValueError, http.client.HTTPException):
            return {}


def run(play: Callable[[Demo, int], int], build: str, seconds: str) -> int:
    demo = Demo(Path(build).resolve())
    try:
        check_host()
        return play(demo, int(seconds))
    except InterruptedError:
        return 128 + demo.stop_signal
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (DemoError, subprocess.CalledProcessError) as error:
        print(f"demo: {error}", file=sys.stderr)
        return 1
    finally:
        demo.close()
