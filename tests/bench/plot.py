"""The plot of docs/reference/performance.md."""

import matplotlib
from matplotlib.figure import Figure

from sections import mean
from tables import PATHS, REFERENCE_ROOMS, rooms_baseline

BLUE, GREY = "#1f6fb2", "#8c959f"


def draw_paths(axes, reference):
    costs = [mean(reference[name]) for name in PATHS]
    bars = axes.barh(list(PATHS.values()), costs, height=0.6,
                     color=[BLUE if name == "dpdk" else GREY for name in PATHS])
    axes.bar_label(bars, [f"{cost:,.0f}" for cost in costs], padding=4)
    axes.invert_yaxis()
    axes.set(title="One datagram in, one out", xlabel="ns of CPU per player-tick",
             xlim=(0, 1.2 * max(costs)))
    axes.xaxis.set_major_formatter("{x:,.0f}")


def draw_growth(axes, rows):
    rooms = [row["dpdk"]["rooms"] for row in rows]
    for name, colour in (("dpdk", BLUE), ("floor", GREY)):
        axes.plot(rooms, [mean(row[name]) / rooms_baseline(rows) for row in rows], "o-",
                  color=colour, label=PATHS[name])
    axes.set(title="As one core's rooms grow", xlabel="rooms of 10", xscale="log",
             ylabel=f"times DPDK at {REFERENCE_ROOMS:,} rooms")
    axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    axes.set_xticks(rooms, [f"{count:,}" for count in rooms])
    axes.minorticks_off()
    axes.legend(frameon=False, loc="lower right")


def draw(sections, path):
    """The same JSON gives the same bytes."""
    matplotlib.rcParams.update({"svg.hashsalt": "tickrelay", "svg.fonttype": "none",
                                "axes.spines.top": False, "axes.spines.right": False})
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_paths(left, sections["reference"])
    draw_growth(right, sections["rooms"])
    figure.savefig(path, metadata={"Date": None, "Creator": None})
