"""A link with delay and loss, in the present network namespace. Not every kernel has netem."""

import fcntl
import os
import random
import select
import struct
import threading
import time
from collections import deque
from contextlib import contextmanager

from .processes import run

NEAR, FAR = "198.19.0.1", "198.19.0.2"
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000


class Link:
    """What is sent to FAR comes back to this host from there, and so do the answers."""

    def __init__(self, device, round_trip_ms):
        self.device, self.delay_s = device, round_trip_ms / 2000
        self.loss, self.is_open = 0, True
        self.random = random.Random(1)

    def run(self):
        waiting = deque()
        while self.is_open:
            timeout = max(0, waiting[0][0] - time.monotonic()) if waiting else 0.1
            if select.select([self.device], [], [], timeout)[0]:
                packet = os.read(self.device, 2048)
                if self.random.random() >= self.loss:
                    # Swapping the addresses leaves every checksum right.
                    turned = packet[:12] + packet[16:20] + packet[12:16] + packet[20:]
                    waiting.append((time.monotonic() + self.delay_s, turned))
            while waiting and waiting[0][0] <= time.monotonic():
                os.write(self.device, waiting.popleft()[1])


def open_tun(name):
    device = open("/dev/net/tun", "r+b", buffering=0)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN | IFF_NO_PI))
    return device


@contextmanager
def impaired_link(round_trip_ms):
    with open_tun("far") as device:
        run("ip", "address", "add", f"{NEAR}/30", "dev", "far")
        run("ip", "link", "set", "far", "up")
        link = Link(device.fileno(), round_trip_ms)
        thread = threading.Thread(target=link.run)
        thread.start()
        try:
            yield link
        finally:
            link.is_open = False
            thread.join()
