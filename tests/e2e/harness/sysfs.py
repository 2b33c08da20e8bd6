"""A made-up host for `tickrelay-nic --root`, and as much of a kernel as binding a driver needs."""

import json
import os
import select
import shutil
import threading

from .processes import program, run

CPUS = "sys/devices/system/cpu"


class Host:
    """Two NUMA nodes of 16 GB. Node N has cores 4N to 4N+3, and their second threads from 8 on."""

    def __init__(self, root):
        self.root = root
        self.config = root / "etc/tickrelay/tickrelay.conf"
        self.record = root / "var/lib/tickrelay-nic/changes"
        self.interfaces, self.refused, self._pipes = {}, set(), {}
        self.write(f"{CPUS}/online", "0-15")
        self.write("proc/meminfo", f"MemTotal: {32 << 20} kB")
        self.write("proc/sys/vm/compact_memory", "")
        self.write("proc/sys/kernel/osrelease", "6.1.0-40-amd64")
        for core in range(16):
            self.write(f"{CPUS}/cpu{core}/node{core % 8 // 4}", "")
            self.write(f"{CPUS}/cpu{core}/topology/thread_siblings_list",
                       f"{core % 8},{core % 8 + 8}")
        for node in (0, 1):
            self.write(self.hugepages(node), 0)
            self.write(f"sys/devices/system/node/node{node}/meminfo",
                       f"Node {node} MemTotal: {16 << 20} kB")
        self.drivers = {row["plug_in"]: row for row in self.nic("drivers")["drivers"]}
        for name in self.drivers:
            self.write(self.plug_in(name), "")
        self.add_driver("vfio-pci")

    def write(self, path, value):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(f"{value}\n")

    def link(self, path, target):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).symlink_to(self.root / target)

    def hugepages(self, node):
        folder = self.root / f"sys/devices/system/node/node{node}/hugepages"
        return folder / "hugepages-2048kB/nr_hugepages"

    def plug_in(self, name):
        abi = self.drivers["net_tap"]["package"].removeprefix("librte-net-tap")
        return self.root / f"usr/lib/x86_64-linux-gnu/dpdk/pmds-{abi}.0/librte_{name}.so.{abi}"

    def device(self, address):
        return self.root / "sys/bus/pci/devices" / address

    def add_driver(self, driver):
        folder = self.root / "sys/bus/pci/drivers" / driver
        if not folder.exists():
            folder.mkdir(parents=True)
            for name, action in (("bind", self.bind), ("unbind", self.unbind)):
                os.mkfifo(folder / name)
                self._pipes[os.open(folder / name, os.O_RDWR)] = (action, driver)

    def add_device(self, address, driver, interface=None, node=1, group=None, ids=(0x8086, 0x1572)):
        """With an interface it is a network port, and the test's namespace gets such a link."""
        device = self.device(address)
        for name, value in {"class": "0x020000" if interface else "0x010802", "numa_node": node,
                            "vendor": hex(ids[0]), "device": hex(ids[1]),
                            "driver_override": ""}.items():
            self.write(device / name, value)
        if group is not None:
            self.link(device / "iommu_group", f"sys/kernel/iommu_groups/{group}")
            self.link(f"sys/kernel/iommu_groups/{group}/devices/{address}", device)
        if interface:
            self.interfaces[address] = interface
            self.add_link(interface)
        self.add_driver(driver)
        self.bind(address, driver)

    def add_link(self, name, over=None):
        run("ip", "link", "add", name, "up", "type", "veth", "peer", "name", f"{name}-far")
        run("ip", "link", "set", f"{name}-far", "up")
        for fact, value in {"address": "02:00:00:00:00:01", "mtu": 1500, "flags": "0x1002",
                            "queues/rx-0": ""}.items():
            self.write(f"sys/class/net/{name}/{fact}", value)
        if over:
            self.link(f"sys/class/net/{over}/upper_{name}", f"sys/class/net/{name}")

    def _vfio_node(self, address):
        return self.root / "dev/vfio" / (self.device(address) / "iommu_group").resolve().name

    def bind(self, address, driver):
        device = self.device(address)
        override = (device / "driver_override").read_text().strip()
        if (address, driver) in self.refused or override != ("vfio-pci" * (driver == "vfio-pci")):
            return
        if driver == "vfio-pci":
            self.write(self._vfio_node(address), "")
        elif address in self.interfaces:
            net = "virtio0/net" if driver == "virtio-pci" else "net"
            (device / net / self.interfaces[address]).mkdir(parents=True)
        self.link(device / "driver", f"sys/bus/pci/drivers/{driver}")

    def unbind(self, address, driver):
        if driver == "vfio-pci":
            self._vfio_node(address).unlink(missing_ok=True)
        for folder in ("net", "virtio0"):
            shutil.rmtree(self.device(address) / folder, ignore_errors=True)
        (self.device(address) / "driver").unlink()

    def driver_of(self, address):
        link = self.device(address) / "driver"
        return link.resolve().name if link.exists() else None

    def boot(self, address, driver):
        """Forgets what a boot forgets, for one port."""
        self.unbind(address, self.driver_of(address))
        self.write(self.device(address) / "driver_override", "")
        self.bind(address, driver)
        for node in (0, 1):
            self.write(self.hugepages(node), 0)

    def _serve(self, done):
        while done not in (ready := select.select([done, *self._pipes], [], [])[0]):
            for pipe in ready:
                action, driver = self._pipes[pipe]
                action(os.read(pipe, 64).decode().strip(), driver)

    def command(self, *words):
        done, tell_done = os.pipe()
        kernel = threading.Thread(target=self._serve, args=[done])
        kernel.start()
        try:
            return run(program("tickrelay-nic"), *words, "--root", self.root, check=False)
        finally:
            os.close(tell_done)
            kernel.join()
            os.close(done)

    def nic(self, *words, ok=True):
        """The JSON of a run that must succeed, or must fail."""
        user = ["--user", "root"] if words[0] in ("plan", "apply", "doctor") else []
        done = self.command(words[0], *user, *words[1:], "--json")
        reply = json.loads(done.stdout)
        assert (done.returncode, reply["ok"]) == (int(not ok), ok), done.stdout + done.stderr
        return reply

    def init(self, port, *words, ok=True):
        return self.nic("init", "--force", "--port", port, "--address", "203.0.113.10/24", *words,
                        ok=ok)

    def files(self):
        """All that a run could have changed."""
        return {path: path.readlink() if path.is_symlink() else path.read_bytes()
                for path in self.root.rglob("*")
                if path.is_symlink() or path.is_file() and path.name != "lock"}

    def close(self):
        for pipe in self._pipes:
            os.close(pipe)
