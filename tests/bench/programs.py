"""Builds the benchmark's programs, runs them, and gives back what they print."""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TICKRELAY_BUILD", ROOT / "build-bench")).resolve()
PROGRAMS = BUILD / "tests/bench"
CPUS = sorted(os.sched_getaffinity(0))


def output_of(*command, **options):
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


def package_flags():
    """The compiler's flags of deploy/debian/rules, so that what is measured is what is shipped."""
    rules = {"DEB_CFLAGS_MAINT_STRIP": "-O2", "DEB_BUILD_MAINT_OPTIONS": "hardening=+all"}
    return {name: output_of("dpkg-buildflags", "--get", name, env=os.environ | rules).strip()
            for name in ("CFLAGS", "CPPFLAGS", "LDFLAGS")}


def build(*targets):
    output_of(ROOT / "deploy/install-deps", "test")
    if not (BUILD / "build.ninja").exists():
        output_of("meson", "setup", BUILD, ROOT, "-Dtests=true", env=os.environ | package_flags())
    usual = [f"tests/bench/bench-{name}" for name in ("floor", "dpdk", "virtio", "kernel", "enet")]
    output_of("ninja", "-C", BUILD, *(targets or usual))


def build_npm_package():
    output_of(ROOT / "deploy/install-node-modules")
    output_of("npm", "run", "build", "--workspace", "tickrelay", cwd=ROOT)


def flags_of(settings):
    flags = []
    for name, value in settings.items():
        flags += ["--" + name.replace("_", "-")] + ([] if value is True else [value])
    return flags


def dpdk(*flags, **settings):
    return json.loads(output_of(PROGRAMS / "bench-dpdk", *flags, *flags_of(settings)))


def virtio(**settings):
    return json.loads(output_of(PROGRAMS / "bench-virtio", *flags_of(settings)))


def kernel(*launcher, **settings):
    return json.loads(output_of(*launcher, PROGRAMS / "bench-kernel", *flags_of(settings)))


def enet():
    return json.loads(output_of("taskset", "--cpu-list", CPUS[-1], PROGRAMS / "bench-enet"))


def run_floor(program, rooms, seats):
    with tempfile.TemporaryDirectory() as folder:
        return output_of(program, f"--lcores=0@{CPUS[-1]}", "--no-huge", "-m", 2048, "--no-pci",
                         "--no-shconf", "--no-telemetry", "--", rooms, seats, 2,
                         env={**os.environ, "RUNTIME_DIRECTORY": folder})


def floor(rooms, seats):
    return json.loads(run_floor(PROGRAMS / "bench-floor", rooms, seats))


def other_floor(source, rooms, seats):
    """The best pass of a floor.c that prints a `tag-digest slice-shared` row."""
    with tempfile.TemporaryDirectory() as folder:
        flags = output_of("pkg-config", "--cflags", "--libs", "libdpdk", "libsodium").split()
        output_of("cc", "-O3", source, *flags, "-march=native", "-o", f"{folder}/floor")
        text = run_floor(f"{folder}/floor", rooms, seats)
    row = re.search(r"^tag-digest +slice-shared .* total +([\d.]+)", text, re.M)
    if not row:
        sys.exit(f"{source} printed no `tag-digest slice-shared` row")
    return float(row[1])


@contextmanager
def namespace():
    """The path of a new network namespace, which lasts until its holder's input is closed."""
    with subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; exec cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            sys.exit("cannot make a network namespace")
        yield f"/proc/{holder.pid}/ns/net"


def configure(netns, *commands):
    output_of("nsenter", f"--net={netns}", "ip", "-batch", "-", input="\n".join(commands) + "\n")


def over_veth(af_xdp, **settings):
    """bench-kernel at one end of a new veth, with its players at the other."""
    with namespace() as relay, namespace() as players:
        configure(relay, f"link add relay type veth peer name players netns {players}",
                  "link set relay addrgenmode none", "link set relay up")
        configure(players, "link set players addrgenmode none", "link set players up",
                  "link set lo up", "address add 198.18.0.1/24 dev players",
                  "route add local 198.19.0.0/16 dev lo")
        if af_xdp:
            settings["af_xdp"] = "relay"
        else:
            configure(relay, "address add 198.18.0.2/24 dev relay",
                      "route add 198.19.0.0/16 via 198.18.0.1")
        return kernel("nsenter", f"--net={relay}", players_netns=players, **settings)
