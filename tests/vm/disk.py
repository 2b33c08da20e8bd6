"""The guest's disk: the bare root, the built package, and a mirror of what apt will ask for."""

import shutil
from pathlib import Path

from harness import run

HERE = Path(__file__).parent
FILES = {
    "usr/local/sbin/agent": "agent",
    "etc/systemd/system/agent.service": "agent.service",
    "etc/systemd/network/management.network": "management.network",
}
SLOW_S = 1200


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # it may be a hard link into the cached root
    path.write_text(text)


def fill_mirror(bare_root, package, mirror):
    """With all that the package, Redis and curl depend on, and nothing that they only recommend."""
    archives = bare_root.with_name(f"{bare_root.name}-archives")
    (archives / "partial").mkdir(parents=True, exist_ok=True)
    apt = ["apt-get", "--yes", "-o", f"Dir={bare_root}", "-o", f"Dir::Cache::Archives={archives}",
           "-o", f"Dir::State::status={bare_root}/var/lib/dpkg/status"]
    run(*apt, "update", timeout=SLOW_S)
    run(*apt, "install", "--download-only", "--no-install-recommends", package, "redis-server",
        "curl", timeout=SLOW_S)
    mirror.mkdir(parents=True)
    for archive in archives.glob("*.deb"):
        shutil.copy(archive, mirror / archive.name.replace("%3a", "-"))
    write(mirror / "Packages", run("apt-ftparchive", "packages", ".", cwd=mirror).stdout)


def add_next_version(package, scratch, folder):
    """The same files and scripts under a higher version, to upgrade to."""
    run("dpkg-deb", "--raw-extract", package, scratch)
    version = run("dpkg-deb", "--field", package, "Version").stdout.strip()
    control = scratch / "DEBIAN/control"
    control.write_text(control.read_text().replace(f"Version: {version}", f"Version: {version}+1"))
    folder.mkdir()
    run("dpkg-deb", "-Zgzip", "--build", scratch, folder)


def make_disk(bare_root, package, folder):
    """`folder` must be on the same file system as `bare_root`."""
    root, image = folder / "root", folder / "disk.img"
    run("cp", "--archive", "--link", bare_root, root, timeout=SLOW_S)
    for target, source in FILES.items():
        shutil.copy(HERE / source, root / target)
    run("systemctl", "--root", root, "add-wants", "graphical.target", "agent.service")
    run("systemctl", "--root", root, "enable", "systemd-networkd.service")
    write(root / "etc/hostname", "relay-1\n")
    write(root / "etc/fstab", "/dev/vda / ext4 defaults 0 0\n")

    fill_mirror(bare_root, package, root / "srv/mirror")
    shutil.rmtree(root / "var/lib/apt/lists")
    write(root / "etc/apt/sources.list", "deb [trusted=yes] file:/srv/mirror ./\n")
    shutil.copy(package, root / "root")
    add_next_version(package, folder / "next", root / "srv/next")

    run("mke2fs", "-q", "-t", "ext4", "-d", root, image, "3G", timeout=SLOW_S)
    shutil.rmtree(root)
    return image
