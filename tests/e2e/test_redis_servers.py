"""Control and the command on Redis as people run it, with only the rights that the page lists."""

import re
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
import redis

from harness import ROOT, run, wait_until
from harness.load import Load
from harness.redis_servers import PASSWORD, Cluster, Server, certificate, guarded, sentinels

LOGIN = f"tickrelay:{PASSWORD}"


def add_node(fleet, start=True, **settings):
    roomy = {"max_rooms": 2048, "max_players": 16384, "history_mb": 16384}
    return fleet.add_node("socket", start=start, settings={"redis": settings, "dataplane": roomy})


def assert_no_password(node, *more):
    assert PASSWORD not in "".join([node.get("/status")[1], node.control.log(), *more])


def assert_refused(fleet, node, complaint, /, **settings):
    """Both programs say what is wrong."""
    node.control.stop()
    node.configure({"redis": settings})
    node.control.start()
    node.wait_status(lambda status: complaint in (status["redis"]["error"] or ""))
    refused = fleet.cli("room", "list", node=node, check=False)
    assert refused.returncode == 1 and complaint in refused.stderr
    assert_no_password(node, refused.stdout, refused.stderr)


def assert_serves(fleet, node, **settings):
    node.control.stop()
    node.configure({"redis": settings})
    node.control.start()
    node.wait_ready()
    fleet.cli("room", "create", "m", "ann", node=node)


@contextmanager
def unbroken_match(fleet):
    players = fleet.match("match", ["ann", "bob"], tick_hz=60)
    yield
    fleet.ask("close", room="match")
    closed = fleet.wait_event("closed", room="match")
    for player in players:
        player.wait_event("closed")
        assert list(player.frames) == list(range(closed["frames"]))
    assert closed["replay"]["complete"] and players[0].state == players[1].state


