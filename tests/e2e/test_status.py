"""Control's HTTP pages."""

import json
import signal
import socket
from urllib.parse import quote

from harness import run, wait_until


def test_status_shows_the_traffic_and_no_secret(fleet, node):
    ann, bob = fleet.match("m", ["ann", "bob"], tick_hz=100, encrypt=True)
    status = node.wait_status(lambda status: 150 <= status["cores"][0]["tx_pps"] <= 260)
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

    pages = "".join(node.get(path)[1] for path in ["/status", "/healthz", "/rooms", "/rooms/m"])
    shown = pages + json.dumps(fleet.events()) + node.control.log()
    for secret in [ann.ticket, bob.ticket, fleet.key_file.read_text().strip()]:
        assert secret[:24] not in shown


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
        assert node.status()["state"] == state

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


def test_a_room_shows_each_seats_quality_live(fleet, node):
    name = "a/b +?界"
    fleet.match(name, ["ann"], tick_hz=120)
    fleet.create("z", ["bob"])
    node.lose(20, 20)

    def lossy_seat():
        seat, = json.loads(node.get("/rooms/" + quote(name, safe=""))[1])["seats"]
        return min(seat["quality"]["loss_up"], seat["quality"]["loss_down"]) > 0.08 and seat
    seat = wait_until(lossy_seat, "loss both ways")
    assert (seat["player"], seat["state"]) == ("ann", "connected")
    assert seat["quality"]["loss_up"] < 0.6 and seat["quality"]["rtt_ms"] > 0

    first = json.loads(node.get("/rooms?limit=1")[1])
    assert (first["total"], first["next"], first["rooms"][0]["state"]) == (2, name, "running")
    rest = json.loads(node.get("/rooms?after=" + quote(name, safe=""))[1])
    assert ([room["room"] for room in rest["rooms"]], rest["next"]) == (["z"], None)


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
