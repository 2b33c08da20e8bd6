"""tickrelay-nic on made-up trees. Addresses and routes are real, in the test's namespace."""

import configparser
import fcntl
import os
import re
import socket
from contextlib import closing
from pathlib import Path

import pytest

from harness import network, program, run
from harness.sysfs import CPUS, Host

PORT, OTHER = "0000:3b:00.0", "0000:3b:00.1"


@pytest.fixture
def host(tmp_path, private_network):
    Path("/proc/sys/net/ipv6/conf/default/disable_ipv6").write_text("0")
    with closing(Host(tmp_path)) as made:
        made.add_device(PORT, "i40e", "ens1", group=7)
        yield made


def ip(*commands):
    for command in commands:
        run("ip", *command.split())


def findings(reply):
    return {finding["code"]: finding for finding in reply["findings"]}


def written(host):
    settings = configparser.ConfigParser()
    settings.read(host.config)
    return settings["dataplane"]


def assert_refused(host, code, *words):
    before = host.files()
    finding = findings(host.nic("apply", *words, ok=False))[code]
    assert host.files() == before
    return finding


def test_list_shows_network_ports_and_their_use(host):
    host.add_device("0000:00:03.0", "virtio-pci", 'a"\x1bb', node=-1, ids=(0x1af4, 0x1041))
    host.add_device("0000:01:00.0", "nvme")
    ip('address add 192.0.2.7/24 dev a"\x1bb')
    busy, free = host.nic("list")["ports"]
    assert free == {"port": PORT, "interface": "ens1", "ids": "8086:1572", "driver": "i40e",
                    "numa_node": 1, "iommu_group": 7, "in_use": False, "use": None}
    assert (busy["numa_node"], busy["iommu_group"], busy["in_use"]) == (None, None, True)
    table = host.command("list").stdout
    assert 'a"\\x1bb has the address 192.0.2.7' in table
    assert re.search(rf"^{PORT} +ens1 +8086:1572 +i40e +1 +7 +-$", table, re.M)


@pytest.mark.parametrize("commands, reason", [
    (["address add 192.0.2.7/24 dev ens1"], "has the address 192.0.2.7"),
    (["address add 192.0.2.7/32 dev ens1 label ens1:0", "link set ens1 down"], "192.0.2.7"),
    (["address add 2001:db8::7/64 dev ens1"], "has the address 2001:db8::7"),
    (["route add default via fe80::1 dev ens1"], "has a default route"),
    (["route add 198.51.100.0/24 dev ens1 table 9"], "has the route to 198.51.100.0/24"),
    (["route add 198.51.100.0/24 nexthop dev ens1-far nexthop dev ens1"], "198.51.100.0/24"),
    (["address add 192.0.2.7/24 dev vlan9"], "under bond0, which is under vlan9, which has"),
])
def test_a_port_that_the_host_uses_is_refused(host, commands, reason):
    host.add_link("bond0", over="ens1")
    host.add_link("vlan9", over="bond0")
    host.init("ens1")
    ip(*commands)
    assert reason in assert_refused(host, "port_in_use")["problem"]
    host.config.unlink()
    assert reason in host.init("ens1", ok=False)["message"]
    assert not host.config.exists()


@pytest.mark.parametrize("arrange, reason", [
    (lambda host: host.link("sys/class/net/ens1/master", "sys/class/net/br0"), "member of br0"),
    (lambda host: host.write(host.device(PORT) / "sriov_numvfs", 2), "virtual functions"),
    (lambda host: (host.device(PORT) / "net/ens1").rmdir(), "another network namespace"),
])
def test_a_port_that_serves_others_is_refused(host, arrange, reason):
    host.init("ens1")
    arrange(host)
    assert reason in assert_refused(host, "port_in_use")["problem"]


def test_a_link_local_address_counts_only_with_a_connection(host):
    ip("address add fe80::7/64 dev ens1 nodad")
    address = ("fe80::7", 2222, 0, socket.if_nametoindex("ens1"))
    with socket.create_server(address, family=socket.AF_INET6):
        host.init("ens1")
        with socket.socket(socket.AF_INET6) as client:
            client.connect(address)
            assert "fe80::7" in assert_refused(host, "port_in_use")["problem"]


