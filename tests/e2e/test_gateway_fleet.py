"""Gateways in a real fleet: what tickets name, and matches that go through them."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from harness import wait_until
from specification import wire
from specification.tunnel import Tunnel
from specification.witness import Witness


class Browser(Witness):
    def __init__(self, ticket, gateway):
        self.gateway = gateway
        super().__init__(ticket)

    def change_port(self):
        """One WebSocket serves for every node."""
        self.socket = self.socket or Tunnel(self.gateway.url, self.gateway.certificate)
        self.socket.connect(self.relay)

    def inputs_seen(self):
        return [entry.data for entry in self.entries("input")]

    def play(self, data):
        self.send_input(data)
        self.run_until(lambda: data in self.inputs_seen())


@pytest.fixture
def browser(fleet):
    def join(ticket, gateway):
        joining = Browser(ticket, gateway)
        fleet.callback(lambda: joining.socket.close())
        return joining.join()
    return join


def ticket_naming(fleet, gateway_count):
    """The ticket of a new room's one player, once tickets name that many gateways."""
    rooms = count()

    def attempt():
        ticket = fleet.create(f"m{gateway_count}-{next(rooms)}", ["ann"], tick_hz=60)["ann"]
        return len(wire.read_ticket(ticket).gateways) == gateway_count and ticket
    return wait_until(attempt, f"a ticket with {gateway_count} gateways")


def test_a_match_follows_a_drain_to_a_node_that_came_later(fleet, node, browser):
    assert not wire.read_ticket(ticket_naming(fleet, 0)).gateways
    gateway = fleet.add_gateway(node, tls=True)
    ann = browser(ticket_naming(fleet, 1), gateway)
    assert ann.ticket.gateways == [gateway.url]
    ann.play(b"before")
    heir = fleet.add_node(cores=2)
    gateway.wait_status(lambda status: status["game_ports"] == 3)
    ann.rejoin([ann.relay])

    with ThreadPoolExecutor() as pool:
        drain = pool.submit(fleet.cli, "drain", node=node)
        ann.rejoin(ann.run_until(lambda: ann.moved).node).play(b"after")
        ann.run_until(drain.done)
        drain.result()
    assert (ann.relay[0], ann.inputs_seen()) == (heir.address, [b"before", b"after"])
    assert gateway.status()["upgrades"] == 1


def test_the_second_gateway_serves_when_a_box_dies(fleet, browser):
    gateways = {gateway.url: gateway for gateway in
                [fleet.add_gateway(fleet.add_node()) for _ in range(2)]}
    ticket = ticket_naming(fleet, 2)
    first, second = (gateways[url] for url in wire.read_ticket(ticket).gateways)
    ann = browser(ticket, first)
    assert ann.relay[0] == first.node.address
    ann.play(b"before")
    ann.run_until(lambda: ann.claim() and ann.standby)

    for daemon in first.daemon, first.node.dataplane, first.node.control:
        daemon.kill()
    ann.socket.close()
    ann.gateway, ann.socket = second, None
    ann.rejoin(ann.standby).play(b"after")
    assert (ann.epoch, ann.inputs_seen()) == (2, [b"before", b"after"])
    assert wire.read_ticket(ticket_naming(fleet, 1)).gateways == [second.url]


def test_a_gateway_restarts_and_serves_without_redis_and_control(fleet, node, browser):
    gateway = fleet.add_gateway(node)
    ticket = ticket_naming(fleet, 1)
    for daemon in fleet.redis_server, node.control, gateway.daemon:
        daemon.kill()
    gateway.start()
    browser(ticket, gateway).play(b"still here")
