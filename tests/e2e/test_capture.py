"""`tickrelay capture`, against what the kernel saw on the same link."""

import json
import os
import signal
import socket
import subprocess

import pytest
from scapy.layers.inet import UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether
from scapy.utils import rdpcap

from harness import network, program, run, wait_until
from harness.link import is_sound
from harness.web_player import WebPlayer

JOIN, CHALLENGE, WELCOME, UPLINK, FRAMES = 1, 2, 3, 5, 6


class Capture:
    """One that is under way."""

    def __init__(self, fleet, node, *flags, name="room.pcap"):
        self.path = fleet.folder / name
        self.daemon = fleet.daemon(name, program("tickrelay"), "capture", "--room", "room",
                                   "--json", "--output", self.path, "--config", node.config, *flags)
        self.daemon.start()
        wait_until(lambda: self.path.exists() or self.daemon.assert_alive(), "the file")

    def result(self, status=0):
        assert self.daemon.wait() == status, self.daemon.log()
        return json.loads(self.daemon.log().splitlines()[-1]), rdpcap(str(self.path))


def port_of(player):
    with socket.socket(fileno=os.dup(player.descriptor())) as its:
        return its.getsockname()[1]


def essence(packet):
    udp = packet[UDP]
    return udp.underlayer.src, udp.sport, udp.underlayer.dst, udp.dport, bytes(udp.payload)


@pytest.mark.parametrize("device, cores, settings", [
    ("tap", 2, {}), ("socket", 1, {"address": None, "address6": "::1"})])
def test_it_holds_all_of_one_room_and_nothing_else(fleet, device, cores, settings):
    node = fleet.add_node(device, cores, {"dataplane": settings})
    for other in "before", "beside":
        fleet.match(other, ["cat", "dan"], tick_hz=5)
    tickets = fleet.create("room", ["ann", "bob"], tick_hz=30, encrypt=True)
    fleet.match("after", ["eve", "fay"], tick_hz=5)
    capture = Capture(fleet, node, "--seconds", 60)
    with node.capture() as frames:
        ann, bob = map(fleet.player, tickets.values())
        ann.wait_frame(0)
        ann.send(b"a secret" * 100)
        bob.wait_entry("input")
        ports = {port_of(ann), port_of(bob)}
    fleet.ask("close", room="room")
    summary, packets = capture.result()

    assert (summary["ended_by"], summary["skipped"]) == ("room", 0)
    assert (summary["packets"], summary["bytes"]) == (len(packets), capture.path.stat().st_size)
    assert capture.path.stat().st_mode & 0o777 == 0o600
    assert all(is_sound(packet) and {packet.sport, packet.dport} & ports for packet in packets)
    assert all((IPv6 in packet) == bool(settings) for packet in packets)
    on_the_link = {essence(frame) for frame in map(Ether, frames)
                   if UDP in frame and {frame.sport, frame.dport} & ports}
    assert {payload[0] for *_, payload in on_the_link} >= {JOIN, CHALLENGE, WELCOME, UPLINK, FRAMES}
    assert on_the_link <= set(map(essence, packets))
    assert b"a secret" not in capture.path.read_bytes()


def test_each_bound_ends_it(fleet, node):
    fleet.match("room", ["ann", "bob"], tick_hz=60)
    summary, packets = Capture(fleet, node, "--packets", 7, name="a").result()
    assert (summary["ended_by"], len(packets)) == ("packets", 7)
    summary, packets = Capture(fleet, node, "--bytes", 1000, name="b").result()
    assert summary["ended_by"] == "bytes" and 800 < (fleet.folder / "b").stat().st_size <= 1000
    summary, packets = Capture(fleet, node, "--seconds", 1, name="c").result()
    assert summary["ended_by"] == "seconds" and len(packets) == summary["packets"] > 0

    piped = subprocess.run([program("tickrelay"), "capture", "--room", "room", "--packets", "3",
                            "--output", "-", "--config", node.config], capture_output=True)
    (fleet.folder / "d").write_bytes(piped.stdout)
    listed = subprocess.run(["tcpdump", "-qnr", "-"], input=piped.stdout, capture_output=True)
    assert len(rdpcap(str(fleet.folder / "d"))) == 3
    assert not network.STARTED_AS_ROOT or listed.stdout.count(b".7700") == 3


