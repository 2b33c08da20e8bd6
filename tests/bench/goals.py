"""The ratios that the project aims at, judged on whichever sections were measured."""

from sections import GATEWAY_PLAYERS, core_share, mean

STATISTIC = "mean CPU time over all measured ticks, on both sides of each ratio"


def goal(name, value, at_most):
    return {"name": name, "value": round(value, 3), "at_most": round(at_most, 3),
            "met": value <= at_most}


def judge(sections):
    goals = []
    runs = sections.get("reference", {})
    if "floor" in runs:
        goals.append(goal("DPDK / floor", mean(runs["dpdk"]) / mean(runs["floor"]), 2))
    if "sockets" in runs:
        goals.append(goal("DPDK / sockets", mean(runs["dpdk"]) / mean(runs["sockets"]), 1 / 10))
    if "forged" in runs:
        ratio = mean(runs["forged"], "reject_ns") / mean(runs["forged"], "accept_ns")
        goals.append(goal("rejecting a bad tag / accepting a good one", ratio, 1))
    if "rooms" in sections:
        costs = {row["dpdk"]["rooms"]: mean(row["dpdk"]) for row in sections["rooms"]}
        goals.append(goal("100,000 rooms / 10,000 rooms", costs[100_000] / costs[10_000], 1.25))
    if "features" in sections:
        runs = sections["features"]
        goals.append(goal("encrypted / unencrypted",
                          mean(runs["deployed"]) / mean(runs["unencrypted"]), 1.2))
    if "memory" in sections:
        sizes = sections["memory"]
        seat = (sizes["room_bytes"] - sizes["room_history_bytes"]) / sizes["room_seats"]
        goals.append(goal("KB a seat, beside history", seat / 1024, 1))
    if "state" in sections:
        small, large = sections["state"]["small"], sections["state"]["large"]
        goals.append(goal("cores for a state room of 2,000", core_share(large), 0.5))
        goals.append(goal("a player in a state room of 2,000 / of 200", mean(large) / mean(small),
                          1.3))
        goals.append(goal("a state room, encrypted / unencrypted",
                          mean(sections["state"]["encrypt"]) / mean(large), 1.2))
    for run in sections.get("gateway", {}).get("runs", []):
        if (run["players"], run["threads"]) == (GATEWAY_PLAYERS, 1):
            goals.append(goal(f"the gateway on {run['carrier']} / sockets",
                              run["cpu_ns"] / mean(sections["gateway"]["sockets"]), 4))
    return goals