def test_the_hosts_own_address_is_refused(host):
    ip("address add 203.0.113.10/24 dev ens1-far")
    assert "the host's own, on ens1-far" in host.init("ens1", ok=False)["message"]
    ip("address add 2001:db8::10/64 dev ens1-far")
    assert "own" in host.init("ens1", "--address", "2001:db8::10/64", ok=False)["message"]
    host.init("ens1", "--address", "2001:db8::11/64", "--gateway", "2001:db8::1")
    assert (written(host)["address6"], written(host)["gateway6"]) == ("2001:db8::11/64",
                                                                      "2001:db8::1")


def test_init_chooses_local_physical_cores_and_prefers_isolated_ones(host):
    host.init("3b:00.0", "--players", 40000, "--tick-hz", 30, "--history-kb", 512)
    assert (written(host)["device"], written(host)["cores"]) == (PORT, "4-6")
    host.write(f"{CPUS}/isolated", "1,7,15")
    host.init("ens1", "--players", 40000)
    assert written(host)["cores"] == "4,7"
    assert "cores = 4-6" in Path(f"{host.config}.old").read_text()
    host.write(host.device(PORT) / "numa_node", 0)
    host.write(f"{CPUS}/isolated", "")
    host.init("ens1")
    assert written(host)["cores"] == "1"


def test_init_says_how_many_players_a_small_machine_holds(host):
    message = host.init("ens1", "--players", 100000, "--snapshot-kb", 4096, ok=False)["message"]
    assert "too small" in message and not host.config.exists()
    fit = int(re.search(r"--players (\d+) or fewer", message)[1])
    host.init("ens1", "cores=4-6", "--players", fit + 1, "--snapshot-kb", 4096, ok=False)
    assert "memory_remote" in findings(host.init("ens1", "--players", fit, "--snapshot-kb", 4096))
    message = host.init("ens1", "--players", 50000, "--tick-hz", 60, ok=False)["message"]
    assert "need 6 poll cores, and it has 4 to spare on the port's NUMA node" in message
    host.write("proc/meminfo", "MemTotal: 9000 kB")
    assert "too small for any load" in host.init("ens1", ok=False)["message"]


@pytest.mark.parametrize("players, size, hz, history, snapshot", [
    (300, 10, 15, 4096, 0), (40, 2, 240, 32, 0), (1280, 128, 240, 64, 512)])
def test_a_relay_holds_the_load_that_init_sized_it_for(host, fleet, players, size, hz, history,
                                                       snapshot):
    host.init("socket", "cores=0", "--players", players, "--room-size", size, "--tick-hz", hz,
              "--history-kb", history, "--snapshot-kb", snapshot)
    limits = {key: written(host)[key] for key in ("max_rooms", "max_players", "history_mb")}
    fleet.add_node("socket", settings={"dataplane": limits})
    for room in range(int(limits["max_rooms"])):
        fleet.create(f"m{room}", [f"{seat:064}" for seat in range(size)], tick_hz=hz,
                     history_kb=history, snapshot_kb=snapshot)
    assert int(limits["max_rooms"]) * size >= players


def test_the_daemons_accept_what_init_writes(host, fleet):
    host.init("socket", "cores=0", f"secret_file={fleet.key_file}", "node.data_dir=/srv/a #b")
    assert 'data_dir = "/srv/a #b"' in host.config.read_text()
    assert host.config.stat().st_mode & 0o007 == 0
    for daemon in ("tickrelay-dataplane", "tickrelay-control"):
        run(program(daemon), "--check", "--config", host.config)


