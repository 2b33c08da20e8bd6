"""Replay files made by hand, as docs/reference/replays.md lays them out."""

import ctypes
import hashlib
import struct

from .processes import ROOT

HEADER, RECORDS, END = 1, 2, 3
ENDS_FRAME = 0x8000
ZSTD_MAGIC = bytes.fromhex("28b52ffd")

_READ_IN_TYPESCRIPT = f"""
import {{ readFileSync }} from "node:fs";
import {{ Replay }} from "{ROOT}/client/web/dist/replay.js";
const replay = await Replay.open(readFileSync(process.argv[1]));
let frames = 0;
for (const _ of replay.frames()) frames++;
console.log(JSON.stringify({{ frames, damaged: replay.damaged }}));
"""

# With a file's path, it prints JSON that has `frames` and `damaged`.
TYPESCRIPT_READER = ["node", "--input-type=module", "--eval", _READ_IN_TYPESCRIPT]


def block(kind, body):
    framed = struct.pack("<BI", kind, len(body)) + body
    return framed + hashlib.blake2b(framed, digest_size=16).digest()


def beginning():
    return b"TRREPLAY\1\0\0\0" + block(HEADER, bytes(24) + struct.pack("<IB", 15, 1) + b"m")


def record(frame, entries, ends_frame=True):
    return struct.pack("<HI", 6 + len(entries) | ENDS_FRAME * ends_frame, frame) + entries


def compress(plain):
    zstd, packed = ctypes.CDLL("libzstd.so.1"), ctypes.create_string_buffer(len(plain) + 1024)
    size = zstd.ZSTD_compress(packed, ctypes.c_size_t(len(packed)), plain,
                              ctypes.c_size_t(len(plain)), 3)
    return packed.raw[:size]


def packed_block(packed, span=(0, 1, 0, 1)):
    return block(RECORDS, struct.pack("<4I", *span) + packed)


def replay_of(frames, entries, frames_a_block=50):
    """A whole match in which every frame has the same entries."""
    blocks = [beginning()]
    for first in range(0, frames, frames_a_block):
        end = min(first + frames_a_block, frames)
        plain = b"".join(record(frame, entries) for frame in range(first, end))
        blocks.append(packed_block(compress(plain), (first, end, first, end)))
    return b"".join(blocks) + block(END, struct.pack("<IB", frames, 0))
