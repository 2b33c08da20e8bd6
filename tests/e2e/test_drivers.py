"""The dataplane on each kind of device, with the kernel at the other end, and its life cycle."""

import json
import os
import secrets
import signal
import socket
import struct
from pathlib import Path

import pytest

from harness import program, run, wait_until

DPDK_PORTS = [("tap", 1), ("tap", 2), ("af_packet", 2), ("af_xdp", 1)]


def checksum_errors():
    lines = [line.split() for line in Path("/proc/thread-self/net/snmp").read_text().splitlines()]
    counters = {names[0] + name: int(value) for names, values in zip(lines[::2], lines[1::2])
                for name, value in zip(names[1:], values[1:])}
    return counters["Udp:InCsumErrors"] + counters["Ip:InHdrErrors"]


def play(fleet, room):
    """Inputs of every length from 1 to 40, and the longest, reach both players unchanged."""
    players = fleet.match(room, ["ann", "bob"], tick_hz=120)
    inputs = [secrets.token_bytes(size) for size in [*range(1, 41), 1023, 1024]]
    for data in inputs:
        assert players[0].send(data) == "ok"
        players[0].play_on(1)
    for player in players:
        player.wait_entry("input", data=inputs[-1])
        assert [entry.data for entry in player.entries("input")] == inputs
        player.leave()


def run_dataplane(node, *flags):
    return run(program("tickrelay-dataplane"), "--config", node.config, *flags, check=False)


@pytest.mark.parametrize("device, cores", DPDK_PORTS)
def test_the_kernel_gets_correct_packets(fleet, device, cores):
    if device == "af_xdp" and Path("/proc/self/uid_map").read_text().split()[2] == "1":
        pytest.skip("af_xdp loads a BPF program, which only the machine's root may do")
    node = fleet.add_node(device, cores)
    for number in range(cores):
        play(fleet, f"room-{number}")
    assert checksum_errors() == 0
    assert (node.total("tx_zero_copy") > 0) == (device != "af_xdp")

    def counts_agree():
        kernel = node.kernel_counts()
        ours = node.total("rx_packets"), node.total("tx_packets")
        print("ours", ours, "the kernel's", kernel)
        return ours == (kernel["tx"]["packets"], kernel["rx"]["packets"])
    wait_until(counts_agree, "the same packet counts as the kernel's")

    ann, _ = fleet.match("cut-short", ["ann", "bob"], tick_hz=120)
    node.dataplane.stop()
    assert "mbufs accounted for" in node.dataplane.log()
    assert ann.wait_event("closed").reason == "shutdown"
    assert [path.name for path in node.run_dir.iterdir()] == ["game-ports"]  # control's


def test_cores_that_never_sleep(fleet):
    fleet.add_node(settings={"dataplane": {"idle_sleep": "no"}})
    play(fleet, "room")


def test_kernel_sockets(fleet):
    node = fleet.add_node("socket", cores=2)
    play(fleet, "room")
    assert node.status()["port"]["driver"] == "socket"
    assert node.total("tx_packets") > 40 and node.total("tx_zero_copy") == 0


def test_kernel_sockets_over_ipv6(fleet):
    if not Path("/proc/thread-self/net/if_inet6").exists():
        pytest.skip("this kernel has no IPv6")
    fleet.add_node("socket", settings={"dataplane": {"address": None, "address6": "::1"}})
    play(fleet, "room")


def test_an_idle_core_sleeps(node):
    def sample():
        status = node.status()
        return status["uptime_s"], status["cores"][0]["polls"]
    since, polls = sample()
    node.wait_status(lambda status: status["uptime_s"] >= since + 2)
    until, later_polls = sample()
    assert later_polls - polls < 200 * (until - since)


def test_poll_cores_are_pinned(fleet):
    node = fleet.add_node(cores=2)
    tasks = Path(f"/proc/{node.dataplane.process.pid}/task").iterdir()
    cpus = {(task / "comm").read_text().strip(): os.sched_getaffinity(int(task.name))
            for task in tasks}
    first, second = sorted(os.sched_getaffinity(0))[-2:]
    assert (cpus["poll-0"], cpus["poll-1"]) == ({first}, {second})


def test_a_second_dataplane_is_refused_and_a_check_is_not(fleet, node):
    second = run_dataplane(node)
    assert second.returncode == 1 and "another dataplane is running" in second.stderr
    assert run_dataplane(node, "--check").returncode == 0
    node.control.stop()
    node.control.start()
    node.wait_ready()


@pytest.mark.parametrize("settings, complaint", [
    ({"device": "af_packet:absent0"}, "device: there is no interface absent0"),
    ({"device": "ffff:ff:1f.7"}, "device: there is no PCI device ffff:ff:1f.7"),
    ({"address6": "2001:db8::10"}, "address6: has no prefix"),
    ({"device": "socket", "address6": "127.0.0.1"}, "is not an IPv6 address"),
    ({"address": "224.0.0.1/24"}, "address: a DPDK port needs an address of its own"),
    ({"gateway6": "fe80::1"}, "gateway6: is of no use alone; set address6 too"),
    ({"gateway": "198.18.1.2"}, "gateway: is not another host"),
    ({"public_address": "0.0.0.0"}, "public_address: is not one host"),
    ({"device": "socket", "vlan": 7}, "vlan: sockets cannot tag packets"),
    ({"device": "bond:tap:a"}, "device: a bond has two ports"),
    ({"device": "bond:tap:a,tap:a"}, "device: a is in the bond twice"),
    ({"device": "bond:tap:a, af_packet:absent0"}, "device: there is no interface absent0"),
])
def test_a_check_names_the_fault(fleet, settings, complaint):
    checked = run_dataplane(fleet.add_node(settings={"dataplane": settings}, start=False),
                            "--check")
    assert checked.returncode == 1 and complaint in checked.stderr