@pytest.mark.parametrize("words, message", [
    (["--port", "ens9"], "ens9 is not a PCI network port"),
    (["--address", "203.0.113.10"], "has no prefix"),
    (["idle_slep=yes"], "did you mean idle_sleep?"),
    (["udp_port=many"], "udp_port"),
    (["data_dir=/a\n[redis]"], "one line"),
    (["cores=99"], "core 99 does not exist"),
])
def test_init_explains_mistakes_and_keeps_the_file(host, words, message):
    host.init("ens1")
    before = host.files()
    assert message in host.init("ens1", *words, ok=False)["message"]
    assert "--force" in host.nic("init", ok=False)["message"]
    assert host.files() == before


def test_apply_follows_the_plan_once_and_revert_undoes_it(host):
    host.write(host.hugepages(1), 10)
    pages = host.init("ens1")["written"][0]["packet_memory_mb"] // 2
    before = host.files()
    steps = host.nic("plan")["steps"]
    assert [list(step.values()) for step in steps] == [
        ["hugepages", "node1", "10", str(10 + pages)], ["driver", PORT, "i40e", "vfio-pci"],
        ["owner", PORT, "none", "root"]]
    assert "not_applied" in findings(host.nic("doctor", ok=False))
    assert host.files() == before

    assert host.nic("apply")["steps"] == steps
    assert (host.driver_of(PORT), int(host.hugepages(1).read_text())) == ("vfio-pci", 10 + pages)
    assert host.nic("apply")["steps"] == []
    host.nic("doctor")
    host.nic("revert")
    assert host.files() == before
    assert host.nic("revert")["steps"] == []


def test_apply_gives_the_group_to_the_user(host):
    if not network.STARTED_AS_ROOT:
        pytest.skip("a user namespace has only one user: run as root")
    host.init("ens1")
    assert_refused(host, "user_missing", "--user", "no-such-user")
    host.nic("apply", "--user", "nobody")
    assert (host.root / "dev/vfio/7").owner() == "nobody"


def test_apply_gives_back_a_port_that_is_no_longer_named(host):
    host.add_device(OTHER, "virtio-pci", "ens2", node=0, group=8)
    for port in ("ens1", "ens2"):
        host.init(port)
        host.nic("apply")
    assert (host.driver_of(PORT), host.driver_of(OTHER)) == ("i40e", "vfio-pci")
    assert int(host.hugepages(1).read_text()) == 0 < int(host.hugepages(0).read_text())


def test_a_failed_apply_is_undone(host):
    host.init("ens1")
    before = host.files()
    host.refused.add((PORT, "vfio-pci"))
    assert "vfio-pci did not take" in host.nic("apply", ok=False)["message"]
    assert host.files() == before

    host.hugepages(1).unlink()
    host.hugepages(1).symlink_to(os.devnull)
    assert "found only 0 of" in host.nic("apply", ok=False)["message"]
    assert host.driver_of(PORT) == "i40e" and not host.record.exists()


def test_a_boot_repeats_the_apply_and_ignores_later_edits(host):
    host.add_device(OTHER, "i40e", "ens2", group=8)
    host.init("ens1")
    host.nic("apply")
    host.init("ens2")
    applied = host.files()
    host.boot(PORT, "i40e")
    assert len(host.nic("restore")["steps"]) == 3
    assert host.files() == applied


@pytest.mark.parametrize("alter, message", [
    (lambda host: host.write("sys/class/net/ens1/address", "02:00:00:00:00:02"), "no longer"),
    (lambda host: host.write(host.device(PORT) / "device", "0x1521"), "no longer"),
    (lambda host: ip("address add 192.0.2.7/24 dev ens1"), "the host now uses"),
    (lambda host: host.write(host.record, "rubbish"), "changes:1: damaged"),
])
def test_a_boot_leaves_a_port_that_has_changed(host, alter, message):
    host.init("ens1")
    host.nic("apply")
    host.boot(PORT, "i40e")
    alter(host)
    assert message in host.nic("restore", ok=False)["message"]
    assert host.driver_of(PORT) == "i40e"


