"""Players that use messages and entities, in C and in TypeScript, behind the same calls."""

import json
import queue
import signal
import struct
import subprocess
import threading
import time
from contextlib import contextmanager
from ctypes import (addressof, byref, c_size_t, c_uint16, c_uint32, c_void_p, cast,
                    create_string_buffer)

from . import sdk
from .player import Player
from .processes import ROOT, TIMEOUT_S, wait_until

OWNER_HOST, NO_SEAT = 0xfffe, 0xffff
FORMATS = {"bool": "?", "u8": "B", "i8": "b", "u16": "H", "i16": "h", "u32": "I", "i32": "i",
           "f32": "f", "angle": "f", "quaternion": "f"}


class Peer:
    """`received` holds its events as the TypeScript client gives them."""

    def heard(self, event, **wanted):
        return [each for each in list(self.received) if each["type"] == event
                and all(each.get(field) == value for field, value in wanted.items())]

    def wait_for(self, event, **wanted):
        return wait_until(lambda: self.heard(event, **wanted), f"{event} {wanted}")[0]

    def messages(self, **wanted):
        return [message["data"] for message in self.heard("message", **wanted)]

    def ids_by_events(self):
        """What a game that followed enter and leave would show, beside what it spawned."""
        last = {event["id"]: event["type"] for event in list(self.received)
                if event["type"] in ("enter", "leave")}
        return {entity for entity, event in last.items() if event == "enter"}


class CPeer(Peer, Player):
    def __init__(self, fleet, ticket, properties=(), **options):
        self.received, self.properties = [], properties
        super().__init__(ticket, **options)
        fleet.callback(self.vanish)
        self.wait_for("joined")

    def _pump(self):
        self._sdk.tickrelay_socket_pump(self._socket)
        event = sdk.Event()
        while self._sdk.tickrelay_next_event(self._client, byref(event)):
            self.received.append({
                "type": sdk.EVENT_TYPES[event.type].replace("_lost", "Lost"),
                "seat": None if event.seat == NO_SEAT else event.seat, "kind": event.kind,
                "channel": sdk.CHANNELS[event.channel], "held": event.held or None,
                "data": event.data.copy(), "id": event.entity, "removed": event.removed,
                "fault": sdk.FAULTS[event.fault], "at": time.monotonic()})

    def _succeeds(self, verb, *arguments):
        status = sdk.STATUSES[self._call(verb, *arguments)]
        assert status in ("ok", "full"), status
        return status == "ok"

    def _sends(self, verb, *arguments):
        with self.lock:
            succeeded = self._succeeds(verb, *arguments)
            self._pump()
        return succeeded

    def send_input(self, data):
        return self._sends("send_input", data, c_size_t(len(data)))

    def direct_seats(self):
        return [seat for seat in range(16) if self._call("direct_rtt_us", seat)]

    def post(self, kind, data, channel="ordered", to="everyone"):
        listed = to if isinstance(to, list) else []
        seats = (c_uint16 * len(listed))(*listed)
        return self._sends("send_message", byref(sdk.Message(
            channel=sdk.CHANNELS.index(channel), to=sdk.AUDIENCES.index("seats" if listed else to),
            seats=addressof(seats), seat_count=len(seats), kind=kind,
            data=sdk.Bytes(cast(data, c_void_p), len(data)))))

    def spawn(self, entity, values, owner):
        with self.lock:
            assert self._succeeds("spawn", entity, OWNER_HOST if owner == "host" else owner, 0)
            self.set(entity, values)

    def set(self, entity, values):
        for index, shape in enumerate(self.properties):
            if shape["name"] in values:
                assert self._succeeds("set", entity, index, _packed(shape, values[shape["name"]]))

    def give(self, entity, owner):
        return self._succeeds("give", entity, owner)

    def remove(self, entity):
        return self._succeeds("remove", entity)

    def view(self):
        ids = (c_uint32 * 1024)()
        with self.lock:
            count = self._call("list_entities", ids, c_size_t(len(ids)))
            return {entity: self._describe(entity) for entity in ids[:count]}

    def _describe(self, entity):
        about, value = sdk.Entity(), create_string_buffer(1000)
        self._call("get_entity", entity, byref(about))
        described = {"owner": "host" if about.owner == OWNER_HOST else about.owner}
        for index, shape in enumerate(self.properties):
            size = self._call("get", entity, index, value, c_size_t(len(value)))
            described[shape["name"]] = _unpacked(shape, value.raw[:size])
        return described

    def epoch(self):
        return self.info().epoch

    def suspended(self):
        return self.lock


def _layout(shape):
    return struct.Struct(f"<{shape.get('length', 1)}{FORMATS[shape['type']]}")


def _packed(shape, value):
    if shape["type"] in ("bytes", "string"):
        return value.encode() if isinstance(value, str) else value
    return _layout(shape).pack(*value if isinstance(value, list) else [value])


def _unpacked(shape, value):
    if shape["type"] in ("bytes", "string"):
        return value.decode() if shape["type"] == "string" else value
    elements = list(_layout(shape).unpack(value))
    return elements if len(elements) > 1 else elements[0]


class WebPeer(Peer):
    """client/web/test/peer.ts, under Node.js. A call that throws gives the error's code."""

    def __init__(self, fleet, ticket, **options):
        self.received, self._answers = [], queue.Queue()
        self._process = subprocess.Popen(
            ["node", ROOT / "client/web/build/peer.js", ticket, json.dumps(options)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        fleet.callback(self._end)
        self.epoch()

    def _listen(self):
        for line in self._process.stdout:
            said = json.loads(line, object_hook=lambda fields: (
                bytes.fromhex(fields["hex"]) if "hex" in fields else fields))
            if "answer" in said:
                self._answers.put(said["answer"])
            else:
                self.received.append({**said, "at": time.monotonic()})

    def _end(self):
        with self._process:
            try:
                self._process.stdin.close()
                assert self._process.wait(TIMEOUT_S) == 0
            finally:
                self._process.kill()
                self._listener.join()

    def call(self, *words):
        print(json.dumps(words, default=lambda data: {"hex": data.hex()}),
              file=self._process.stdin, flush=True)
        return self._answers.get(timeout=TIMEOUT_S)

    def _succeeds(self, *words):
        answer = self.call(*words)
        assert not isinstance(answer, str), answer
        return answer

    def post(self, kind, data, **options):
        return self._succeeds("send", kind, data, options)

    def send_input(self, data):
        return self._succeeds("sendInput", data)

    def direct_seats(self):
        return self.call("directSeats")

    def spawn(self, entity, values, owner):
        self._succeeds("spawn", entity, values, {"owner": owner})

    def set(self, entity, values):
        self._succeeds("set", entity, values)

    def give(self, entity, owner):
        return self._succeeds("give", entity, owner)

    def remove(self, entity):
        return self._succeeds("remove", entity)

    def view(self):
        return {entity: {"owner": owner, **values} for entity, owner, values in self.call("view")}

    def epoch(self):
        return self.call("epoch")

    @contextmanager
    def suspended(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)
