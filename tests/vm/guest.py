"""A QEMU guest whose ports are on one bridge, in the caller's network namespace."""

import base64
import json
import os
import socket
import time
from dataclasses import dataclass, field

from harness import network, run, wait_until
from harness.processes import Daemon

GUEST_TIMEOUT_S = 600
BRIDGE_ADDRESS = "203.0.113.1/24"

# With the cache of roots at its usual path, as the guest's files are there.
IN_QEMU_ROOT = """cache=$(dirname "$0"); mkdir -p "$0$cache"; mount --bind "$cache" "$0$cache"
mount --rbind /dev "$0/dev"; mount -t proc proc "$0/proc"; exec chroot "$0" "$@"
"""


@dataclass
class Machine:
    ports: dict  # by name, QEMU's NIC. The PCI slot N makes it enp0sN
    iommu: bool = True
    options: list = field(default_factory=lambda: ["-smp", "2"])
    accelerator: str = "tcg"


def virtio(slot, queues=1, iommu=True):
    return (f"virtio-net-pci,addr={slot},bus=pcie.0,disable-legacy=on"
            + ",iommu_platform=on" * iommu + f",mq=on,vectors={2 * queues + 2}" * (queues > 1))


def queues_of(nic):
    return (int(nic.partition("vectors=")[2]) - 2) // 2 if "vectors=" in nic else 1


def make_switch(machine):
    run("ip", "link", "add", "switch", "up", "type", "bridge")
    run("ip", "address", "add", BRIDGE_ADDRESS, "dev", "switch")
    for name, nic in machine.ports.items():
        run("ip", "tuntap", "add", name, "mode", "tap", *["multi_queue"] * (queues_of(nic) > 1))
        run("ip", "link", "set", name, "master", "switch", "up")


def qemu_command(machine, bare_root, image, folder):
    command = [
        "unshare", "--mount", "sh", "-ec", IN_QEMU_ROOT, os.environ["TICKRELAY_QEMU"],
        "qemu-system-x86_64", "-nodefaults", "-display", "none", "-accel", machine.accelerator,
        "-machine", "q35", "-cpu", "Nehalem", "-m", "2G",
        *["-device", "intel-iommu,intremap=on,caching-mode=on"] * machine.iommu, *machine.options,
        "-kernel", max(bare_root.glob("boot/vmlinuz-*")),
        "-initrd", bare_root / "boot/initrd.small",
        # On a busy host, the kernel's check of its timer fails and it panics.
        "-append", "no_timer_check "
                   "root=/dev/vda rw console=ttyS0 quiet intel_iommu=on iommu=pt mitigations=off "
                   "systemd.journald.forward_to_console systemd.mask=serial-getty@ttyS0.service",
        "-drive", f"file={image},format=raw,if=none,id=disk,cache=unsafe",
        "-device", "virtio-blk-pci,drive=disk,addr=5,bus=pcie.0", "-serial", "stdio",
        "-serial", f"unix:{folder}/agent,server=on",
        "-qmp", f"unix:{folder}/qmp,server=on,wait=off",
    ]
    for name, nic in machine.ports.items():
        queues = f",queues={queues_of(nic)}" * (queues_of(nic) > 1)
        command += ["-netdev", f"tap,id={name},ifname={name},script=no,downscript=no,vhost=off,"
                    f"vnet_hdr=off{queues}", "-device", f"{nic},netdev={name},romfile="]
    return command


def connect(path):
    line = socket.socket(socket.AF_UNIX)
    wait_until(lambda: line.connect_ex(str(path)) == 0, "QEMU to listen", GUEST_TIMEOUT_S)
    line.settimeout(GUEST_TIMEOUT_S)
    return line.makefile("rw")


class Guest:
    def __init__(self, bare_root, image, folder):
        self.bare_root, self.image, self.folder = bare_root, image, folder
        self.qemu = None
        self.past_consoles = ""

    def boot(self, machine):
        """With the disk as the last machine left it."""
        if self.qemu:
            self._send("systemctl poweroff")
            self.qemu.process.wait(GUEST_TIMEOUT_S)
            self.past_consoles = self.console()
        network.enter_new_namespace()
        make_switch(machine)
        (self.folder / "console.log").unlink(missing_ok=True)
        self.qemu = Daemon(qemu_command(machine, self.bare_root, self.image, self.folder),
                           self.folder / "console.log")
        self.qemu.start()
        self._agent = connect(self.folder / "agent")
        self._wait_for_agent()

    def console(self):
        return self.past_consoles + (self.qemu.log() if self.qemu else "")

    def _wait_for_agent(self):
        while not (line := self._agent.readline()).endswith("ready\n"):
            assert line, "QEMU has ended"

    def _send(self, script):
        print(f"# {script}")
        print(base64.b64encode(script.encode()).decode(), file=self._agent, flush=True)

    def attempt(self, script):
        """(exit status, output), as root."""
        self._send(script)
        status, encoded = self._agent.readline().split(" ")
        output = base64.b64decode(encoded).decode(errors="replace")
        print(output, end="")
        return int(status), output.strip()

    def run(self, script):
        status, output = self.attempt(script)
        assert status == 0, f"`{script}` failed:\n{output}"
        return output

    def json(self, command):
        return json.loads(self.attempt(f"{command} --json 2>/dev/null")[1])

    def wait(self, condition, what):
        """Asks slowly, since each question costs an emulated guest a good deal."""
        return wait_until(lambda: condition() or time.sleep(1), what, GUEST_TIMEOUT_S / 4)

    def reboot(self):
        self._send("systemctl reboot")
        self._wait_for_agent()

    def set_link(self, port, up):
        with connect(self.folder / "qmp") as monitor:
            for request in ({"execute": "qmp_capabilities"},
                            {"execute": "set_link", "arguments": {"name": port, "up": up}}):
                print(json.dumps(request), file=monitor, flush=True)
                while "return" not in (reply := json.loads(monitor.readline())):
                    assert "error" not in reply, reply
