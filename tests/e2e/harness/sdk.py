"""libtickrelay through ctypes, as client/c/include/tickrelay.h declares it."""

import functools
import re
from ctypes import (CDLL, Structure, c_bool, c_char_p, c_float, c_int, c_size_t, c_uint8,
                    c_uint16, c_uint32, c_uint64, c_void_p, sizeof, string_at)

from .header import whole_header
from .processes import program


def _enumerators(enum, prefix):
    body = re.search(rf"typedef enum tickrelay_{enum} {{(.*?)}}", whole_header(), re.S)[1]
    return [name.lower() for name in re.findall(rf"^\tTICKRELAY_{prefix}(\w+)", body, re.M)]


STATUSES = _enumerators("status", "")
ROLES = _enumerators("role", "")
STATES = _enumerators("state", "")
REASONS = _enumerators("reason", "REASON_")
ENTRY_TYPES = _enumerators("entry_type", "ENTRY_")
EVENT_TYPES = _enumerators("event_type", "EVENT_")
CHANNELS = _enumerators("channel", "")
AUDIENCES = _enumerators("audience", "TO_")
FAULTS = _enumerators("fault", "FAULT_")


class Bytes(Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t)]

    def copy(self):
        return string_at(self.data, self.size) if self.size else b""


class Frame(Structure):
    _fields_ = [("number", c_uint32), ("entries", Bytes)]


class Sized(Structure):
    _fields_ = [("size", c_size_t)]

    def __init__(self, **fields):
        super().__init__(size=sizeof(self), **fields)


class Entry(Sized):
    _fields_ = [("type", c_int), ("seat", c_uint16), ("sequence", c_uint16), ("role", c_int),
                ("reason", c_int), ("frame", c_uint32), ("tie", c_bool), ("seed", Bytes),
                ("name", Bytes), ("data", Bytes)]


class Options(Sized):
    _fields_ = [("resume", c_bool), ("from_frame", c_uint32), ("playout_ms", c_uint32),
                ("join_timeout_ms", c_uint32), ("from_fingerprint", c_uint64),
                ("manual_ready", c_bool), ("log", c_void_p), ("log_context", c_void_p),
                ("tick_events", c_bool), ("direct", c_bool)]


class Event(Sized):
    _fields_ = [("type", c_int), ("reason", c_int), ("frame", Frame), ("data", Bytes),
                ("fingerprint", c_uint64), ("seat", c_uint16), ("kind", c_uint8),
                ("removed", c_bool), ("channel", c_int), ("held", c_uint32), ("entity", c_uint32),
                ("properties", c_uint32), ("fault", c_int)]


class Message(Sized):
    _fields_ = [("channel", c_int), ("to", c_int), ("seats", c_void_p), ("seat_count", c_size_t),
                ("kind", c_uint8), ("at_once", c_bool), ("data", Bytes)]


class Entity(Sized):
    _fields_ = [("owner", c_uint16), ("flags", c_uint32)]


class Info(Sized):
    _fields_ = [("state", c_int), ("room", c_char_p), ("player", c_char_p), ("seat", c_uint16),
                ("role", c_int), ("tick_hz", c_uint32), ("next_frame", c_uint32),
                ("relay_frame", c_uint32), ("progress", c_float), ("rtt_us", c_uint32),
                ("jitter_us", c_uint32), ("loss_up", c_float), ("loss_down", c_float),
                ("next_seal_us", c_uint64), ("input_frame", c_uint32), ("input_delay", c_uint32),
                ("inputs_queued", c_uint32), ("reconnects", c_uint32),
                ("datagrams_sent", c_uint64), ("datagrams_received", c_uint64),
                ("bytes_sent", c_uint64), ("bytes_received", c_uint64), ("epoch", c_uint32),
                ("state_room", c_bool), ("host", c_uint16), ("tick", c_uint32),
                ("stalls", c_uint64), ("stalled_us", c_uint64)]


@functools.cache
def library():
    loaded = CDLL(program("libtickrelay.so"))
    loaded.tickrelay_next_event.restype = c_bool
    loaded.tickrelay_next_entry.restype = c_bool
    return loaded
