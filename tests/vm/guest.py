"""A QEMU guest with an IOMMU and three ports on one bridge, in the caller's network namespace."""

import base64
import json
import socket
import time

from harness import run, wait_until
from harness.processes import Daemon

PATIENCE_S = 600
BRIDGE_ADDRESS = "203.0.113.1/24"

# By name: the tap's options and the NIC. The PCI slots make them enp0s2, enp0s3 and enp0s4.
PORTS = {
    "management": ("", "virtio-net-pci,addr=2,disable-legacy=on,iommu_platform=on"),
    "e1000e": ("", "e1000e,addr=3"),
    "virtio": (",queues=2",
               "virtio-net-pci,addr=4,mq=on,vectors=6,disable-legacy=on,iommu_platform=on"),
}


def make_switch():
    run("ip", "link", "add", "switch", "up", "type", "bridge")
    run("ip", "address", "add", BRIDGE_ADDRESS, "dev", "switch")
    for name, (tap_options, _) in PORTS.items():
        run("ip", "tuntap", "add", name, "mode", "tap", *["multi_queue"] * bool(tap_options))
        run("ip", "link", "set", name, "master", "switch", "up")


def qemu_command(bare_root, image, folder):
    command = [
        "qemu-system-x86_64", "-nodefaults", "-display", "none", "-accel", "tcg", "-machine", "q35",
        "-cpu", "max", "-smp", "2", "-m", "2G",
        "-device", "intel-iommu,intremap=on,caching-mode=on",
        "-kernel", max(bare_root.glob("boot/vmlinuz-*")),
        "-initrd", bare_root / "boot/initrd.small",
        # On a busy host, the kernel's check of its timer fails and it panics.
        "-append", "no_timer_check "
                   "root=/dev/vda rw console=ttyS0 quiet intel_iommu=on iommu=pt mitigations=off "
                   "systemd.journald.forward_to_console systemd.mask=serial-getty@ttyS0.service",
        "-drive", f"file={image},format=raw,if=none,id=disk,cache=unsafe",
        "-device", "virtio-blk-pci,drive=disk,addr=5", "-serial", "stdio",
        "-serial", f"unix:{folder}/agent,server=on",
        "-qmp", f"unix:{folder}/qmp,server=on,wait=off",
    ]
    for name, (tap_options, device) in PORTS.items():
        command += ["-netdev", f"tap,id={name},ifname={name},script=no,downscript=no,vhost=off,"
                    f"vnet_hdr=off{tap_options}", "-device", f"{device},netdev={name},romfile="]
    return command


def connect(path):
    line = socket.socket(socket.AF_UNIX)
    wait_until(lambda: line.connect_ex(str(path)) == 0, "QEMU to listen", PATIENCE_S)
    line.settimeout(PATIENCE_S)
    return line.makefile("rw")


class Guest:
    def __init__(self, bare_root, image, folder):
        make_switch()
        self.folder = folder
        self.qemu = Daemon(qemu_command(bare_root, image, folder), folder / "console.log")

    def boot(self):
        self.qemu.start()
        self._agent = connect(self.folder / "agent")
        self._wait_for_agent()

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
        return wait_until(lambda: condition() or time.sleep(1), what, PATIENCE_S / 4)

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
