"""A Redis, the nodes on it, and what a matchmaker and its players do with them."""

import json
import secrets
from contextlib import ExitStack

import redis

from .gateway import Gateway
from .node import Node
from .player import Player
from .processes import TIMEOUT_S, Daemon, program, run, wait_until
from .redis_servers import wait_for_ping


class Fleet(ExitStack):
    """Leaving it stops everything, and prints the logs, which pytest shows if the test failed."""

    name = "tickrelay"
    redis_url = "redis://127.0.0.1:6379"

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.nodes = []
        self.key_file = folder / "fleet.key"
        self.key_file.touch(mode=0o600)
        self.key_file.write_text(secrets.token_hex(32) + "\n")
        self.config = folder / "cli.conf"
        self.config.write_text(f"[redis]\nurl = {self.redis_url}\n")
        self.redis = redis.Redis("127.0.0.1", decode_responses=True)
        self.callback(self.redis.connection_pool.disconnect)
        self.redis_server = self.daemon("redis", "redis-server", "--bind", "127.0.0.1", "--save",
                                        "", "--dir", folder, "--loglevel", "warning")
        self.start_redis()

    def daemon(self, name, *command):
        """Not started yet. If it runs at the test's end, it must stop cleanly on SIGTERM."""
        daemon = Daemon(command, self.folder / f"{name}.log")
        self.callback(lambda: print(f"--- {name}\n{daemon.log()[-8000:]}"))
        self.callback(daemon.stop)
        return daemon

    def start_redis(self):
        """Also after redis_server.kill(). It starts empty."""
        self.redis_server.start()
        wait_for_ping(self.redis_server, self.redis, "Redis")

    def add_node(self, device="tap", cores=1, settings=None, start=True):
        """`device` is tap, af_packet, af_xdp or socket."""
        node = Node(self, len(self.nodes) + 1, device, cores, settings or {})
        self.nodes.append(node)
        if start:
            node.start()
        return node

    def add_gateway(self, node, tls=False, start=True, **settings):
        """A gateway beside `node`, which tickets name from now on. `settings` are [gateway]'s."""
        gateway = Gateway(node, tls, settings)
        if start:
            gateway.start()
        return gateway

    def key(self, suffix):
        return f"{{{self.name}}}:{suffix}"

    def send(self, text):
        """Adds a request as it is, and returns the id for reply()."""
        return self.redis.xadd(self.key("requests"), {"json": text})

    def reply(self, request_id, timeout=TIMEOUT_S):
        popped = self.redis.blpop(self.key(f"reply:{request_id}"), timeout)
        assert popped, f"no reply to {request_id} in {timeout} s"
        return json.loads(popped[1])

    def request(self, op, **fields):
        return self.reply(self.send(json.dumps({"op": op, **fields})))

    def ask(self, op, **fields):
        """A request that must succeed."""
        reply = self.request(op, **fields)
        assert reply["ok"], reply
        return reply

    def create(self, room, players, **fields):
        """Returns the tickets, by name."""
        return self.ask("create", room=room, players=players, **fields)["tickets"]

    def ticket(self, room, player, **fields):
        return self.ask("ticket", room=room, player=player, **fields)["ticket"]

    def events(self, **wanted):
        """All events so far that have these fields, as in events(event="closed", room="m")."""
        events = [json.loads(entry["json"]) for _, entry in self.redis.xrange(self.key("events"))]
        return [event for event in events
                if all(event.get(field) == value for field, value in wanted.items())]

    def wait_event(self, event, **wanted):
        return wait_until(lambda: self.events(event=event, **wanted), f"{event} {wanted}")[0]

    def _command(self, words, node=None):
        node = node or next(iter(self.nodes), self)
        return [program("tickrelay"), *words, "--config", node.config]

    def cli(self, *words, node=None, **options):
        """Runs `tickrelay` with a node's settings, by default the first's. Options are run()'s."""
        return run(*self._command(words, node), **options)

    def start_bots(self, **flags):
        """`tickrelay bots` in the background, as in start_bots(rooms=2, players=3, seconds=1)."""
        words = ["bots", "--json"]
        for flag, value in flags.items():
            words += ["--" + flag.replace("_", "-")] + ([] if value is True else [value])
        bots = Bots(self._command(words), self.folder / f"bots-{secrets.token_hex(4)}.log")
        self.callback(bots.abandon)
        bots.start()
        return bots

    def bots(self, **flags):
        """Plays to the end, and returns a verdict that passed."""
        return self.start_bots(**flags).verdict()

    def player(self, ticket, **options):
        player = Player(ticket, **options)
        self.callback(player.vanish)
        return player

    def match(self, room, names, **fields):
        """Creates a room, and returns its players once each has had a frame."""
        tickets = self.create(room, names, **fields)
        players = [self.player(tickets[name]) for name in names]
        for player in players:
            player.wait_frame(0)
        return players


class Bots(Daemon):
    def verdict(self, passes=True, timeout=90):
        status = self.wait(timeout)
        log = self.log()
        assert (status == 0) == passes and status >= 0 and "{" in log, self._exit_report(status)
        return json.JSONDecoder().raw_decode(log, log.index("{"))[0]
