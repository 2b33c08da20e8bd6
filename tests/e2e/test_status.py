"""Control's HTTP pages."""

import json
import re
import signal
import socket
from urllib.parse import quote

import jsonschema
import pytest

from harness import ROOT, run, wait_until

LOSSES, RECENT_LOSSES = ["loss_up", "loss_down"], ["recent_loss_up", "recent_loss_down"]


def check_schema(status):
    schema = json.loads((ROOT / "deploy/monitoring/status.schema.json").read_text())
    jsonschema.validate(status, schema)


def test_status_shows_the_traffic_and_no_secret(fleet, node):
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=100, encrypt=True)
    status = node.wait_status(lambda status: 150 <= (status["cores"][0]["tx_pps"] or 0) <= 260)
    core, = status["cores"]
    assert (status["node"], status["state"], status["rooms"], status["players"]) == (
        "relay-1", "ready", 1, 2)
    assert (status["port"]["driver"], status["port"]["link"]) == ("net_tap", "up")
    assert (core["queue"], core["udp_port"], core["rooms"], core["players"]) == (0, 7700, 1, 2)
    assert core["rx_pps"] > 0 and 0 < core["tx_zero_copy"] <= core["tx_packets"]
    assert 0 < status["load"] <= 1 and 0 <= core["busy"] <= 1
    lateness = core["tick_lateness_us"]
    assert lateness["p50"] <= lateness["p99"] <= lateness["p999"] and lateness["p999"] > 0
    assert status["totals"]["rx_packets"] == core["rx_packets"]

    check_schema(status)

    paths = ["/", "/status", "/metrics", "/healthz", "/rooms", "/rooms/m"]
    pages = "".join(node.get(path)[1] for path in paths)
    shown = pages + json.dumps(fleet.events()) + node.control.log()
    for secret in [ann.ticket, bob.ticket, fleet.key_file.read_text().strip()]:
        assert secret[:24] not in shown


def test_status_shows_the_nic_its_pools_and_what_was_negotiated(fleet, node):
    fleet.match("m", ["ann"])
    status = node.wait_status(lambda status: status["nic"] and status["nic"]["tx_packets"] > 2)
    assert status["nic"]["rx_bytes"] > status["nic"]["rx_packets"] > 0
    assert 0 < status["pools"]["chunks"]["in_use"] < status["pools"]["chunks"]["size"]
    assert all(status["port"][f"{part}_reason"] for part in ["steering", "fan_out", "checksums"])

    fleet.redis_server.kill()
    status = node.wait_status(lambda status: not status["redis"]["connected"])
    assert status["redis"]["error"]
    check_schema(status)


def test_the_schema_takes_new_counters_and_refuses_wrong_ones(fleet):
    status = fleet.add_node("socket").status()
    assert (status["nic"], status["pools"]) == (None, {})
    core, = status["cores"]
    status["new"] = core["new"] = core["drops"]["new"] = 1
    check_schema(status)
    for wrong in [{"rx_pps": "1"}, {"busy": 2}, {"drops": {}}]:
        with pytest.raises(jsonschema.ValidationError):
            check_schema({**status, "cores": [{**core, **wrong}]})


def test_drops_are_counted_by_reason(node):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for _ in range(7):
            sender.sendto(b"hello", (node.address, 9))
    status = node.wait_status(lambda status: status["totals"]["drops"]["closed_port"] == 7)
    assert status["cores"][0]["drops"]["closed_port"] == 7


def test_health_follows_the_poll_loop_and_the_dataplane(fleet):
    node = fleet.add_node("socket")

    def wait_health(code, state):
        wait_until(lambda: json.loads(node.get("/healthz")[1])["state"] == state, state)
        assert node.get("/healthz")[0] == code
        status = node.status()
        assert (status["state"], status["healthy"]) == (state, code == 200)
        check_schema(status)

    wait_health(200, "ready")
    fleet.create("m", ["ann"])
    node.dataplane.signal(signal.SIGSTOP)
    unanswered = fleet.send('{"op":"get","room":"m"}')
    wait_health(503, "stalled")
    assert fleet.reply(unanswered)["error"] == "unavailable"
    node.dataplane.signal(signal.SIGCONT)
    wait_health(200, "ready")
    fleet.ask("get", room="m")
    node.dataplane.stop()
    wait_health(503, "no_dataplane")


