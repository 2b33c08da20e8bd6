"""The running part of deploy/demo: demo_match.py BUILD_FOLDER SECONDS"""

import sys
import time
from typing import Sequence

from demo_relay import Demo, run

ROOMS, PLAYERS = 20, 10
COLUMNS = ("core", "udp_port", "rooms", "players", "rx_pps", "tx_pps", "tx_zero_copy", "busy")


def print_row(second: object, cells: Sequence[object]) -> None:
    print(f"{second:>6}", *(f"{cell:>{len(name) + 2}}" for cell, name in zip(cells, COLUMNS)),
          flush=True)


def show_rates(demo: Demo, second: int) -> None:
    for core in demo.status().get("cores", []):
        if core["busy"] is not None:
            core["busy"] = f"{core['busy']:.1%}"
        print_row(second, ["-" if core[column] is None else core[column] for column in COLUMNS])


def play(demo: Demo, seconds: int) -> int:
    demo.start_relay()
    print(f"Status: http://127.0.0.1:{demo.status_port}/status")
    print(f"{ROOMS} rooms of {PLAYERS} bots play for {seconds} s through DPDK on a tap.\n")
    bots = demo.spawn("bots", [demo.tickrelay, "bots", f"--rooms={ROOMS}", f"--players={PLAYERS}",
                               f"--seconds={seconds}", "--config", demo.settings])
    print_row("second", COLUMNS)
    started, shown = time.monotonic(), 0
    while bots.poll() is None:
        if time.monotonic() - started >= shown + 1:
            shown += 1
            show_rates(demo, shown)
        demo.pause(0.05)
    print("\n" + demo.log("bots"), end="")
    return bots.returncode


if __name__ == "__main__":
    sys.exit(run(play, *sys.argv[1:]))
