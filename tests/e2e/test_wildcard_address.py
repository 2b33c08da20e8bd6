"""A socket relay that listens on every address answers from the one that it was asked at."""

import socket
from contextlib import closing

import pytest

from harness import run
from harness.link import PING
from specification.tunnel import Tunnel
from specification.wire import PONG

MORE_THAN_REMEMBERED = 70


def wildcard_node(fleet, public_address):
    return fleet.add_node("socket", settings={"dataplane": {
        "address": "0.0.0.0", "address6": "::", "public_address": public_address}})


def pong_source(source, destination):
    family = socket.AF_INET6 if ":" in source else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM) as client:
        client.settimeout(10)
        client.bind((source, 0))
        client.sendto(PING, socket.getaddrinfo(destination, 7700, family)[0][4])
        return client.recvfrom(64)[1][0]


def test_each_ping_is_answered_from_where_it_went(fleet):
    for address in "fd18::1/64", "fd18::2/64", "fe80::2/64":
        run("ip", "address", "add", address, "dev", "lo", "nodad")
    run("ip", "route", "add", "local", "fd19::/64", "dev", "lo")
    wildcard_node(fleet, "127.0.0.1")
    for number in [*range(1, MORE_THAN_REMEMBERED), 1]:
        assert pong_source("127.0.0.1", f"127.0.1.{number}") == f"127.0.1.{number}"
    for address in "fd18::1", "fd18::2", "fe80::2%lo", "fd19::7":
        assert pong_source("fd18::1", address) == address.removesuffix("%lo")


@pytest.mark.parametrize("address", ["127.0.0.9", "fd18::9"])
def test_a_match_plays_at_a_second_address(fleet, address):
    run("ip", "address", "add", "fd18::1/64", "dev", "lo", "nodad")
    run("ip", "route", "add", "local", "fd18::9", "dev", "lo", "src", "fd18::1")
    wildcard_node(fleet, address)
    assert fleet.bots(rooms=1, players=2, seconds=1)["frames_received"]


def test_a_gateway_gets_its_answers_from_the_listed_address(fleet):
    gateway = fleet.add_gateway(wildcard_node(fleet, "127.0.0.9"))
    with closing(Tunnel(gateway.url)) as tunnel:
        tunnel.connect(("127.0.0.9", 7700))
        tunnel.send(PING)
        assert tunnel.recv()[0] == PONG