def test_a_port_in_use_is_named(fleet):
    node = fleet.add_node("socket", start=False)
    with socket.socket(type=socket.SOCK_DGRAM) as squatter:
        squatter.bind((node.address, node.udp_ports[0]))
        started = run_dataplane(node)
    assert started.returncode == 1
    assert "udp_port: cannot listen on 127.0.0.1:7700" in started.stderr


def test_a_control_that_never_reads_costs_no_frame(fleet, node):
    ann, _ = fleet.match("room", ["ann", "bob"], tick_hz=120)
    node.control.stop()
    with socket.socket(socket.AF_UNIX) as stalled:
        stalled.connect(str(node.run_dir / "dataplane.sock"))
        describe_unknown_room = struct.pack("<IHHI24x", 36, 7, 0, 1)
        stalled.sendall(describe_unknown_room * 50000)
        ann.play_on(30)
        node.control.start()
        node.wait_ready()
    assert fleet.ask("get", room="room")


def test_sighup_reloads_the_keys_or_keeps_the_old(fleet, node):
    tickets = fleet.create("room", ["ann", "bob"])
    fleet.key_file.write_text("not a key\n")
    node.dataplane.signal(signal.SIGHUP)
    wait_until(lambda: "the old keys stay in use" in node.dataplane.log())
    fleet.player(tickets["ann"]).wait_event("joined")

    fleet.key_file.write_text(secrets.token_hex(32) + "\n")
    node.dataplane.signal(signal.SIGHUP)
    wait_until(lambda: "reloaded the fleet's keys" in node.dataplane.log())
    fleet.player(tickets["bob"])
    wait_until(lambda: node.total("unknown_key"), "a join under the old key to be dropped")


def test_af_packet_counts_nothing_from_other_interfaces(fleet):
    node = fleet.add_node("af_packet", cores=2, start=False)
    node.dataplane.start()

    def ready_amid_chatter():
        for _ in range(200):
            fleet.redis.ping()
        return "ready" in node.dataplane.log()
    wait_until(ready_amid_chatter)
    node.control.start()
    node.wait_ready()
    assert node.total("rx_packets") == 0


def test_a_dataplane_whose_interface_is_removed_exits(fleet):
    node = fleet.add_node("af_packet")
    run("ip", "link", "delete", node.interface)
    assert node.dataplane.wait() == 1
    assert "the network port was removed" in node.dataplane.log()


def test_each_thread_keeps_its_memory_from_numa_balancing(node):
    tasks = list(Path(f"/proc/{node.dataplane.process.pid}/task").glob("*/numa_maps"))
    if not tasks:
        pytest.skip("this kernel has no NUMA support")
    assert {task.read_text().split()[1] for task in tasks} == {"local"}


def test_driver_arguments_reach_the_driver(fleet):
    node = fleet.add_node("tap", start=False, settings={"dataplane": {"driver_arguments": "mac=x"}})
    assert "try without driver_arguments" in run_dataplane(node).stderr
    node.configure({"dataplane": {"driver_arguments": "mac=fixed"}})
    node.start()


def test_a_link_speed_that_the_port_lacks_is_refused(fleet):
    node = fleet.add_node("af_packet", start=False, settings={"dataplane": {"link_mbps": 1234}})
    assert "cannot be set to 1234 Mbit/s" in run_dataplane(node).stderr


def test_capped_socket_buffers_are_named(fleet):
    node = fleet.add_node("socket", start=False)
    node.dataplane.command[:0] = ["setpriv", "--bounding-set=-net_admin"]
    node.start()
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16 << 20)
        capped = probe.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) < 32 << 20
    assert ("sysctl net.core.rmem_max=16777216" in node.dataplane.log()) == capped


def selftest(node):
    path = f"{Path(program('tickrelay')).parent}:{os.environ['PATH']}"
    return json.loads(run(program("tickrelay-nic"), "selftest", "--config", node.config, "--json",
                          "--players", 20, "--seconds", 1, env=os.environ | {"PATH": path},
                          check=False).stdout)


def test_the_selftest_reports_on_the_port(fleet):
    node = fleet.add_node("tap", 2)
    reply = selftest(node)
    report = reply["report"]
    assert reply["ok"] and (report["driver"], report["cores_played"]) == ("net_tap", 2)
    assert report["chains_sent"] > 0 and report["player_tick_ns"] > 0
    assert report["checksum_errors"] == 0
    assert report["checksums"] == "{checksums}: {checksums_reason}".format(**node.status()["port"])
    # A tap follows no rule, so how many go astray is up to the kernel's hash.
    assert [finding["code"] for finding in reply["findings"]] == (
        ["packets_astray"] * (report["astray_percent"] > 1))
    node.dataplane.stop()
    node.wait_status(lambda status: not status["cores"])
    assert "the dataplane is not running" in selftest(node)["message"]


def test_the_selftest_fails_on_bad_checksums(fleet):
    node = fleet.add_node("tap")
    run("nft", "-f", "-", input="""table ip spoil { chain in {
        type filter hook prerouting priority 0;
        udp sport 7700 numgen inc mod 20 == 0 udp checksum set 1; }; }""")
    reply = selftest(node)
    assert not reply["ok"] and reply["report"]["checksum_errors"] > 0