def test_a_stalled_command_costs_packets_of_the_capture_and_none_of_the_match(fleet, node):
    players = fleet.match("room", list("abcdefgh"), tick_hz=60)
    capture = Capture(fleet, node, "--seconds", 60)
    capture.daemon.signal(signal.SIGSTOP)
    before = node.total("tx_bytes")

    def overflowed():
        for player in players:
            player.send(bytes(1000))
        return node.total("tx_bytes") > before + 3_000_000
    wait_until(overflowed, "more traffic than the buffer holds")
    players[0].play_on(3)
    fleet.ask("close", room="room")
    capture.daemon.signal(signal.SIGCONT)
    assert capture.daemon.wait() == 0
    assert json.loads(capture.daemon.log())["skipped"] > 0 and node.total("tx_full") == 0


def test_it_ends_with_the_command_or_the_dataplane(fleet, node):
    fleet.create("room", ["ann", "bob"])
    killed = Capture(fleet, node, "--seconds", 3600, name="a")
    second = fleet.cli("capture", "--room", "room", check=False, cwd=fleet.folder)
    assert second.returncode == 1 and "another capture is running" in second.stderr
    killed.daemon.kill()
    wait_until(lambda: "the capture of room room has ended" in node.dataplane.log())

    interrupted = Capture(fleet, node, "--seconds", 3600, name="b")
    interrupted.daemon.signal(signal.SIGINT)
    assert interrupted.result()[0]["ended_by"] == "interrupt"

    orphaned = Capture(fleet, node, "--seconds", 3600, name="c")
    node.dataplane.stop()
    assert "the dataplane stopped" in orphaned.result(status=1)[0]["message"]


def test_mistakes_are_named_and_leave_no_file(fleet, node):
    fleet.create("room", ["ann", "bob"])
    (fleet.folder / "old.pcap").write_text("precious")
    for flags, status, complaint in [
            ([], 2, "--room: name a room"),
            (["--room", "absent"], 1, 'room "absent": is not open on this node'),
            (["--room", "room", "--output", "old.pcap"], 1, "old.pcap: File exists"),
            (["--room", "room", "--output", "-", "--json"], 2, "--output -")]:
        done = fleet.cli("capture", *flags, check=False, cwd=fleet.folder)
        assert done.returncode == status and complaint in done.stderr
    assert [path.read_text() for path in fleet.folder.glob("*.pcap")] == ["precious"]

    with socket.socket(socket.AF_UNIX) as stranger:
        stranger.settimeout(20)
        stranger.connect(str(node.run_dir / "capture.sock"))
        stranger.send(b"not a request")
        assert stranger.recv(100)[0] == 7  # CAPTURE_BAD_REQUEST


def test_it_is_closed_to_other_users(fleet, node):
    assert (node.run_dir / "capture.sock").stat().st_mode & 0o777 == 0o660
    if run("setpriv", "--reuid", 65534, "true", check=False).returncode:
        pytest.skip("there is no second user in this namespace: run as root")
    fleet.create("room", ["ann", "bob"])
    fleet.folder.chmod(0o755)
    command = fleet.folder / "tickrelay"  # the build may be where that user cannot reach
    run("cp", program("tickrelay"), command)
    done = run("setpriv", "--reuid", 65534, "--regid", 65534, "--clear-groups", command, "capture",
               "--room", "room", "--config", node.config, check=False)
    assert done.returncode == 1 and "capture.sock: Permission denied" in done.stderr


def test_of_a_gateways_packets_it_holds_only_the_rooms_datagrams(fleet):
    node = fleet.add_node("socket")
    fleet.add_gateway(node, threads=1)
    players = {room: WebPlayer(fleet, fleet.create(room, ["ann"], tick_hz=60, encrypt=False)["ann"],
                               via="gateway") for room in ("room", "other")}
    capture = Capture(fleet, node, "--seconds", 60)
    for room, player in players.items():
        player.play_on(15)
        player.ask("send", [f"said in {room}"])
        player.wait_entry("input")
    fleet.ask("close", room="room")
    payloads = [bytes(packet[UDP].payload) for packet in capture.result()[1]]
    assert {payload[0] for payload in payloads if b"said in room" in payload} == {UPLINK, FRAMES}
    assert not any(b"said in other" in payload for payload in payloads)
