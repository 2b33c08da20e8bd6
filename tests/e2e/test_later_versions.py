"""A later version of a format is refused by name, and what a version may gain is passed over."""

import base64
import json
import os
import socket
import time
from contextlib import closing

from compat.releases import Release
from harness import program, run, wait_until
from specification import wire
from specification.tunnel import Tunnel

RELEASE = Release("0.1")
TOO_NEW = "status 7: "


def ticket_with(change):
    binary = change(base64.urlsafe_b64decode(
        RELEASE.text("lockstep.listener.wire").split()[0][3:] + "==")[:-4])
    return "tr." + base64.urlsafe_b64encode(binary + wire.digest(binary)[:4]).decode().rstrip("=")


def test_tickets(tmp_path):
    game, recording = RELEASE.build_game(tmp_path), tmp_path / "grown.wire"
    told = run(game, "live", ticket_with(lambda binary: b"\2" + binary[1:]), check=False).stdout
    assert told.startswith(TOO_NEW) and "later release" in told

    _, datagrams = RELEASE.text("lockstep.listener.wire").split("\n", 1)
    grown = ticket_with(lambda binary: binary + wire.part(99, b"new"))
    recording.write_text(f"{grown}\n{datagrams}")
    assert run(game, "recording", recording).stdout == RELEASE.text("lockstep.told.txt")


def test_replays(tmp_path):
    whole, replay = (RELEASE.folder / "lockstep.replay").read_bytes(), tmp_path / "later.replay"
    game = RELEASE.build_game(tmp_path)
    replay.write_bytes(whole[:8] + wire.pack("I", 2) + whole[12:])
    assert run(game, "replay", replay, check=False).stdout.startswith(TOO_NEW)
    refused = run(program("tickrelay"), "replay", "info", replay, check=False)
    assert refused.returncode and "later release" in refused.stderr

    block, header_end = wire.pack("BI", 99, 3) + b"new", 33 + wire.Reader(whole[13:]).read("I")
    replay.write_bytes(whole[:header_end] + block + wire.digest(block) + whole[header_end:])
    assert run(game, "replay", replay).stdout.endswith(" complete\n")


def test_settings(tmp_path):
    config = tmp_path / "later.conf"
    config.write_text("[node]\nformat = 2\nof_format_two = yes\n")
    refused = run(program("tickrelay-control"), "--check", "--config", config, check=False)
    assert refused.returncode and ":2: format: 2 is from a later release" in refused.stderr


def test_joins_by_udp_and_through_a_gateway(fleet):
    node = fleet.add_node("socket", start=False)
    gateway = fleet.add_gateway(node, start=False)
    node.start()
    gateway.start()
    ticket = wire.read_ticket(fleet.create("m", ["ann"])["ann"])
    gateway.wait_status(lambda status: status["game_ports"])
    shortest = bytes([wire.JOIN, 2, 1]) + os.urandom(43)
    for player in socket.socket(type=socket.SOCK_DGRAM), Tunnel(ticket.gateways[0]):
        with closing(player):
            player.connect(ticket.nodes[0])
            player.settimeout(20)
            player.send(shortest)
            assert player.recv(2048) == wire.versions(shortest, (1, 1))
    wait_until(lambda: node.total("unknown_version") == 2)


def test_requests_handovers_and_redis_s_keys(fleet):
    node = fleet.add_node("socket")
    refusal = fleet.request("of_version_two", api_version=2)
    assert refusal["message"].startswith("api_version: 2 is from a later release")

    instance = os.urandom(16)
    head = {"kind": "handover", "from": "later", "instance": instance.hex(), "epoch": 2,
            "deadline_ms": int(time.time() + 60) * 1000}
    checkpoint = wire.part(2, os.urandom(100))  # its kind is its version
    handover = instance + wire.pack("II", 2, len(checkpoint)) + checkpoint
    fleet.redis.xadd(fleet.key("peer-rpc:relay-1"),
                     {"messages": f"{json.dumps(head)}\n{base64.b64encode(handover).decode()}\n"})
    [(_, answer)] = wait_until(lambda: fleet.redis.xrange(fleet.key("peer-rpc:later")))
    assert "the handover is from a later release" in answer["messages"]

    fleet.redis.set(fleet.key("format"), 3)
    node.wait_status(lambda status: "in format 3, from a later release" in str(status["redis"]))
    waiting = fleet.send('{"op":"list"}')
    fleet.redis.delete(fleet.key("format"))
    assert fleet.reply(waiting)["ok"]


def test_a_dataplane_s_messages(fleet):
    node, hello = fleet.add_node("socket", start=False), 64
    with socket.socket(socket.AF_UNIX) as dataplane:
        dataplane.bind(str(node.run_dir / "dataplane.sock"))
        dataplane.listen()
        dataplane.settimeout(20)
        node.control.start()
        with dataplane.accept()[0] as control:
            control.sendall(wire.pack("IHHIII2000x", 2020, hello, 0, 0, 1000, 1))
            wait_until(lambda: "install the same release" in node.control.log())
