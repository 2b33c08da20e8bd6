"""One disk for each file's tests, which run in their order and stop at the first failure."""

import os
import re
import tempfile
from pathlib import Path

import pytest

from disk import make_disk
from guest import Guest
from harness import ROOT, run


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
def bare_root():
    return Path(os.environ["TICKRELAY_GUEST"])


@pytest.fixture(scope="session")
def blank_disk(bare_root):
    package, = Path(os.environ["TICKRELAY_PACKAGES"]).resolve().glob("tickrelay_*.deb")
    with tempfile.TemporaryDirectory(dir=bare_root.parent) as folder:
        yield make_disk(bare_root, package, Path(folder))


@pytest.fixture(scope="module")
def guest(request, bare_root, blank_disk):
    """Booted as the file's MACHINE."""
    with tempfile.TemporaryDirectory(dir=bare_root.parent) as name:
        folder = Path(name)
        image = folder / "disk.img"
        run("cp", "--sparse=always", blank_disk, image)
        guest = Guest(bare_root, image, folder)
        try:
            guest.boot(request.module.MACHINE)
            guest.run("apt-get update")
            yield guest
        finally:
            (bare_root.parent / "console.log").write_text(guest.console())
            guest.qemu.kill()


@pytest.fixture(scope="module")
def guide(guest):
    return Guide(guest, "operate/operating.md")


@pytest.fixture
def gateway_guide(guest):
    return Guide(guest, "operate/gateway.md")


@pytest.fixture(autouse=True)
def console(guest):
    """Puts what the guest logged during a test into the test's report."""
    start = len(guest.console())
    yield
    print(guest.console()[start:])