def test_no_stale_figure_reads_as_live(fleet):
    node = fleet.add_node("socket")
    fleet.match("m", ["ann"], tick_hz=60)

    def wait_live():
        node.wait_status(lambda status: not status["stale"] and status["totals"]["tx_pps"])
        assert {"tickrelay_stale 0", 'tickrelay_rooms{core="0"} 1'} <= metrics()

    def metrics():
        return set(re.sub(r'core="\d+"', 'core="0"', node.get("/metrics")[1]).splitlines())

    def check_stale():
        status = node.wait_status(lambda status: status["stale"])
        check_schema(status)
        for figures in [status["totals"], *status["cores"]]:
            assert figures["stale"]
            assert {figures[key] for key in ["rx_pps", "tx_pps", "tx_bps", "busy"]} == {None}
        lines = metrics()
        assert "tickrelay_stale 1" in lines
        assert not [line for line in lines if "core=" in line or line.startswith("tickrelay_load")]
        assert "players and load unknown" in fleet.cli("top", check=False).stdout
        assert "not live" in fleet.cli("status", check=False).stdout
        assert node.get("/rooms/m")[0] in (404, 503)

    wait_live()
    node.dataplane.signal(signal.SIGSTOP)
    check_stale()
    node.dataplane.signal(signal.SIGCONT)
    wait_live()
    node.dataplane.kill()
    check_stale()


def test_a_room_shows_each_seats_quality_live(fleet, node):
    name = "a/b +?界"
    fleet.match(name, ["ann"], tick_hz=120)
    fleet.create("z", ["bob"])
    loss = node.lose(20, 20)

    def lossy_seat():
        seat, = json.loads(node.get("/rooms/" + quote(name, safe=""))[1])["seats"]
        quality = seat["quality"]
        # A tap's round trip is below the time stamps' grain, so many samples of it are 0.
        timed = quality["rtt_ms"] > 0
        return timed and min(quality[key] for key in LOSSES + RECENT_LOSSES) > 0.08 and seat
    seat = wait_until(lossy_seat, "a round trip, and loss both ways")
    assert (seat["player"], seat["state"]) == ("ann", "connected")
    assert seat["quality"]["loss_up"] < 0.6
    loss.end()

    def recovered():
        quality = fleet.ask("get", room=name)["seats"][0]["quality"]
        return all(quality[recent] < quality[whole] / 2
                   for recent, whole in zip(RECENT_LOSSES, LOSSES))
    wait_until(recovered, "recent loss below the whole match's")
    assert fleet.ask("get", room="z")["seats"][0]["quality"]["recent_loss_up"] is None

    first = json.loads(node.get("/rooms?limit=1")[1])
    assert (first["total"], first["next"], first["rooms"][0]["state"]) == (2, name, "running")
    rest = json.loads(node.get("/rooms?after=" + quote(name, safe=""))[1])
    assert ([room["room"] for room in rest["rooms"]], rest["next"]) == (["z"], None)
    found = json.loads(node.get("/rooms?match=Z")[1])
    assert (found["total"], found["matching"], found["rooms"][0]["room"]) == (2, 1, "z")


def test_wrong_and_abandoned_http_requests_do_no_harm(fleet):
    node = fleet.add_node("socket")
    fleet.create("m", ["ann"])
    for path, code in [("/rooms/x", 404), ("/rooms/m%00", 404), ("/x", 404),
                       ("/rooms?limit=0", 400), ("/rooms?x", 400)]:
        answer = node.get(path)
        assert answer[0] == code and json.loads(answer[1])["message"]
    assert node.get("/status", "POST")[0] == 405
    assert node.get("/healthz", "HEAD") == (200, "")

    address = ("127.0.0.1", node.status_port)
    with socket.create_connection(address) as slow:
        slow.sendall(b"GET /sta")
        for path in [b"/status", b"/rooms/m"] * 80:
            with socket.create_connection(address) as hasty:
                hasty.sendall(b"GET %s HTTP/1.1\r\nHost: relay\r\n\r\n" % path)
        assert node.status()["rooms"] == 1

    second = run(*node.control.command, check=False)
    assert second.returncode == 1 and "listen: cannot listen on 127.0.0.1:8780" in second.stderr
