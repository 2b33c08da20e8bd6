"""One guest for all the tests, which run in their order and stop at the first failure."""

import os
import re
import tempfile
from pathlib import Path

import pytest

from disk import make_disk
from guest import Guest
from harness import ROOT, network


class Guide:
    """The commands of a page of the manual, by heading."""

    def __init__(self, guest, page):
        self.guest = guest
        self.text = (ROOT / "docs" / page).read_text()
        self.commands = {}
        for section in re.split(r"^## ", self.text, flags=re.M):
            for block in re.findall(r"^```sh\n(.*?)^```", section, re.M | re.S):
                self.commands.setdefault(section.splitlines()[0], []).extend(block.splitlines())
        self.unread = set(self.commands)

    def steps(self, heading):
        """Runs one command each time that it is advanced, and gives its output."""
        for command in self.commands[heading]:
            yield self.guest.run(command)
        self.unread.discard(heading)

    def follow(self, heading):
        return list(self.steps(heading))


@pytest.fixture(scope="session")
def guest():
    bare_root = Path(os.environ["TICKRELAY_GUEST"])
    package, = Path(os.environ["TICKRELAY_PACKAGES"]).resolve().glob("tickrelay_*.deb")
    with tempfile.TemporaryDirectory(dir=bare_root.parent) as name:
        folder = Path(name)
        image = make_disk(bare_root, package, folder)
        network.enter_new_namespace()
        machine = Guest(bare_root, image, folder)
        try:
            machine.boot()
            machine.run("apt-get update")
            yield machine
        finally:
            (bare_root.parent / "console.log").write_text(machine.qemu.log())
            machine.qemu.kill()


@pytest.fixture(scope="session")
def guide(guest):
    return Guide(guest, "operate/operating.md")


@pytest.fixture
def gateway_guide(guest):
    return Guide(guest, "operate/gateway.md")


@pytest.fixture(autouse=True)
def console(guest):
    """Puts what the guest logged during a test into the test's report."""
    start = len(guest.qemu.log())
    yield
    print(guest.qemu.log()[start:])
