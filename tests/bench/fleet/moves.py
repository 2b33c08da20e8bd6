"""What it costs Redis when all of the owner's rooms move to their standby."""

import time
from dataclasses import replace
from statistics import fmean

from figures import Figure
from harness import usage

REDIS_US_MAX = 50
TENFOLD_RATIO_MAX = 11
# Writing a full node's replays in real time would leave two CPUs no time for a move.
CLOCK_SLOWDOWN = 10


def drain(fleet):
    fleet.wait(lambda: not fleet.ask("drain", node=fleet.owner.name, wait=True)["rooms"],
               "the drain")


def failover(fleet):
    """The owner's whole machine dies."""
    evidence = fleet.folder / "evidence"
    fleet.owner.order("save", evidence)
    fleet.owner.kill()
    fleet.standby.order("take_over", evidence)
    fleet.wait(lambda: not fleet.standby.order("progress")["undecided"], "the takeovers")


def measure(fleet, move):
    """The cost counts until Redis is quiet again. The standby is then the owner."""
    if not fleet.standby:
        fleet.add_standby()
    fleet.standby.play(slowly=True)
    for node in fleet.owner, fleet.standby:
        node.slow_clock(CLOCK_SLOWDOWN)
    before_ms, began = usage.cpu_ms(fleet.redis_server), time.monotonic()
    move(fleet)
    took_s = time.monotonic() - began
    fleet.wait_until_quiet(fleet.redis_server)
    cost_us = (usage.cpu_ms(fleet.redis_server) - before_ms) * 1000 / fleet.rooms

    fleet.promote_standby()
    fleet.wait(lambda: fleet.owner.order("census")["playing"] == fleet.rooms,
               f"every room to play after the {move.__name__}")
    fleet.check_directory()
    return Figure(f"Redis's CPU for a room, in a {move.__name__} of {fleet.rooms:,}", cost_us, "µs",
                  note=f"it took {took_s:.1f} s")


def judge(fleet, move):
    return replace(measure(fleet, move), at_most=REDIS_US_MAX)


def compare(move, full, tenths):
    """`full` is the move's figure in the full fleet, and `tenths` those in the small ones."""
    mean = replace(tenths[0], value=fmean(tenth.value for tenth in tenths),
                   note=f"the mean of {', '.join(f'{tenth.value:.1f}' for tenth in tenths)} µs")
    yield mean
    yield Figure(f"A {move.__name__} of ten times the rooms costs",
                 10 * full.value / mean.value, "times", TENFOLD_RATIO_MAX)
