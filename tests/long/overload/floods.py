"""What is sent at the test's own relay, and the sending of it at a steady rate."""

import itertools
import os
import random
import socket
import struct
import time
from collections import namedtuple

from specification import wire

UDP_SEGMENT = 103
# The kernel cuts one send into this many datagrams of one size, so Python is fast enough.
BATCH = 50
BATCHES = 200
HEADERS_BYTES = 42

# The relay must count most of a flood under `counters`, or it was not what it was meant to be.
Flood = namedtuple("Flood", "name batches counters")


def _batches(make):
    return [[make(index) for _ in range(BATCH)] for index in range(BATCHES)]


def junk():
    """Random bytes of any size. Half begin as an UPLINK of a connection that exists."""
    def make(index):
        start = wire.pack("I", random.randrange(500) << 8 | wire.UPLINK) if index % 2 else b""
        return (start + os.urandom(1200))[:1 + index * 1199 // (BATCHES - 1)]
    return Flood("Junk, 1 to 1,200 bytes", _batches(make),
                 ["malformed", "bad_tag", "unknown_connection", "unknown_version"])


def forged_joins(ticket):
    def make(_):
        return wire.join(ticket, os.urandom(16), 1)[:-16] + os.urandom(16)
    return Flood("Forged JOINs for one room", _batches(make), ["bad_tag", "rate_limited"])


def signed_joins(ticket):
    """Each is answered with a CHALLENGE, which makes these the dearest."""
    return Flood("Signed JOINs for one room",
                 _batches(lambda _: wire.join(ticket, os.urandom(16), 1)),
                 ["tx_packets", "rate_limited"])


def repeats(frames):
    """The UPLINKs among captured Ethernet frames."""
    payloads = (frame[HEADERS_BYTES:] for frame in frames)
    uplinks = sorted((data for data in payloads if data[:1] == bytes([wire.UPLINK])), key=len)
    batches = [list(itertools.islice(itertools.cycle(alike), BATCH))
               for _, alike in itertools.groupby(uplinks, len)]
    return Flood("The bots' own UPLINKs, again", batches, ["replayed"])


def send(flood, address, rate, seconds):
    """Stops after `seconds`, however little it has sent by then. Returns how many that is."""
    messages = itertools.cycle([
        ([b"".join(batch)], [(socket.SOL_UDP, UDP_SEGMENT, struct.pack("H", len(batch[0])))])
        for batch in flood.batches])
    sent, began = 0, time.monotonic()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        sender.connect(address)
        while (elapsed := time.monotonic() - began) < seconds:
            if sent / rate > elapsed:
                time.sleep(sent / rate - elapsed)
            sender.sendmsg(*next(messages))
            sent += BATCH
    return sent
