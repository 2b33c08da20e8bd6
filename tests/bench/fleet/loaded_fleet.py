"""A fleet in which one node, the owner, has all the rooms, and another is their standby."""

import json
import sys
import time
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Fleet, network, usage, wait_until
from stand_in_node import StandInNode

PLAYERS = [f"player-{number}" for number in range(10)]
IN_FLIGHT = 512
LIST_LIMIT = 1000
# A process is quiet if it uses less than this share of a core, for so long.
QUIET_SHARE, QUIET_S = 0.05, 0.5


class LoadedFleet(Fleet):
    def __init__(self, folder, rooms, history_kb_per_room):
        super().__init__(folder)
        self.rooms, self.history_kb_per_room = rooms, history_kb_per_room
        self.room_names = [f"room-{number}" for number in range(rooms)]
        self.patience_s = 30 + rooms // 400

    def populate(self):
        """The owner's clock stands meanwhile, so all rooms are of one age."""
        self.owner = self._start_node()
        self.empty_dataplane_kb = self.dataplane_kb()
        self.ask_each_room("create", players=PLAYERS)
        self.add_standby()

    def _start_node(self):
        node = StandInNode(self, self.rooms, self.history_kb_per_room)
        node.start()
        return node

    def add_standby(self):
        """It comes after the rooms, so that none is placed on it."""
        self.standby = self._start_node()
        self.wait(lambda: self.owner.order("census")["with_standby"] == self.rooms,
                  "every room to have a standby")
        self.wait_until_quiet(self.redis_server)

    def promote_standby(self):
        self.owner.kill()
        self.owner, self.standby = self.standby, None

    def dataplane_kb(self):
        """Anonymous memory: all but the program and the fixed rings to control."""
        return usage.memory_kb(self.owner.dataplane, "RssAnon")

    def wait(self, condition, what):
        return wait_until(condition, what, self.patience_s)

    def wait_until_quiet(self, daemon):
        def quiet():
            before_ms = usage.cpu_ms(daemon)
            time.sleep(QUIET_S)
            return usage.cpu_ms(daemon) - before_ms < QUIET_SHARE * QUIET_S * 1000

        self.wait(quiet, f"{daemon.log_path.stem} to be quiet")

    def ask_each_room(self, op, **fields):
        """Every request must succeed."""
        stream, cursor = self.key(f"answers:{op}"), "0"
        sent = answered = 0
        while answered < self.rooms:
            pipeline = self.redis.pipeline(transaction=False)
            for room in self.room_names[sent:answered + IN_FLIGHT]:
                request = {"op": op, "room": room, "reply_to": stream, **fields}
                pipeline.xadd(self.key("requests"), {"json": json.dumps(request)})
                sent += 1
            pipeline.execute()
            streams = self.redis.xread({stream: cursor}, block=self.patience_s * 1000)
            assert streams, f"only {answered:,} of {self.rooms:,} `{op}` requests were answered"
            for cursor, entry in streams[0][1]:
                assert json.loads(entry["json"])["ok"], entry["json"]
                answered += 1
        self.redis.delete(stream)

    def check_directory(self):
        """`list` must give every room, on the owner."""
        nodes, after = {}, None
        while True:
            page = self.ask("list", limit=LIST_LIMIT, after=after)
            nodes.update((room["room"], room["node"]) for room in page["rooms"])
            if not (after := page["next"]):
                break
        absent = sum(nodes.get(name) != self.owner.name for name in self.room_names)
        assert not absent, f"{absent:,} rooms are not listed on {self.owner.name}"


@contextmanager
def loaded_fleet(rooms, history_kb_per_room):
    """In a network namespace and a folder of its own. A failure shows the ends of the logs."""
    network.enter_new_namespace()
    logs = StringIO()
    try:
        with TemporaryDirectory(prefix="tickrelay-") as folder:
            fleet = LoadedFleet(Path(folder), rooms, history_kb_per_room)
            try:
                fleet.populate()
                yield fleet
            finally:
                with redirect_stdout(logs):
                    fleet.close()
    except Exception:
        print(logs.getvalue(), file=sys.stderr)
        raise
