"""Redis in other shapes than the fleet's plain one: guarded, behind Sentinels, as a Cluster."""

import re

import redis

from .processes import ROOT, run, wait_until

PASSWORD = "s3cret"


def documented_user(name):
    """The rules that docs/operate/redis.md gives this user, word for word but for the password."""
    line = re.search(rf"^user {name} .*", (ROOT / "docs/operate/redis.md").read_text(), re.M)[0]
    return line.replace("PASSWORD", PASSWORD)


def wait_for_ping(daemon, client, what):
    def answers():
        daemon.assert_alive()
        try:
            return client.ping()
        except redis.ConnectionError:
            return False
    wait_until(answers, what)


class Server:
    """A running server on loopback, and a `client` with all rights."""

    def __init__(self, fleet, port, *lines, program="redis-server", flags=()):
        self.port = port
        folder = fleet.folder / f"redis-{port}"
        folder.mkdir()
        config = folder / "redis.conf"
        config.write_text(f"bind 127.0.0.1\nport {port}\ndir {folder}\n" + "\n".join(lines) + "\n")
        self.daemon = fleet.daemon(folder.name, program, config, *flags)
        self.daemon.start()
        self.client = redis.Redis("127.0.0.1", port, decode_responses=True)
        fleet.callback(self.client.connection_pool.disconnect)
        wait_for_ping(self.daemon, self.client, folder.name)

    def ask(self, *words):
        """The reply as it came, which redis-py would otherwise rework for some commands."""
        with redis.Redis("127.0.0.1", self.port, decode_responses=True) as client:
            client.response_callbacks.clear()
            try:
                return client.execute_command(*words)
            finally:
                client.connection_pool.disconnect()

    def errors_given(self, code):
        found = re.search(rf"errorstat_{code}:count=(\d+)", self.ask("info", "errorstats"))
        return int(found[1]) if found else 0


def guarded(fleet, port, *lines, **options):
    """Knows the documented users, `tickrelay` and `matchmaker`."""
    return Server(fleet, port, 'save ""', "repl-diskless-sync-delay 0",
                  documented_user("tickrelay"), documented_user("matchmaker"), *lines, **options)


def sentinels(fleet, master, replica, ports):
    """Sentinels that watch `master` as "main", once they are able to fail over."""
    wait_until(lambda: replica.client.info()["master_link_status"] == "up", "the replica")
    watching = [Server(fleet, port, documented_user("watcher"),
                       f"sentinel monitor main 127.0.0.1 {master.port} 1",
                       "sentinel down-after-milliseconds main 1000",
                       "sentinel failover-timeout main 2000", flags=["--sentinel"])
                for port in ports]
    for sentinel in watching:
        wait_until(lambda: any(known["master-link-status"] == "ok"
                               for known in sentinel.client.sentinel_slaves("main")), "a Sentinel")
    return watching


class Cluster:
    """Two masters. `owner` starts with every slot."""

    def __init__(self, fleet):
        self.owner, self.other = self.servers = [
            guarded(fleet, port, "cluster-enabled yes", "cluster-allow-replica-migration no")
            for port in (7001, 7002)]
        self.owner.ask("CLUSTER", "ADDSLOTS", *range(16384))
        self.other.ask("CLUSTER", "MEET", "127.0.0.1", self.owner.port)
        self.slot = self.owner.ask("CLUSTER", "KEYSLOT", fleet.key(""))
        self.ids = {server: server.ask("CLUSTER", "MYID") for server in self.servers}
        for server in self.servers:
            wait_until(lambda: "cluster_state:ok" in server.ask("CLUSTER", "INFO") and
                       all(known in server.ask("CLUSTER", "NODES") for known in self.ids.values()),
                       "the cluster")

    def add_replica(self, fleet):
        """Of `owner`. Returns once it has all the data, and `other` knows of it."""
        replica = guarded(fleet, 7003, "cluster-enabled yes")
        for server in self.servers:
            replica.ask("CLUSTER", "MEET", "127.0.0.1", server.port)
        wait_until(lambda: self.ids[self.owner] in replica.ask("CLUSTER", "NODES"), "the owner")
        replica.ask("CLUSTER", "REPLICATE", self.ids[self.owner])
        wait_until(lambda: replica.client.info()["master_link_status"] == "up" and
                   " slave " in self.other.ask("CLUSTER", "NODES"), "the replica")
        return replica

    def begin_move(self):
        self.other.ask("CLUSTER", "SETSLOT", self.slot, "IMPORTING", self.ids[self.owner])
        self.owner.ask("CLUSTER", "SETSLOT", self.slot, "MIGRATING", self.ids[self.other])

    def move_keys(self):
        while keys := self.owner.ask("CLUSTER", "GETKEYSINSLOT", self.slot, 10):
            self.owner.ask("MIGRATE", "127.0.0.1", self.other.port, "", 0, 5000, "KEYS", *keys)

    def end_move(self):
        self.owner, self.other = self.other, self.owner
        for server in self.owner, self.other:
            server.ask("CLUSTER", "SETSLOT", self.slot, "NODE", self.ids[self.owner])


def certificate(folder, name, alternative_name=None, authority=None):
    """Makes NAME.crt and NAME.key, and returns their paths. Without `authority`, it is one."""
    paths = folder / f"{name}.crt", folder / f"{name}.key"
    signing = ["-CA", authority[0], "-CAkey", authority[1], "-addext", "basicConstraints=CA:FALSE",
               "-addext", f"subjectAltName={alternative_name}"] if authority else []
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc",
        "-subj", f"/CN={name}", "-days", 2, "-out", paths[0], "-keyout", paths[1], *signing)
    return paths
