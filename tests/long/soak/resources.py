"""What the daemons hold: memory as the run goes on, and pools and descriptors when at rest."""

import os
import re
import threading
from collections import namedtuple
from contextlib import suppress
from pathlib import Path
from statistics import median

from .waiting import eventually

SAMPLE_S = 2
GROWTH_KB_MAX = 256
# A shorter run is still warming up as it ends, and so is allowed more.
SHORT_RUN_S, SHORT_RUN_FACTOR = 15 * 60, 4
MAPPING = re.compile(
    r"^\S+ rw-p .*?^Size: +(\d+).*?^Anonymous: +(\d+).*?^Swap: +(\d+).*?^VmFlags:(.*?)$",
    re.M | re.S)

Memory = namedtuple("Memory", "mapped_kb pools_kb other_kb")


def name_of(daemon):
    return daemon.log_path.stem


def make_heap_resident(daemon):
    """malloc then fills each block, so a fixed buffer counts at once and not as it gets used."""
    daemon.command[:0] = ["env", "MALLOC_PERTURB_=165"]


def private_memory(daemon):
    """
    The engine's pools have a fixed size, but without hugepages they become resident a page at a
    time. They are mapped without a reserve ("nr"), and check_holdings() judges their use. So are
    malloc's heaps for threads, whose growth shows in what is mapped.
    """
    maps = Path(f"/proc/{daemon.process.pid}/smaps").read_text()
    mapped = pools = other = 0
    for size, resident, swapped, flags in MAPPING.findall(maps):
        mapped += int(size)
        if "nr" in flags.split() and name_of(daemon).endswith("dataplane"):
            pools += int(resident) + int(swapped)
        else:
            other += int(resident) + int(swapped)
    return Memory(mapped, pools, other)


def sixths_of(samples):
    return [round(median(samples[len(samples) * i // 6:len(samples) * (i + 1) // 6]))
            for i in range(6)]


class MemoryWatch:
    def __init__(self, daemons, nodes):
        self.nodes_by_control = {node.control: node for node in nodes}
        self.samples = {daemon: [] for daemon in daemons}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._sample, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def _sample(self):
        while not self._stopped.wait(SAMPLE_S):
            for daemon, samples in self.samples.items():
                mapped, pools, other = private_memory(daemon)
                kept = self._kept_kb(daemon)
                samples.append((mapped - kept, pools, other - kept))

    def _kept_kb(self, daemon):
        """Control keeps results and endings for an hour, so a shorter run would see them grow."""
        node = self.nodes_by_control.get(daemon)
        return node.status()["events"]["kept_bytes"] // 1024 if node else 0

    def __exit__(self, *_):
        self._stopped.set()
        self._thread.join()

    def check(self, journal, daemon):
        """Of six equal parts of the run, the first two are its warm-up."""
        section = "Private memory in KB: the median of each sixth of the run"
        mapped, pools, other = map(sixths_of, zip(*self.samples[daemon]))
        journal.state(section, f"{name_of(daemon)}, mapped", mapped)
        journal.state(section, f"{name_of(daemon)}, resident", other)
        if any(pools):
            journal.state(section, f"{name_of(daemon)}, resident in its pools", pools)
        is_short = len(self.samples[daemon]) * SAMPLE_S < SHORT_RUN_S
        growth = max(other[-1] - other[2], mapped[-1] - mapped[2])
        allowed = GROWTH_KB_MAX * (SHORT_RUN_FACTOR if is_short else 1)
        assert growth <= allowed, f"it grew by {growth} KB after warm-up; {allowed} are allowed"


def holdings(node):
    status = node.status()
    return {
        **{f"{pool} mbufs in use": use["in_use"] for pool, use in status["pools"].items()},
        **{gauge: value for gauge, value in status["totals"].items()
           if gauge in ("rooms", "players") or gauge.endswith("_free")},
        "events waiting": status["events"]["waiting"],
        "replay bytes queued": status["replays"]["queued_bytes"],
        **{f"descriptors of {kind}": len(os.listdir(f"/proc/{daemon.process.pid}/fd"))
           for kind, daemon in [("the dataplane", node.dataplane), ("control", node.control)]},
    }


def holdings_at_rest(node):
    """The least of a few looks, since control may not have closed the last look's connection."""
    looks = [holdings(node) for _ in range(3)]
    return {name: min(look[name] for look in looks) for name in looks[0]}


def check_holdings(journal, node, before):
    with suppress(AssertionError):
        eventually(lambda: holdings_at_rest(node) == before, "rest")
    after = holdings_at_rest(node)
    for name in before:
        journal.count("At rest, all nodes: before", name, before[name])
        journal.count("At rest, all nodes: after", name, after[name])
    changes = {name: (before[name], after[name]) for name in before if before[name] != after[name]}
    assert not changes, f"before and after the run: {changes}"


def check_mbufs(journal, node):
    """A dataplane counts them as it stops, and fails if one is missing."""
    node.dataplane.stop()
    counts = re.findall(r"all (\d+) mbufs accounted for", node.dataplane.log())
    assert counts, "the dataplane did not count its mbufs"
    journal.count("Mbufs", "stops of a dataplane", len(counts))
    journal.count("Mbufs", "accounted for at those", sum(map(int, counts)))
