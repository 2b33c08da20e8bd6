"""
The relay of deploy/demo, from its start to the cleaning up.

The dataplane, its tap and the bots share a network namespace that ends with them. Control reaches
it, and Redis, through Unix sockets, so it can stay outside and serve its status to the host.
"""

import http.client
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Callable, Sequence

TAP, RELAY_ADDRESS, BOTS_ADDRESS = "relay0", "198.18.0.2/24", "198.18.0.1/24"
USUAL_STATUS_PORT = 8780
TIMEOUT_S = 30
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

IS_ROOT = os.geteuid() == 0
NEW_NAMESPACE = ["unshare", "--net"] + ([] if IS_ROOT else ["--map-root-user"])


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
        self.build = build
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="tickrelay-")))
        self.config = self.folder / "tickrelay.conf"
        with listen(USUAL_STATUS_PORT) as probe:
            self.status_port = probe.getsockname()[1]
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        self.stop_signal = 0
        for number in STOP_SIGNALS:
            signal.signal(number, lambda caught, _: setattr(self, "stop_signal", caught))

    def write_settings(self, more: str) -> None:
        (self.folder / "fleet.key").touch(mode=0o600)
        (self.folder / "fleet.key").write_text(secrets.token_hex(32) + "\n")
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[-2:]))
        self.config.write_text(Path(__file__).with_name("demo.conf").read_text().format(
            folder=self.folder, tap=TAP, cores=cores, relay_address=RELAY_ADDRESS,
            status_port=self.status_port) + more)

    def command(self, program: str, *words: str) -> list[str]:
        path = next(path for path in self.build.rglob(program) if path.is_file())
        return [str(path), *words, "--config", str(self.config)]

    def spawn(self, name: str, command: list[str], wrapper: Sequence[str] = (),
              descriptors: Sequence[int] = ()) -> "subprocess.Popen[bytes]":
        """Out of reach of Ctrl-C, so that things stop in order; but never outliving us."""
        with (self.folder / f"{name}.log").open("wb") as log:
            process = subprocess.Popen([*wrapper, "setpriv", "--pdeathsig", "KILL", *command],
                                       stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                       start_new_session=True, pass_fds=descriptors)
        self.callback(stop, process)
        return process

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def in_namespace(self) -> list[str]:
        return (["nsenter", "--target", str(self.daemons["dataplane"].pid), "--net"]
                + ([] if IS_ROOT else ["--user", "--preserve-credentials"]))

    def start_relay(self, more_settings: str = "") -> None:
        self.write_settings(more_settings)
        self.daemons["redis"] = self.spawn("redis", [
            "redis-server", "--port", "0", "--unixsocket", str(self.folder / "redis.sock"),
            "--save", "", "--dir", str(self.folder)])
        self.daemons["dataplane"] = self.spawn("dataplane", self.command("tickrelay-dataplane"),
                                               NEW_NAMESPACE)
        self.daemons["control"] = self.spawn("control", self.command("tickrelay-control"))
        self.wait_until(lambda: self.status().get("state") == "ready")
        # The tap starts with the DPDK port's own MAC address.
        subprocess.run([*self.in_namespace(), "ip", "-batch", "-"], check=True, text=True,
                       start_new_session=True,
                       input=f"link set {TAP} address 02:00:00:00:00:01 up\n"
                             f"address add {BOTS_ADDRESS} dev {TAP}\n"
                             "link set lo up\n")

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
