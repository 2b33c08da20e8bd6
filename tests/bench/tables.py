"""The tables of docs/reference/performance.md, head first.

A table that is named for a section is given only that section. Costs drift from run to run, so
the reference workload's cost stands in one table, and the others give ratios within their run.
"""

import math

from sections import REAL_TIME_SHARE, SEATS, core_share, mean

PATHS = {"floor": "Floor", "dpdk": "DPDK, in memory", "sockets": "Sockets, on loopback",
         "enet": "ENet, on loopback"}
FEATURES = {"reference": "Reference", "loss": "5% loss each way", "encrypt": "Encryption",
            "hashes": "A state hash each tick", "never_share": "`copy_below = 1200`"}
STATE_SHAPES = {"small": "A room of 200", "many_small": "Ten rooms of 200",
                "large": "A room of 2,000", "dense": "2,000, twice as dense",
                "loss": "2,000, 5% loss each way", "encrypt": "2,000, encrypted"}
REFERENCE_ROOMS = 10_000
FRAMES_HEAD_BYTES = 56
# Ethernet, IPv4 and UDP headers; then the checksum, preamble and gap of each frame.
WIRE_BYTES = 42 + 24
SIZING_PLAYERS = (10_000, 100_000, 250_000, 1_000_000, 2_000_000, 8_000_000)
SIZING_HISTORY_KB = (4096, 256)
SERVER = {"cores": 32, "NIC": 100e9, "memory": 256 * 2**30}


def ns(run):
    return f"{mean(run):,.0f}"


def times(cost, base):
    return f"{cost / base:.2f}"


def players(run):
    return run["rooms"] * run["seats"]


def players_per_core(run, tick_hz):
    return f"{round(1e9 / mean(run) / tick_hz, -2):,.0f}"


def machine(result):
    about = result["machine"]
    yield "Processor", "CPUs", "Linux", "DPDK", "Hashes", "Highest load average"
    yield (about["processor"], about["cpus"], about["kernel"], about["dpdk"],
           result["sections"]["reference"]["dpdk"]["lanes"], max(result["load"].values()))


def reference(runs):
    yield "Path", "Rooms", "ns", "Times the floor", "Players a busy core"
    for name, title in PATHS.items():
        run = runs[name]
        yield (title, f"{run['rooms']:,}", ns(run), times(mean(run), mean(runs["floor"])),
               players_per_core(run, 15))


def encrypted(result):
    run = result["sections"]["features"]["encrypt"]
    yield "Path", "Rooms", "ns", "Players a busy core"
    yield f"{PATHS['dpdk']}, encrypted", f"{run['rooms']:,}", ns(run), players_per_core(run, 15)


def forgeries(result):
    run = result["sections"]["reference"]["forged"]
    yield "Datagram", "Relative cost to receive"
    yield "Good, with a new input", "1.00"
    yield "The same with a bad tag", times(mean(run, "reject_ns"), mean(run, "accept_ns"))


def rooms_baseline(rows):
    return next(mean(row["dpdk"]) for row in rows if row["dpdk"]["rooms"] == REFERENCE_ROOMS)


def rooms(rows):
    yield "Rooms", f"Times {REFERENCE_ROOMS:,} rooms", "Times the floor"
    for row in rows:
        yield (f"{row['dpdk']['rooms']:,}", times(mean(row["dpdk"]), rooms_baseline(rows)),
               times(mean(row["dpdk"]), mean(row["floor"])))


def seats(runs):
    baseline = next(mean(run) for run in runs if run["seats"] == SEATS)
    yield "Players a room", f"Times a room of {SEATS}", "Datagrams out", "Bytes out"
    for run in runs:
        sent = run["load_client"]
        yield (run["seats"], times(mean(run), baseline), f"{sent['datagrams_down']:.2f}",
               f"{sent['bytes_down']:,.0f}")


def rates(runs):
    yield "Ticks a second", f"Times {runs[0]['tick_hz']} Hz"
    for run in runs:
        yield run["tick_hz"], times(mean(run), mean(runs[0]))


def features(runs):
    def traffic(sent):
        return f"{sent['datagrams_up']:.2f}, {sent['bytes_up']:.0f}"

    yield ("Workload", "Times the reference", "Datagrams and bytes out",
           "In, from a generated player", "In, from a real client")
    for name, title in FEATURES.items():
        run = runs[name]
        yield (title, times(mean(run), mean(runs["reference"])),
               "{datagrams_down:.2f}, {bytes_down:.0f}".format(**run["load_client"]),
               traffic(run["load_client"]), traffic(run["real_client"]))


def state(runs):
    yield ("Workload", "Times a room of 200", "Share of a core", "Updates out",
           "Datagrams and bytes out")
    for name, title in STATE_SHAPES.items():
        run = runs[name]
        yield (title, times(mean(run), mean(runs["small"])), f"{core_share(run):.1%}",
               run["updates"],
               "{datagrams_down:.2f}, {bytes_down:,.0f}".format(**run["load_client"]))


def lanes(run):
    yield "Hashes", "Relative cost of a player-tick"
    yield f"As chosen at run time ({run['lanes']})", "1.00"
    yield "Portable (libsodium)", times(mean(run, "versus_ns"), mean(run))