def test_revert_waits_for_the_relay_and_needs_no_settings(host):
    host.init("ens1")
    host.nic("apply")
    host.config.unlink()
    (host.root / "run/tickrelay").mkdir(parents=True)
    lock = os.open(host.root / "run/tickrelay", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert "the relay is running" in host.nic("revert", ok=False)["message"]
    os.close(lock)
    host.nic("revert")
    assert host.driver_of(PORT) == "i40e"


def test_a_bond_takes_both_ports_or_neither(host):
    host.add_device(OTHER, "i40e", "ens2", group=7)
    single = host.init("ens1")["written"][0]["packet_memory_mb"]
    assert host.init("ens1,ens2")["written"][0]["packet_memory_mb"] > single
    assert written(host)["device"] == f"bond:{PORT},{OTHER}"
    before = host.files()
    host.refused.add((OTHER, "vfio-pci"))
    host.nic("apply", ok=False)
    assert host.files() == before
    host.refused.clear()
    host.nic("apply")
    assert host.driver_of(PORT) == host.driver_of(OTHER) == "vfio-pci"
    host.nic("revert")
    assert host.files() == before


def test_a_bond_across_nodes_gets_hugepages_on_both(host):
    host.add_device(OTHER, "i40e", "ens2", node=0, group=8)
    assert "ports_apart" in findings(host.init("ens1,ens2"))
    host.nic("apply")
    assert int(host.hugepages(1).read_text()) > int(host.hugepages(0).read_text()) >= 32


@pytest.mark.parametrize("driver, kernel, device, why", [
    ("ena", "6.1.0", "af_xdp:ens2", "no IOMMU"),
    ("gve", "6.12.9", "af_xdp:ens2", "no IOMMU"),
    ("gve", "6.1.0", "socket", "no native XDP"),
    ("e1000e", "6.12.9", "socket", "no native XDP"),
    ("mana", "6.1.0", "af_xdp:ens2", "stays on mana"),
])
def test_without_an_iommu_init_takes_what_the_driver_has(host, driver, kernel, device, why):
    host.write("proc/sys/kernel/osrelease", kernel)
    host.add_device(OTHER, driver, "ens2")
    finding = findings(host.init("ens2"))["chose_" + device.partition(":")[0]]
    assert written(host)["device"] == device and why in finding["problem"]
    host.nic("apply")
    host.nic("doctor")


def test_azures_interface_is_not_on_pci(host):
    host.add_link("eth1")
    host.link("sys/class/net/eth1/device/driver", "sys/bus/vmbus/drivers/hv_netvsc")
    host.init("eth1")
    assert written(host)["device"] == "af_xdp:eth1"


def test_af_xdp_never_takes_the_hosts_own_interface(host):
    host.add_device(OTHER, "ena", "ens2")
    host.init("ens2")
    host.nic("apply")
    ip("address add 203.0.113.10/24 dev ens2")
    assert_refused(host, "port_in_use")
    assert "the host now uses" in host.nic("restore", ok=False)["message"]
    found = findings(host.init("ens2", "--gateway", "203.0.113.1"))
    assert "has the address" in found["chose_socket"]["problem"] and "address_missing" not in found
    assert written(host)["device"] == "socket" and "gateway" not in written(host)


def test_apply_readies_an_interface_for_af_xdp(host):
    host.add_device(OTHER, "ena", "ens2")
    host.write("sys/class/net/ens2/mtu", 9001)
    host.init("ens2", "cores=4-5")
    before = host.files()
    assert [list(step.values()) for step in host.nic("apply")["steps"][1:4]] == [
        ["mtu", "ens2", "9001", "1500"], ["queues", "ens2", "1", "2"],
        ["link", "ens2", "down", "up"]]
    host.nic("revert")
    assert host.files() == before


def test_doctor_checks_what_sockets_need(host):
    host.write("proc/sys/net/core/rmem_max", 212992)
    host.init("socket")
    found = findings(host.nic("doctor"))
    assert "net.core.rmem_max=16777216" in found["buffers_capped"]["mend"]
    assert "address_missing" in found
    host.write("proc/sys/net/core/rmem_max", 16777216)
    assert "buffers_capped" not in findings(host.nic("doctor"))


def test_mlx5_stays_on_its_kernel_driver(host):
    host.add_device(OTHER, "mlx5_core", "ens2", ids=(0x15b3, 0x1017))
    host.init("ens2")
    assert "mlx5_ib" in assert_refused(host, "verbs_missing")["mend"]
    host.write(host.device(OTHER) / "infiniband_verbs/uverbs0", "")
    host.write("dev/infiniband/uverbs0", "")
    before = host.files()
    assert [step["change"] for step in host.nic("apply")["steps"]] == ["hugepages", "privileges"]
    assert host.driver_of(OTHER) == "mlx5_core"
    drop_in, = host.root.glob("etc/systemd/system/tickrelay-dataplane.service.d/*")
    assert "AmbientCapabilities=CAP_NET_ADMIN CAP_NET_RAW\n" in drop_in.read_text()
    assert host.nic("apply")["steps"] == []
    host.nic("revert")
    assert host.files() == before
    host.unbind(OTHER, "mlx5_core")
    assert_refused(host, "needs_kernel_driver")


def test_a_shared_group_is_taken_only_on_request_and_only_if_idle(host):
    host.add_device(OTHER, "i40e", "ens2", group=7)
    host.add_device("0000:3a:00.0", "pcieport", group=7)
    host.init("ens1")
    assert "--whole-group" in assert_refused(host, "group_not_viable")["mend"]
    ip("address add 192.0.2.7/24 dev ens2")
    assert "another slot" in assert_refused(host, "group_not_viable")["mend"]
    assert_refused(host, "port_in_use", "--whole-group")
    ip("address flush dev ens2")
    host.nic("apply", "--whole-group")
    assert host.nic("apply")["steps"] == [] and host.driver_of(OTHER) == "vfio-pci"
    host.nic("revert")
    host.add_device("0000:3b:00.2", "nvme", group=7)
    assert "nvme" in assert_refused(host, "group_not_viable", "--whole-group")["problem"]


def test_doctor_names_what_is_missing_and_the_fix(host):
    host.add_device(OTHER, "ice", "ens2")
    host.init(OTHER)
    host.plug_in("net_ice").unlink()
    found = findings(host.nic("doctor", ok=False))
    assert "intel_iommu=on" in found["iommu_off"]["mend"]
    assert re.fullmatch(r"apt install librte-net-ice\d+", found["plug_in_missing"]["mend"])
    assert "ice.pkg" in found["firmware_missing"]["problem"]

    host.write("lib/firmware/intel/ice/ddp/ice.pkg.xz", "")
    host.write(f"{CPUS}/modalias", "cpu:type:x86,ven0002fam0019")
    host.write("proc/meminfo", "MemTotal: 9000 kB")
    found = findings(host.nic("doctor", ok=False))
    assert found["firmware_compressed"]["mend"].startswith("xzcat")
    assert "AMD-Vi" in found["iommu_off"]["mend"]
    assert "history_mb" in found["memory_short"]["mend"]
    assert "  mend: xzcat" in host.command("doctor").stdout


def test_doctor_warns_of_badly_placed_cores_until_they_are_fixed(host):
    host.init("ens1", "cores=1,9")
    found = findings(host.nic("apply"))
    assert found["cores_remote"]["mend"] == found["cores_paired"]["mend"] == "set cores = 4-5"
    host.init(PORT, "cores=4-5")
    fix = findings(host.nic("doctor"))["cores_not_isolated"]["mend"]
    assert "isolcpus=4-5 nohz_full=4-5 irqaffinity=0-3,6-15" in fix
    host.write(f"{CPUS}/isolated", "4-5")
    host.write(f"{CPUS}/nohz_full", "4-5")
    host.write("proc/cmdline", "ro irqaffinity=0-3,6-15 quiet")
    assert host.nic("doctor")["findings"] == []


def test_an_empty_root_does_not_mean_the_real_one():
    refused = run(program("tickrelay-nic"), "list", "--root", "", check=False)
    assert refused.returncode == 2 and "--root" in refused.stderr
