"""The events that only a player's mishap or misdeed brings about."""

from ctypes import c_uint16

from harness.peers import CPeer
from specification.client import Client

PROPERTIES = [{"name": "hp", "type": "u8", "max": 100}]
AVATAR = 1 << 16


def provoke(fleet):
    fleet.add_node("socket")
    ann = Client(fleet.create("m", ["ann"], tick_hz=60, away_after_ms=1000)["ann"]).join()
    ann.run_until(lambda: len(ann.frames) > 2)
    ann.fingerprint = bytes(byte ^ 1 for byte in ann.fingerprint)
    ann.rejoin([ann.relay])

    tickets = fleet.create("zone", ["bob", "cy"], mode="state", schema={"properties": PROPERTIES})
    bob, _ = (CPeer(fleet, ticket, PROPERTIES) for ticket in tickets.values())
    bob.wait_for("synced")
    bob.spawn(AVATAR, {"hp": 101}, 0)
    bob._succeeds("report_player", c_uint16(1), b"rude")
    return {kind: fleet.wait_event(kind) for kind in ("fork", "away", "violation", "report")}
