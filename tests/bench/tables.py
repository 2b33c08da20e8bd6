"""The tables of docs/reference/performance.md, head first.

A table that is named for a section is given only that section. Costs drift from run to run, so
the reference workload's cost stands in one table, and the others give ratios within their run.
"""

import math

from sections import REAL_TIME_SHARE, SEATS, core_share, mean

PATHS = {"floor": "Floor", "dpdk": "DPDK, in memory", "virtio": "DPDK, on the virtio driver",
         "sockets": "Sockets, on loopback", "enet": "ENet, on loopback"}
FEATURES = {"deployed": "Deployed", "unencrypted": "Deployed, but unencrypted", "bare": "Bare",
            "encrypt": "Bare, with encryption", "hashes": "Bare, with state hashes",
            "standby": "Bare, with a standby", "light_loss": "Bare, every link losing 1%",
            "loss": "Bare, every link losing 5%"}
STATE_SHAPES = {"small": "A room of 200", "many_small": "Ten rooms of 200",
                "large": "A room of 2,000", "dense": "2,000, twice as dense",
                "loss": "2,000, 5% loss each way", "encrypt": "2,000, encrypted"}
REFERENCE_ROOMS = 10_000
FRAMES_HEAD_BYTES = 56
# Ethernet, IPv4 and UDP headers; then the checksum, preamble and gap of each frame.
WIRE_BYTES = 42 + 24
SIZING_PLAYERS = (10_000, 100_000, 250_000, 1_000_000, 2_000_000, 8_000_000)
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
    yield "Processor", "CPUs", "Linux", "DPDK", "Vectors", "Highest load average"
    yield (about["processor"], about["cpus"], about["kernel"], about["dpdk"],
           result["sections"]["reference"]["dpdk"]["lanes"], max(result["load"].values()))


def reference(runs):
    yield "Path", "Rooms", "ns", "Times the floor", "Players a busy core"
    for name, title in PATHS.items():
        run = runs[name]
        yield (title, f"{run['rooms']:,}", ns(run), times(mean(run), mean(runs["floor"])),
               players_per_core(run, 15))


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

    yield ("Workload", "Times deployed", "Datagrams and bytes out",
           "In, from a generated player", "In, from a real client")
    for name, title in FEATURES.items():
        run = runs[name]
        yield (title, times(mean(run), mean(runs["deployed"])),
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
    yield "Tags, digests and encryption", "Relative cost of a player-tick"
    yield f"As chosen at run time ({run['lanes']})", "1.00"
    yield "One by one, in libsodium", times(mean(run, "versus_ns"), mean(run))


def copy(rows):
    yield "Players a room", "Body bytes", "Copied / shared"
    for row in rows:
        sent = row["shared"]["load_client"]
        body = sent["bytes_down"] / sent["datagrams_down"] - FRAMES_HEAD_BYTES
        yield (row["shared"]["seats"], f"{body:,.0f}",
               times(mean(row["copied"]), mean(row["shared"])))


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
            ("History", sizes["room_history_bytes"])):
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


def gateway(result):
    yield ("Connections", "Threads", "CPU per player-tick, µs", "Times the socket relay's",
           "Core busy", "Bytes a connection",
           "Direct round trip p50, µs", "p99", "Added p50, µs", "p99", "Lost",
           "Kept waiting")
    for run in result["runs"]:
        direct, relayed = run["direct"], run["gateway"]
        yield (f"{run['players']:,}, {run['carrier']}", str(run["threads"]),
               f"{run['cpu_ns'] / 1000:.1f}",
               f"{run['cpu_ns'] / result['sockets']['ns']['mean']:.1f}",
               f"{run['cpu_ns'] * run['players'] * run['tick_hz'] / 1e9:.0%}",
               f"{run['connection_bytes']:,}",
               *(f"{direct[rank]:,.0f}" for rank in ("p50_us", "p99_us")),
               *(f"{relayed[rank] - direct[rank]:,.0f}" for rank in ("p50_us", "p99_us")),
               f"{1 - relayed['answered'] / relayed['sent']:.1%}", f"{run['waited']:.0%}")


def node(result):
    def amount(number, unit):
        return "" if number is None else f"{number:,.{1 if number < 100 else 0}f} {unit}".strip()

    yield "Figure", "Measured", "Limit", "Verdict"
    for figure in result["figures"]:
        limit = figure["at_most"] or figure["at_least"]
        yield (figure["name"], amount(figure["value"], figure["unit"]) or figure["note"],
               f"{limit:,} {figure['unit']}".strip() if limit else "",
               "**missed**" if not figure["met"] else "met" if limit else "")


def sizing(result):
    sections = result["sections"]
    run = sections["reference"].get("virtio") or sections["reference"]["dpdk"]

    def of_a_room(name):
        return next(figure["value"] for figure in sections["node"]["figures"]
                    if figure["name"].startswith(name))

    yield ("Players", "Poll cores", "Control's cores", "Mpps out", "Gbit/s in", "Gbit/s out",
           "Dataplane, GiB", "Control, GiB", "Redis, GiB", "Replays, GiB an hour",
           "Servers; first to run out")
    for count in SIZING_PLAYERS:
        rate, rooms = count * run["tick_hz"], count / run["seats"]
        traffic = run["load_client"]
        bits_in, bits_out = (
            8 * rate * (traffic[f"bytes_{way}"] + traffic[f"datagrams_{way}"] * WIRE_BYTES)
            for way in ("up", "down"))
        polling = rate * mean(run) / 1e9 / REAL_TIME_SHARE
        control = rooms * of_a_room("Control's CPU") / 1e6 / REAL_TIME_SHARE
        dataplane_gib, control_gib, redis_gib = (
            rooms * of_a_room(f"{owner} memory") / 2**20
            for owner in ("The dataplane's", "Control's", "Redis's"))
        needs = {"cores": polling + control, "NIC": bits_out,
                 "memory": (dataplane_gib + control_gib) * 2**30}
        shares = {name: needs[name] / SERVER[name] for name in SERVER}
        first = max(shares, key=shares.get)
        yield (f"{count:,}", math.ceil(polling), math.ceil(control),
               f"{rate * traffic['datagrams_down'] / 1e6:,.2f}", f"{bits_in / 1e9:,.1f}",
               f"{bits_out / 1e9:,.1f}", f"{dataplane_gib:,.1f}", f"{control_gib:,.2f}",
               f"{redis_gib:,.2f}", f"{rooms * of_a_room('Replay bytes') * 3600 / 2**30:,.0f}",
               f"{math.ceil(shares[first])}; {first}")


def server(_):
    yield "A server's cores", "NIC, Gbit/s", "Memory, GiB", "Core load"
    yield (SERVER["cores"], f"{SERVER['NIC'] / 1e9:.0f}", SERVER["memory"] // 2**30,
           f"{REAL_TIME_SHARE:.0%}")


TABLES = {table.__name__: table for table in (
    machine, reference, forgeries, rooms, seats, rates, features, state, lanes, copy,
    cores, memory, veth, real_time, gateway, node, sizing, server)}
