"""One gateway and its WebSocket clients. A socket of the test's stands in for the node."""

import re
import socket
from pathlib import Path

import pytest

from harness.gateway import BUNDLE
from harness.processes import TIMEOUT_S
from specification import wire
from specification.tunnel import Tunnel

EITHER_TRANSPORT = pytest.mark.parametrize("tls", [False, True], ids=["plain", "tls"])


class Rig:
    def __init__(self, fleet, tls=False, host="127.0.0.1", **settings):
        self.fleet, self.node = fleet, fleet.add_node("socket", start=False)
        self.gateway = fleet.add_gateway(self.node, tls, start=False, **settings)
        self.port, self.arrived = self.udp_socket(host), []
        self.address = self.port.getsockname()[:2]
        self.list_file = self.node.run_dir / "game-ports"
        self.list_file.write_text(f"[{host}]:{self.address[1]}\n")
        fleet.key_file.unlink()
        self.gateway.start()

    def udp_socket(self, host="127.0.0.1"):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        opened = self.fleet.enter_context(socket.socket(family, socket.SOCK_DGRAM))
        opened.bind((host, 0))
        opened.settimeout(TIMEOUT_S)
        return opened

    def tunnel(self, host="127.0.0.1", **options):
        tunnel = Tunnel(self.gateway.url.replace("127.0.0.1", host), self.gateway.certificate,
                        **options)
        self.fleet.callback(tunnel.close)
        tunnel.connect(self.address)
        return tunnel

    def receive(self):
        """The next datagram at the node, and its client: the gateway's address, and a route."""
        if not self.arrived:
            packet, gateway = self.port.recvfrom(2048)
            bundle = wire.Reader(packet)
            assert bundle.take(1)[0] == BUNDLE
            while bundle.left:
                route = bundle.take(4)
                self.arrived.append((bundle.read("sized"), (gateway, route)))
        return self.arrived.pop(0)

    def answer(self, datagram, client, sender=None):
        gateway, route = client
        sized = wire.part(0, datagram)[1:]
        (sender or self.port).sendto(bytes([BUNDLE]) + route + sized, gateway)

    def echo(self, tunnel, datagram=b"hello"):
        """Returns the client as the node sees it."""
        tunnel.send(datagram)
        arrived, client = self.receive()
        self.answer(arrived[::-1], client)
        assert (arrived, tunnel.recv()) == (datagram, datagram[::-1])
        return client

    def wait_count(self, group, reason, count=1):
        return self.gateway.wait_status(lambda status: status[group][reason] == count)

    def resident_kb(self):
        status = Path(f"/proc/{self.gateway.daemon.process.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1])
