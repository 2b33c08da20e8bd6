"""One installation on other machines: a server with two sockets and igb, then a cloud's guest."""

import re

from guest import Machine, virtio
from relay import (CONTROL, DATAPLANE, RELAY_ADDRESS, ports, status_when, unit_property,
                   wait_for_new_dataplane)

# CPUs 0 and 1 are node 0's. CPUs 2 and 3 are node 1's, as is the far igb.
TWO_SOCKETS = [
    "-smp", "4,sockets=2,cores=2",
    *(word for node in (0, 1) for word in (
        "-object", f"memory-backend-ram,id=ram{node},size=1G",
        "-numa", f"node,nodeid={node},cpus={2 * node}-{2 * node + 1},memdev=ram{node}")),
    "-device", "pxb-pcie,id=socket1,bus_nr=128,numa_node=1,addr=6,bus=pcie.0",
    "-device", "pcie-root-port,id=port1,bus=socket1,chassis=1",
]
# With a thread for each CPU, QEMU 10.0 often hangs or aborts while this machine boots.
MACHINE = Machine({"management": virtio(2), "near": "igb,addr=3,bus=pcie.0",
                   "far": "igb,bus=port1"}, options=TWO_SOCKETS, accelerator="tcg,thread=single")
NEAR, FAR = "0000:00:03.0", "0000:81:00.0"
CLOUD = Machine({"management": virtio(2, iommu=False), "spare": virtio(4, 3, iommu=False)},
                iommu=False)

STOP = f"systemctl stop {DATAPLANE} {CONTROL}"
DROP_IN = f"/etc/systemd/system/{DATAPLANE}.service.d"
JOURNAL = f"journalctl --boot --unit {DATAPLANE} --output cat"


def init(guest, port, *settings, address=RELAY_ADDRESS):
    reply = guest.json(f"tickrelay-nic init --force --port {port} --address {address}/24 "
                       f"--players 200 idle_sleep=yes {' '.join(settings)}")
    assert reply["ok"]
    return [finding["code"] for finding in reply["findings"]]


def selftest(guest, driver):
    status_when(guest)
    reply = guest.json("tickrelay-nic selftest --players 20 --seconds 5")
    assert reply["ok"] and reply["report"]["driver"] == driver
    return reply["report"]


def hugepages(guest):
    return [int(count) for count in guest.run(
        "cat /sys/devices/system/node/node*/hugepages/hugepages-2048kB/nr_hugepages").split()]


def test_a_start_from_the_wrong_node_relays(guest):
    guest.run("apt-get install -y ./tickrelay_*.deb redis-server")
    assert ports(guest)[FAR]["numa_node"] == 1
    init(guest, FAR, "cores=2-3")
    guest.run(f"mkdir -p {DROP_IN}; echo -e '[Service]\\nCPUAffinity=0' >{DROP_IN}/node0.conf;"
              "systemctl daemon-reload; tickrelay-nic apply --start")
    assert hugepages(guest)[0] == 0 and unit_property(guest, DATAPLANE, "NRestarts") == "0"
    report = selftest(guest, "net_e1000_igb")
    assert report["cores_played"] == 2 and report["chains_sent"] > 0


def test_igb_hands_off_under_1_percent(guest):
    report = selftest(guest, "net_e1000_igb")
    assert report["cores_played"] == 2 and report["astray_percent"] < 1
    assert status_when(guest)["port"]["steering"] == "hardware"


def test_the_cores_memory_is_on_their_node(guest):
    maps = guest.run(f"cat /proc/{unit_property(guest, DATAPLANE, 'MainPID')}/numa_maps")
    own = [line for line in maps.splitlines() if "file=/usr" not in line]
    pages = [sum(map(int, re.findall(rf" N{node}=(\d+)", "".join(own)))) for node in (0, 1)]
    assert pages[1] > 4 * pages[0] and " default " not in maps


def test_a_port_that_the_kernel_takes_back_ends_the_dataplane(guest):
    old = unit_property(guest, DATAPLANE, "MainPID")
    guest.run(f"timeout 60 sh -c 'echo {FAR} >/sys/bus/pci/drivers/vfio-pci/unbind';"
              f"{JOURNAL} | grep 'the network port was removed'; tickrelay-nic apply")
    wait_for_new_dataplane(guest, old)
    selftest(guest, "net_e1000_igb")


def test_a_node_without_hugepages_is_named(guest):
    guest.run(f"{STOP}; echo 0 >/proc/sys/vm/nr_hugepages;"
              "echo 200 >/sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages")
    status, output = guest.attempt("mkdir -p /run/tickrelay; tickrelay-dataplane")
    assert status == 1 and f"NUMA node 1, which {FAR} is on, has none free" in output
    guest.run("echo 0 >/proc/sys/vm/nr_hugepages; tickrelay-nic revert")


def test_a_bond_across_nodes_starts(guest):
    """It carries nothing, since the bridge speaks no LACP."""
    guest.run(f"udevadm settle; echo 0 >/sys/bus/pci/devices/{NEAR}/numa_node")
    assert "ports_apart" in init(guest, f"{FAR},{NEAR}", "cores=2")
    guest.run("tickrelay-nic apply --start")
    assert status_when(guest, link="down")["port"]["members"] == 2 and all(hugepages(guest))
    guest.run(f"systemctl disable --now {DATAPLANE} {CONTROL}; tickrelay-nic revert;"
              f"rm {DROP_IN}/node0.conf")


def test_without_an_iommu_a_spare_port_gets_af_xdp(guest):
    guest.boot(CLOUD)
    guest.run("ethtool -L enp0s4 combined 3")
    assert "chose_af_xdp" in init(guest, "enp0s4", "cores=0-1")
    guest.run("tickrelay-nic apply --start; tickrelay-nic doctor")
    assert selftest(guest, "net_af_xdp")["cores_played"] == 2
    process = unit_property(guest, DATAPLANE, "MainPID")
    assert guest.run(f"stat -c %U /proc/{process}") == "tickrelay"


def test_af_xdp_survives_a_killed_dataplane(guest):
    old = unit_property(guest, DATAPLANE, "MainPID")
    guest.run(f"kill -KILL {old}")
    wait_for_new_dataplane(guest, old)
    selftest(guest, "net_af_xdp")


def test_af_xdp_survives_a_reboot(guest):
    guest.reboot()
    selftest(guest, "net_af_xdp")


def test_queues_that_virtio_adds_for_xdp_are_refused(guest):
    guest.run(STOP)
    init(guest, "enp0s4", "cores=1")
    guest.run("tickrelay-nic apply; mkdir -p /run/tickrelay")
    status, output = guest.attempt("tickrelay-dataplane")
    assert status == 1 and "the driver added queues for XDP" in output


def test_without_an_iommu_the_hosts_own_port_gets_sockets(guest):
    guest.run(STOP)
    codes = init(guest, "enp0s2", address="203.0.113.2")
    assert "chose_socket" in codes and "buffers_capped" in codes
    guest.run("tickrelay-nic apply --start")
    selftest(guest, "socket")
    guest.run(f"{JOURNAL} | grep 'sysctl net.core.rmem_max'")
