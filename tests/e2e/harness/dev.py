"""`tickrelay dev`, with a folder of its own, and the pages and lobbies that run beside it."""

import json
import os
import re
import socket
import tempfile
import urllib.error
import urllib.request
from contextlib import ExitStack
from pathlib import Path

from .demo import DIRECT
from .processes import Daemon, program, run, wait_until


class Developer(ExitStack):
    """Types commands in `folder`, with the build's `tickrelay` on the PATH."""

    def __init__(self):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="tickrelay-")))
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.environment = [f"PATH={Path(program('tickrelay')).parent}:{os.environ['PATH']}",
                            f"TMPDIR={self.temporary}", "REDIS_URL=", "NO_COLOR=1"]

    def _shell(self, commands):
        return ["env", "-C", self.folder, *self.environment, "bash", "-c", commands]

    def type(self, commands, **options):
        return run(*self._shell(commands), **options)

    def json(self, command):
        return json.loads(self.type(f"{command} --json").stdout)

    def start(self, name, command):
        daemon = Daemon(self._shell(f"exec {command.rstrip('&')}"), self.folder / f"{name}.log")
        self.callback(lambda: print(f"--- {name}\n{daemon.log()[-4000:]}"))
        self.callback(daemon.stop)
        daemon.start()
        return daemon

    def start_relay(self, command="tickrelay dev"):
        relay = self.start(f"dev-{len(list(self.folder.glob('dev-*')))}", command)
        wait_line(relay, 'Ready|"ok":true')
        return relay

    def serve(self, command, port):
        """For a server that does not end with status 0 on SIGTERM."""
        server = self.start(f"server-{port}", command)
        self.callback(server.abandon)
        wait_until(lambda: server.assert_alive() or listens(port), f"port {port}")
        return server


def wait_line(daemon, pattern):
    return wait_until(lambda: re.search(pattern, daemon.log()) or daemon.assert_alive(), pattern)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def post(url, body, **headers):
    """Gives the status and the JSON of a lobby's answer."""
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Content-Type": "application/json",
               **{name.replace("_", "-"): value for name, value in headers.items()}}
    try:
        response = DIRECT.open(urllib.request.Request(url, data, headers), timeout=30)
    except urllib.error.HTTPError as refusal:
        response = refusal
    with response:
        return response.status, json.load(response)