@pytest.mark.parametrize("program", ["redis-server", "valkey-server"])
def test_a_whole_match_and_a_drain_with_the_least_rights(fleet, program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH; tests/run installs it if micromamba is")
    server = guarded(fleet, 6380, program=program)
    fleet.redis = redis.Redis("127.0.0.1", 6380, 2, decode_responses=True)
    nodes = [add_node(fleet, url=f"redis://{LOGIN}@127.0.0.1:6380/2") for _ in range(2)]
    with unbroken_match(fleet):
        assert fleet.bots(rooms=4, players=2, seconds=1)["frames_received"]
        fleet.cli("room", "list")
        server.client.script_flush()
        fleet.cli("room", "ticket", "match", "cy")
        fleet.ask("kick", room="match", player="cy", request_id="once")
        owner, successor = sorted(nodes, key=lambda node: "match" not in node.get("/rooms")[1])
        fleet.cli("drain", node=owner)
        assert fleet.ask("get", room="match")["node"] == successor.name
        assert successor.name in fleet.cli("nodes").stdout
    assert server.client.acl_log() == []
    for node in nodes:
        assert "Redis at" not in node.control.log().split("serving fleet")[1]
        assert_no_password(node)


def test_the_rights_cover_every_command_in_the_scripts_and_no_other_fleet(fleet):
    server = guarded(fleet, 6380)
    rights = set(server.client.acl_getuser("tickrelay")["commands"])
    scripts = "".join(path.read_text() for path in ROOT.glob("control/**/*.lua"))
    for command, subcommand in re.findall(r"redis\.p?call\('(\w+)'(?:, '(\w+)')?", scripts):
        assert {f"+{command.lower()}", f"+{command}|{subcommand}".lower()} & rights, command
    node = add_node(fleet, url=f"redis://{LOGIN}@127.0.0.1:6380")
    assert_refused(fleet, node, "docs/operate/redis.md", fleet="other")


def test_a_bad_login_is_explained_without_the_password(fleet):
    guarded(fleet, 6380)
    # Its complaint about an unknown command quotes the arguments.
    Server(fleet, 6381, 'rename-command AUTH ""')
    node = add_node(fleet)
    assert_refused(fleet, node, "(WRONGPASS); check", url=f"redis://{LOGIN}x@127.0.0.1:6380")
    assert_refused(fleet, node, "(ERR); check the user", url=f"redis://{LOGIN}@127.0.0.1:6381")
    run("ip", "address", "add", "192.0.2.9/32", "dev", "lo")
    Server(fleet, 6382, "bind 127.0.0.1 192.0.2.9", "protected-mode yes")
    for login in "", f"{LOGIN}@":
        assert_refused(fleet, node, "its protected mode", url=f"redis://{login}192.0.2.9:6382")
    fleet.redis.config_set("requirepass", PASSWORD)
    assert_refused(fleet, node, "put the user and password", url="redis://127.0.0.1")


def test_tls_checks_the_authority_and_the_name(fleet):
    authority, stranger = [certificate(fleet.folder, name) for name in ["authority", "stranger"]]
    server = certificate(fleet.folder, "server", "DNS:localhost", authority)
    client = certificate(fleet.folder, "client", "DNS:relay", authority)
    guarded(fleet, 6380, "tls-port 6381", f"tls-ca-cert-file {authority[0]}",
            f"tls-cert-file {server[0]}", f"tls-key-file {server[1]}")
    node = add_node(fleet, url=f"rediss://{LOGIN}@localhost:6381", tls_ca_file=authority[0],
                    tls_cert_file=client[0], tls_key_file=client[1])
    assert fleet.bots(rooms=20, players=2, seconds=1)["frames_received"]

    assert_refused(fleet, node, "IP address mismatch", url=f"rediss://{LOGIN}@127.0.0.1:6381")
    assert_refused(fleet, node, "hostname mismatch", tls_name="other.example")
    assert_serves(fleet, node, tls_name="localhost")
    for trusted in stranger[0], None:
        assert_refused(fleet, node, "tls_ca_file holds its authority", tls_ca_file=trusted)
    assert_refused(fleet, node, "tls_", tls_ca_file=authority[0], tls_cert_file=None,
                   tls_key_file=None)

    for settings, complaint in [
            ({"tls_cert_file": client[0], "tls_key_file": server[1]}, "tls_key_file: cannot use"),
            ({"tls_ca_file": fleet.folder / "none"}, "(No such file or directory)")]:
        node.configure({"redis": settings})
        refused = run(*node.control.command, "--check", check=False)
        assert refused.returncode == 1 and complaint in refused.stderr


def test_a_silent_name_server_does_not_stop_control(fleet):
    node = add_node(fleet, start=False, url="redis://redis.test")
    resolver = fleet.folder / "resolv.conf"
    resolver.write_text("nameserver 127.0.0.1\noptions timeout:30\n")
    node.control.command[:0] = ["unshare", "--mount", "sh", "-c",
                                'mount --bind "$0" /etc/resolv.conf && exec "$@"', str(resolver)]
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as name_server:
        name_server.bind(("127.0.0.1", 53))
        name_server.settimeout(20)
        node.control.start()
        assert b"\5redis\4test" in name_server.recv(512)
        node.start_dataplane()
        node.wait_status(lambda status: status["state"] == "no_redis")
        node.control.stop()


def test_a_dead_host_and_a_replica_are_passed_over(fleet):
    Server(fleet, 6380, "replicaof 127.0.0.1 6379")
    node = add_node(fleet, url="redis://127.0.0.1:6378,127.0.0.1:6380,127.0.0.1:6379")
    assert "READONLY" in node.control.log()
    fleet.create("m", ["ann"])


@pytest.mark.parametrize("how", ["crash", "planned"])
def test_a_sentinel_failover_under_load(fleet, how):
    old, new = guarded(fleet, 6380), guarded(fleet, 6381, "replicaof 127.0.0.1 6380")
    sentinel, = sentinels(fleet, old, new, [26379])
    nodes = [add_node(fleet, url=f"redis://{LOGIN}@main",
                      sentinels=f"redis://watcher:{PASSWORD}@127.0.0.1:26378,127.0.0.1")
             for _ in range(2)]

    def submit(text):
        """Only what has reached the next master is sure to survive."""
        _, port = sentinel.client.sentinel_get_master_addr_by_name("main")
        with suppress(redis.ConnectionError, redis.ResponseError):
            pipeline = (old if port == old.port else new).client.pipeline(transaction=False)
            pipeline.xadd(fleet.key("requests"), {"json": text})
            return pipeline.execute() if port == new.port else pipeline.wait(1, 100).execute()[1]

    fleet.redis = old.client
    with unbroken_match(fleet), Load(fleet, submit, closes=False) as load:
        load.go_on()
        if how == "crash":
            old.daemon.kill()
        else:
            sentinel.ask("SENTINEL", "FAILOVER", "main")
        wait_until(lambda: "+switch-master" in sentinel.daemon.log(), "the failover")
        fleet.redis = new.client
        load.go_on()

    for node in nodes:
        node.wait_ready()
        assert how == "crash" or "chosen another master" in node.control.log()
        assert_no_password(node)
    rooms = fleet.ask("list", limit=1000)["rooms"]
    assert load.answered() <= {"create-" + room["room"] for room in rooms}
    fleet.cli("room", "list")
    assert sentinel.client.acl_log() == new.client.acl_log() == []


def test_what_sentinels_say_is_checked(fleet):
    Server(fleet, 6380, "replicaof 127.0.0.1 6379")
    Server(fleet, 26379, "sentinel monitor main 127.0.0.1 6380 2", flags=["--sentinel"])
    Server(fleet, 26380, "sentinel monitor main 127.0.0.1 6379 2", flags=["--sentinel"])
    node = add_node(fleet)
    assert_refused(fleet, node, "a Sentinel goes in sentinels", url="redis://127.0.0.1:26379")
    assert_refused(fleet, node, "not a master", url="redis://main", sentinels="redis://127.0.0.1")
    assert_serves(fleet, node, sentinels="redis://127.0.0.1,127.0.0.1:26380")
    assert_refused(fleet, node, "knows no such master", url="redis://mian")


def test_a_cluster_moves_the_fleets_slot_under_load(fleet):
    cluster = Cluster(fleet)
    nodes = [add_node(fleet, url=f"redis://{LOGIN}@127.0.0.1:{server.port}")
             for server in cluster.servers]

    def submit(text):
        add = ["XADD", fleet.key("requests"), "*", "json", text]
        for _ in range(1000):
            owner = cluster.owner
            try:
                return owner.ask(*add)
            except redis.ResponseError as error:
                if str(error).startswith("ASK"):
                    target, = set(cluster.servers) - {owner}
                    pipeline = target.client.pipeline(transaction=False)
                    return pipeline.execute_command("ASKING").execute_command(*add).execute()

    def times_given(code):
        return sum(server.errors_given(code) for server in cluster.servers)

    def live_nodes():
        return fleet.redis.zcount(fleet.key("nodes"), time.time() * 1000, "+inf")

    fleet.redis = cluster.owner.client
    with unbroken_match(fleet), Load(fleet, submit) as load, ThreadPoolExecutor() as background:
        for outlasts_leases in False, True:
            load.go_on()
            cluster.begin_move()
            before = times_given("TRYAGAIN")
            wait_until(lambda: times_given("TRYAGAIN") > before + 4, "TRYAGAIN")
            if outlasts_leases:
                wait_until(lambda: not live_nodes(), "the leases to lapse")
            cluster.move_keys()
            before = cluster.other.errors_given("TRYAGAIN")
            command = background.submit(fleet.cli, "room", "show", "match")
            wait_until(lambda: cluster.other.errors_given("TRYAGAIN") > before + 4, "an ASK")
            wait_until(lambda: any(client["cmd"] == "blpop"
                                   for client in cluster.other.client.client_list()), "the command")
            cluster.end_move()
            fleet.redis = cluster.owner.client
            assert "running" in command.result().stdout
        load.go_on()

    for node in nodes:
        assert node.control.log().count("Redis at") == 1, "the session must not break"
    assert [server.client.acl_log() for server in cluster.servers] == [[], []]
    assert_refused(fleet, nodes[0], "take the database's number off",
                   url=f"redis://{LOGIN}@127.0.0.1:7001/1")


def test_a_clusters_master_crashes(fleet):
    cluster = Cluster(fleet)
    replica = cluster.add_replica(fleet)
    node = add_node(fleet, url=f"redis://{LOGIN}@127.0.0.1:7001,127.0.0.1:7002")
    fleet.redis = cluster.owner.client
    with unbroken_match(fleet):
        cluster.owner.daemon.kill()
        node.wait_status(lambda status: status["state"] == "no_redis")
        # Two masters cannot outvote a dead one.
        replica.ask("CLUSTER", "FAILOVER", "TAKEOVER")
        fleet.redis = replica.client
        node.wait_ready()
        assert "running" in fleet.cli("room", "show", "match").stdout
