"""The run from start to end, and its checks."""

import os
import time

from .faults import Faults
from .keys import check_keys
from .waiting import TIMEOUT_S, eventually, open_rooms
from .resources import (MemoryWatch, check_holdings, check_mbufs, holdings_at_rest,
                        make_heap_resident, name_of)
from .traffic import ABSENCE_S, Traffic
from .web import SharedBrowser


def soak(fleet, journal, seconds):
    for cores in min(2, len(os.sched_getaffinity(0))), 1, 1, 1:
        node = fleet.add_node(cores=cores, start=False)
        make_heap_resident(node.control)
        node.start()
    gateways = [fleet.add_gateway(node, tls=node.number == 2) for node in fleet.nodes]
    browser = SharedBrowser(fleet, gateways[1].certificate)
    before = {node: holdings_at_rest(node) for node in fleet.nodes}

    end = time.monotonic() + seconds
    traffic = Traffic(fleet, journal, browser, end)
    faults = Faults(fleet, journal, gateways, traffic.opening)
    with MemoryWatch(faults.survivors, fleet.nodes) as memory:
        faults.inflict_until(end)
    journal.note("letting the last rooms end")
    traffic.finish()

    with journal.watching("the end"):
        eventually(lambda: not open_rooms(fleet), "every room to close", ABSENCE_S + TIMEOUT_S)
    for daemon in faults.survivors:
        with journal.watching(f"memory of {name_of(daemon)}"):
            memory.check(journal, daemon)
    journal.count("Lockstep", "previews from the first node", fleet.nodes[0].total("previews"))
    for node in fleet.nodes:
        with journal.watching(f"pools and descriptors of {node.name}"):
            check_holdings(journal, node, before[node])
    with journal.watching("the gateways"):
        eventually(lambda: not any(gateway.status()["connections"] for gateway in gateways),
                   "their connections to close")
    with journal.watching("Redis"):
        check_keys(fleet, journal)
    with journal.watching("events"):
        traffic.check_events()
    for node in fleet.nodes:
        with journal.watching(f"mbufs of {node.name}"):
            check_mbufs(journal, node)
        node.control.stop()
