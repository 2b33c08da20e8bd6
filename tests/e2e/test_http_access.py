"""Who may read control's HTTP pages, and how much of control a client can hold."""

import json
import select
import socket
from contextlib import ExitStack, suppress

import pytest

from harness import run, wait_until


def test_a_token_guards_all_but_health_and_the_dashboards_files(fleet):
    node = fleet.add_node("socket", start=False)
    node.require_token()
    node.start()
    fleet.create("m", ["ann"])
    for path in ["/status", "/metrics", "/rooms", "/rooms/m", "/rooms?name=m"]:
        assert (node.get(path)[0], node.get(path, headers={})[0]) == (200, 401)
    for path in ["/healthz", "/", "/main.js"]:
        assert node.get(path, headers={})[0] == 200
    token = node.token
    for wrong in ["Bearer", token, f"Basic {token}", f"Bearer {token[:-1]}", f"Bearer {token}0",
                  f"Bearer {token[:-1]}x", f"Bearer {token * 20}"]:
        assert node.get("/rooms", headers={"Authorization": wrong})[0] == 401
    assert node.get("/rooms", headers={"Authorization": f"bearer  {token}"})[0] == 200
    by_name = {"Authorization": f"Bearer {token}", "Host": "relay.example"}
    assert node.get("/rooms", headers=by_name)[0] == 200
    assert token not in node.get("/status")[1] + node.get("/metrics")[1] + node.control.log()

    for command in ["status", "top"]:
        assert json.loads(fleet.cli(command, "--json").stdout)["rooms"] == 1
    node.configure({"status": {"token_file": None}})
    for command in ["status", "top"]:
        refused = fleet.cli(command, check=False)
        assert refused.returncode == 1 and "wants a token; set [status] token_f" in refused.stderr


def test_loopback_without_a_token_answers_no_other_sites_name(fleet):
    node = fleet.add_node("socket")
    for host in ["localhost", "LOCALHOST:9000", "127.0.0.1", "10.0.0.1:80", "[::1]:8780", "[::1]"]:
        assert node.get("/rooms", headers={"Host": host})[0] == 200
    for host in ["site.example", "localhost.site.example:8780", "127.0.0.1.site.example"]:
        code, body = node.get("/rooms", headers={"Host": host})
        assert code == 403 and "token_file" in json.loads(body)["message"]
        assert node.get("/healthz", headers={"Host": host})[0] == 200
        for path in "//127.0.0.1/rooms", "///rooms":
            assert node.get(path, headers={"Host": host})[0] == 403


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]"])
def test_beyond_loopback_names_need_a_token(fleet, host):
    node = fleet.add_node("socket", settings={"status": {"listen": f"{host}:8780"}})
    fleet.match("secret-room", ["secret-player"])
    for path in ["/rooms", "/rooms/", "/rooms/secret-room", "/rooms?name=secret-room", "/rooms/no"]:
        code, body = node.get(path)
        assert code == 403 and "set [status] token_file" in body and "secret" not in body
    for path in ["/status", "/metrics", "/healthz"]:
        code, body = node.get(path, headers={"Host": "relay.example"})
        assert code == 200 and "secret" not in body
    assert "beyond loopback with no token; set [status] token_file" in fleet.cli("top").stdout
    assert json.loads(fleet.cli("status", "--json").stdout)["rooms"] == 1

    node.control.stop()
    node.require_token()
    node.control.start()
    node.wait_ready()
    assert "secret-player" in node.get("/rooms/secret-room")[1]


def test_control_does_not_start_with_a_bad_token_file(fleet):
    path = fleet.folder / "token"
    node = fleet.add_node("socket", settings={"status": {"token_file": path}}, start=False)
    assert "token: No such file" in run(*node.control.command, check=False).stderr
    for text in ["", "hunter2", "hunter2 " * 4, "hunter2" * 40]:
        path.write_text(text)
        refused = run(*node.control.command, "--check", check=False)
        assert refused.returncode == 1 and "16 to 256 ASCII characters" in refused.stderr
        assert "hunter2" not in refused.stderr


def is_closed(client):
    with suppress(ConnectionError):
        return bool(select.select([client], [], [], 0)[0]) and client.recv(4096) == b""
    return True


def test_slow_large_and_many_requests_are_cut_off(fleet):
    node = fleet.add_node("socket")
    assert node.get("/status", headers={"Padding": "x" * 9000})[0] in (400, 413)
    assert node.get("/status", "POST", {"Content-Length": "1000000"})[0] == 413

    with ExitStack() as stack:
        clients = []
        for _ in range(3):
            clients += [stack.enter_context(socket.create_connection(
                ("127.0.0.1", node.status_port))) for _ in range(60)]
            assert node.status()["state"] == "ready"
        assert sum(not is_closed(client) for client in clients) <= 128

        slow = clients[-1]
        slow.sendall(b"GET /")

        def drip():
            with suppress(ConnectionError):
                slow.sendall(b"x")
            return is_closed(slow)
        assert not drip()
        wait_until(drip, "the end of a request that is never silent")
        wait_until(lambda: all(map(is_closed, clients)), "the end of the idle ones")
    status = node.status()
    assert (status["state"], status["http_cut_off"]) == ("ready", len(clients))
