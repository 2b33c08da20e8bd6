"""One relay: its settings file, its dataplane and its control."""

import http.client
import json
import os
import signal

import pytest

from . import network
from .processes import program, run, wait_until


class Node:
    """
    Node N is relay-N at 198.18.N.2, and the kernel is 198.18.N.1 on `interface`. With
    device="socket" it is at 127.0.0.N. `settings` adds to the file, as in
    {"dataplane": {"max_rooms": 2}}; a value of None removes a key.
    """

    def __init__(self, fleet, number, device, cores, settings):
        cpus = sorted(os.sched_getaffinity(0))
        if len(cpus) < cores:
            pytest.skip(f"needs {cores} cores, and this machine has {len(cpus)}")
        if device.startswith("af_") and not network.STARTED_AS_ROOT:
            pytest.skip(f"{device} locks more memory than a user namespace may: run as root")
        self.fleet, self.number, self.device = fleet, number, device
        self.name = f"relay-{number}"
        self.folder = fleet.folder / self.name
        self.run_dir, self.data_dir = self.folder / "run", self.folder / "data"
        self.config = self.folder / "tickrelay.conf"
        self.status_port = 8779 + number
        self.token = None
        self.udp_ports = range(7700, 7700 + cores)
        self._make_link()
        self.settings = self._usual_settings(cpus[-cores:])
        self.run_dir.mkdir(parents=True)
        self.data_dir.mkdir()
        self.configure(settings)
        self.dataplane, self.control = self._daemon("dataplane"), self._daemon("control")

    def _make_link(self):
        if self.device == "socket":
            self.interface = "lo"
            self.address = self.kernel_address = f"127.0.0.{self.number}"
            self._port = {"device": "socket", "address": self.address}
            return
        self.interface = relay_side = f"relay{self.number}"
        self.address, self.kernel_address = f"198.18.{self.number}.2", f"198.18.{self.number}.1"
        if self.device != "tap":
            relay_side = f"port{self.number}"
            network.add_veth(self.interface, relay_side)
            self._configure_kernel_side()
        self._port = {"device": f"{self.device}:{relay_side}", "address": f"{self.address}/24"}

    def _configure_kernel_side(self):
        network.configure(self.interface, f"02:00:00:00:{self.number:02x}:01",
                          f"{self.kernel_address}/24")

    def _usual_settings(self, cpus):
        return {
            "node": {"name": self.name, "run_dir": self.run_dir, "data_dir": self.data_dir,
                     "secret_file": self.fleet.key_file},
            "dataplane": {**self._port, "cores": ",".join(map(str, cpus)),
                          "udp_port": self.udp_ports[0], "hugepages": "no", "idle_sleep": "yes",
                          "max_rooms": 256, "max_players": 4096, "history_mb": 256},
            "redis": {"url": self.fleet.redis_url, "fleet": self.fleet.name},
            "status": {"listen": f"127.0.0.1:{self.status_port}"},
        }

    def _daemon(self, kind):
        return self.fleet.daemon(f"{self.name}-{kind}", program(f"tickrelay-{kind}"),
                                 "--config", self.config)

    def configure(self, settings):
        """Changes the file, for the next start."""
        for section, values in settings.items():
            self.settings.setdefault(section, {}).update(values)
        lines = []
        for section, values in self.settings.items():
            lines.append(f"[{section}]")
            lines += [f"{key} = {value}" for key, value in values.items() if value is not None]
        self.config.write_text("\n".join(lines) + "\n")

    def require_token(self):
        """Has HTTP ask for `token`, from the next start."""
        path = self.folder / "status.token"
        run(program("tickrelay"), "keygen", path)
        self.token = path.read_text().strip()
        self.configure({"status": {"token_file": path}})

    def start(self):
        self.control.start()
        self.start_dataplane()
        self.wait_ready()

    def start_dataplane(self):
        """Use this rather than dataplane.start(): a tap is made anew, and needs its address."""
        logged = len(self.dataplane.log())
        self.dataplane.start()
        if self.device == "tap":
            # Not sooner: just after it has brought the tap up, the driver puts its own MAC back.
            self._wait(lambda: "ready on" in self.dataplane.log()[logged:], "the tap")
            self._configure_kernel_side()

    def _wait(self, condition, what):
        def checked():
            self.dataplane.assert_alive()
            self.control.assert_alive()
            return condition()
        return wait_until(checked, f"{what} of {self.name}")

    def wait_ready(self):
        self.wait_status(lambda status: status["state"] == "ready")

    def wait_status(self, condition):
        """Returns the first /status that satisfies `condition`. Control need not be up yet."""
        def satisfying():
            try:
                status = self.status()
            except ConnectionError:
                return None
            return condition(status) and status
        return self._wait(satisfying, "a status")

    def get(self, path, method="GET", headers=None):
        """(HTTP status, body). Without `headers` it sends the token, if one is required."""
        if headers is None:
            headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        connection = http.client.HTTPConnection("127.0.0.1", self.status_port, timeout=10)
        try:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def crash(self):
        """Control dies first, so that it reports nothing."""
        self.control.signal(signal.SIGKILL)
        self.dataplane.kill()
        self.control.wait()

    def status(self):
        return json.loads(self.get("/status")[1])

    def total(self, counter):
        """One of the cores' counters, or drop reasons, summed over the cores."""
        return sum({**core["drops"], **core}[counter] for core in self.status()["cores"])

    def kernel_counts(self):
        """The kernel's counters for `interface`: its "tx" is what the relay receives."""
        return network.links()[self.interface]["stats64"]

    def capture(self):
        return network.capture(self.interface)

    def lose(self, up_percent, down_percent):
        return network.Loss(self.udp_ports, up_percent, down_percent)
