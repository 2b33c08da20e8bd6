"""The gateway beside a node."""

import json
import socket
from contextlib import contextmanager

from .demo import DIRECT
from .processes import program, run, wait_until

BUNDLE = 15


@contextmanager
def udp_blocked(fleet, gateways):
    """Players get no UDP, though they can still send it. A gateway still hears the nodes."""
    rules = [f"udp sport {gateway.port} drop" for gateway in gateways]
    rules += [f"udp sport {port} @th,64,8 != {BUNDLE} drop" for port in fleet.nodes[0].udp_ports]
    run("nft", f"table inet no_udp {{ chain in {{ type filter hook input priority 0; "
               f"{'; '.join(rules)}; }}; }}")
    yield
    run("nft", "delete", "table", "inet", "no_udp")


class Gateway:
    """
    Node N's gateway is at `url`: port 7779 + N of every loopback address. With `tls`, clients must
    trust `certificate`. A control that is running is restarted, so that tickets name the URL.
    """

    def __init__(self, node, tls, settings):
        self.node = node
        self.port, self.status_port = 7779 + node.number, 8879 + node.number
        self.url = f"{'wss' if tls else 'ws'}://127.0.0.1:{self.port}"
        self.certificate, self.key = node.folder / "gateway.crt", node.folder / "gateway.key"
        self.state_dir = node.folder / "gateway"
        usual = {"public_url": self.url, "bind": f"[::]:{self.port}", "max_connections": 256,
                 "status_listen": f"127.0.0.1:{self.status_port}", "state_dir": self.state_dir}
        if tls:
            self.renew_certificate()
            usual |= {"cert_file": self.certificate, "key_file": self.key}
        node.configure({"gateway": usual | settings})
        self.daemon = node.fleet.daemon(f"{node.name}-gateway", program("tickrelay-gateway"),
                                        "--config", node.config)
        if node.control.process:
            node.control.stop()
            node.control.start()
            node.wait_ready()

    def renew_certificate(self):
        run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
            "-nodes", "-days", "2", "-subj", "/CN=localhost", "-addext",
            "subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1", "-keyout", self.key, "-out",
            self.certificate)

    def start(self):
        """Returns once it knows the game ports of all the nodes that are running."""
        self.daemon.start()
        ports = sum(len(node.udp_ports) for node in self.node.fleet.nodes if node.dataplane.process)
        self.wait_status(lambda status: status["game_ports"] >= ports)

    def connect(self):
        """A TCP connection that takes a place, and says nothing."""
        before = self.status()["connections"]
        opened = socket.create_connection(("127.0.0.1", self.port))
        self.wait_status(lambda status: status["connections"] > before)
        return opened

    def get(self, path):
        with DIRECT.open(f"http://127.0.0.1:{self.status_port}{path}", timeout=10) as response:
            return response.read().decode()

    def status(self):
        return json.loads(self.get("/status"))

    def wait_status(self, condition):
        """Returns the first /status that satisfies `condition`. It need not be up yet."""
        def satisfying():
            self.daemon.assert_alive()
            try:
                status = self.status()
            except OSError:
                return None
            return condition(status) and status
        return wait_until(satisfying, f"a status of {self.node.name}'s gateway")