def copy(runs):
    yield "Players a room", "Body bytes", "Copied / shared"
    for run in runs:
        sent = run["load_client"]
        body = sent["bytes_down"] / sent["datagrams_down"] - FRAMES_HEAD_BYTES
        yield (run["seats"], f"{body:,.0f}", times(mean(run, "versus_ns"), mean(run)))


def cores(runs):
    yield "Cores", "Throughput, times one core's"
    for name, count, title in (("one", 1, "One"), ("two", 2, "Two, steered directly"),
                               ("hand_off", 2, "Two, every packet handed off")):
        yield title, times(count * mean(runs["one"]), mean(runs[name]))


def memory(sizes):
    yield "Part", "Bytes a room", f"Bytes a seat, of {sizes['room_seats']}"
    for title, size in (
            ("Tables", sizes["room_tables_bytes"]), ("Records", sizes["room_records_bytes"]),
            ("All but history", sizes["room_bytes"] - sizes["room_history_bytes"]),
            (f"History, at `history_kb` {sizes['room_log_bytes'] // 1024}",
             sizes["room_history_bytes"])):
        yield title, f"{size:,}", f"{size / sizes['room_seats']:,.0f}"


def veth(runs):
    yield "Device", "Times af_xdp"
    for name, title in (("af_xdp", "`af_xdp`"), ("sockets", "`socket`")):
        yield title, times(mean(runs[name]), mean(runs["af_xdp"]))


def outcome(run):
    if run["held"]:
        return "held"
    if max(run["relay_busy"], run["generator_busy"]) < 0.9:
        return "a thread stalled"
    return "generator saturated" if run["generator_busy"] > run["relay_busy"] else "relay saturated"


def real_time(runs):
    yield ("Load", "Players", "Outcome", "Relay busy", "Generator busy", "Lateness p50, µs", "p99",
           "p99.9")
    for name, title in (("too_many", "The least that failed"), ("most", "The most held"),
                        ("eased", f"{REAL_TIME_SHARE:.0%} of that")):
        if run := runs[name]:
            yield (title, f"{players(run):,}", outcome(run), f"{run['relay_busy']:.0%}",
                   f"{run['generator_busy']:.0%}",
                   *(f"{late:,}" for late in run["lateness_us"].values()))


def gateway(runs):
    yield ("Connections", "CPU per player-tick, µs", "Core busy", "Bytes a connection",
           "Direct round trip p50, µs", "p99", "Added p50, µs", "p99", "Lost",
           "Kept waiting")
    for run in runs:
        direct, relayed = run["direct"], run["gateway"]
        yield (f"{run['players']:,}, {'TLS' if run['tls'] else 'plain'}",
               f"{run['cpu_ns'] / 1000:.1f}",
               f"{run['cpu_ns'] * run['players'] * run['tick_hz'] / 1e9:.0%}",
               f"{run['connection_bytes']:,}",
               *(f"{direct[rank]:,.0f}" for rank in ("p50_us", "p99_us")),
               *(f"{relayed[rank] - direct[rank]:,.0f}" for rank in ("p50_us", "p99_us")),
               f"{1 - relayed['answered'] / relayed['sent']:.1%}", f"{run['waited']:.0%}")


def sizing(result):
    run, sizes = result["sections"]["reference"]["dpdk"], result["sections"]["memory"]
    yield ("Players", "Cores", "Mpps each way", "Gbit/s in", "Gbit/s out",
           *(title for history_kb in SIZING_HISTORY_KB
             for title in (f"GiB at `history_kb` {history_kb}", "Servers; first to run out")))
    for count in SIZING_PLAYERS:
        rate = count * run["tick_hz"]
        bits_in, bits_out = (8 * rate * (run["load_client"][way] + WIRE_BYTES)
                             for way in ("bytes_up", "bytes_down"))
        needs = {"cores": rate * mean(run) / 1e9 / REAL_TIME_SHARE, "NIC": bits_out}
        row = [f"{count:,}", math.ceil(needs["cores"]), f"{rate / 1e6:,.2f}",
               f"{bits_in / 1e9:,.1f}", f"{bits_out / 1e9:,.1f}"]
        for history_kb in SIZING_HISTORY_KB:
            room = sizes["room_bytes"] - sizes["room_log_bytes"] + 1024 * history_kb
            needs["memory"] = sizes["base_bytes"] + room * count / run["seats"]
            shares = {name: needs[name] / SERVER[name] for name in SERVER}
            first = max(shares, key=shares.get)
            row += [f"{needs['memory'] / 2**30:,.1f}", f"{math.ceil(shares[first])}; {first}"]
        yield row


def server(_):
    yield "A server's poll cores", "NIC, Gbit/s", "Memory, GiB", "Core load"
    yield (SERVER["cores"], f"{SERVER['NIC'] / 1e9:.0f}", SERVER["memory"] // 2**30,
           f"{REAL_TIME_SHARE:.0%}")


TABLES = {table.__name__: table for table in (
    machine, reference, encrypted, forgeries, rooms, seats, rates, features, state, lanes, copy,
    cores, memory, veth, real_time, gateway, sizing, server)}
