"""One gateway, with a real WebSocket client: forwarding, origins, TLS, status and settings."""

import signal
import ssl
import urllib.request
from pathlib import Path

import pytest
from websocket import ABNF, WebSocketBadStatusException

from gateway_rig import EITHER_TRANSPORT, Rig
from harness import program, run, wait_until
from specification.tunnel import Tunnel, addressed


@EITHER_TRANSPORT
@pytest.mark.parametrize("client, node", [("127.0.0.1", "::1"), ("[::1]", "127.0.0.1")])
def test_each_client_exchanges_its_own_datagrams(fleet, tls, client, node):
    rig = Rig(fleet, tls, node)
    first, second = rig.tunnel(client), rig.tunnel(client)
    assert rig.echo(first, b"1") != rig.echo(second, bytes(range(240)) * 5)
    first.websocket.close()
    status = rig.wait_count("closes", "peer")
    assert (status["connections"], status["up_bytes"], status["down_bytes"]) == (1, 1201, 1201)


def test_only_game_ports_are_reached_or_heard(fleet):
    rig = Rig(fleet)
    tunnel, stranger = rig.tunnel(), rig.udp_socket()
    tunnel.websocket.send_binary(addressed(stranger.getsockname(), b"out"))
    client = rig.echo(tunnel)
    stranger.setblocking(False)
    with pytest.raises(BlockingIOError):
        stranger.recv(2048)

    rig.answer(b"in", client, stranger)
    rig.answer(bytes(1201), client)
    rig.answer(b"astray", (client[0], b"none"))
    rig.answer(b"fine", client)
    assert tunnel.websocket.recv() == addressed(rig.address, b"fine")
    drops = rig.gateway.status()["drops"]
    assert [drops[why] for why in ("foreign_target", "foreign_source", "too_long", "no_route")] == [
        1, 1, 1, 1]


def test_threads_share_the_clients_who_share_their_threads_port(fleet):
    rig = Rig(fleet, threads=3)
    clients = [rig.echo(rig.tunnel()) for _ in range(40)]
    assert len(set(clients)) == 40 and len({gateway for gateway, _ in clients}) == 3
    assert rig.gateway.status()["threads"] == 3


def test_a_route_is_not_given_to_the_next_client(fleet):
    rig = Rig(fleet, threads=1)
    first = rig.tunnel()
    gone = rig.echo(first)
    first.close()
    rig.wait_count("closes", "peer")
    second = rig.tunnel()
    rig.answer(b"for the first", gone)
    rig.echo(second)


def test_its_own_certificate_outlives_a_restart_and_is_renewed_as_announced(fleet):
    def hashes():
        both = (gateway.state_dir / "certificate-hashes").read_bytes()
        return both[:32], both[32:]

    gateway = Rig(fleet).gateway
    first, second = hashes()
    gateway.daemon.stop()
    clock = fleet.folder / "clock"
    clock.write_text("+0")
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
    gateway.daemon.command = ["env", f"LD_PRELOAD={library}", f"FAKETIME_TIMESTAMP_FILE={clock}",
                              "FAKETIME_NO_CACHE=1", "DONT_FAKE_MONOTONIC=1",
                              *gateway.daemon.command]
    gateway.start()
    assert hashes() == (first, second) and first != second
    clock.write_text("+6d")
    wait_until(lambda: hashes()[0] == second, "the next certificate")
    assert hashes()[1] not in (first, second)
    assert (gateway.state_dir / "key.pem").stat().st_mode & 0o077 == 0

    third, obstacle = hashes()[1], gateway.state_dir / "certificate-hashes"
    obstacle.unlink()
    obstacle.mkdir()
    clock.write_text("+12d")
    wait_until(lambda: "WebTransport may fail" in gateway.daemon.log(), "the renewal to fail")
    obstacle.rmdir()
    wait_until(obstacle.exists, "the next try")
    assert hashes()[0] == third


def test_a_port_that_leaves_the_list_is_kept_until_it_falls_silent(fleet):
    rig = Rig(fleet)
    tunnel = rig.tunnel()
    both = rig.list_file.read_text() + f"127.0.0.1:{rig.udp_socket().getsockname()[1]}\n"
    rig.list_file.write_text(both)
    rig.gateway.wait_status(lambda status: status["game_ports"] == 2)
    rig.list_file.write_text("")
    rig.gateway.wait_status(lambda status: rig.echo(tunnel) and status["game_ports"] == 1)
    rig.echo(tunnel)

    rig.list_file.write_text("nonsense\n")
    wait_until(lambda: "the old list of game ports stays" in rig.gateway.daemon.log())
    rig.echo(tunnel)


def test_fragments_are_joined_and_short_messages_dropped(fleet):
    rig = Rig(fleet)
    tunnel = rig.tunnel()
    message = addressed(rig.address, bytes(range(200)) * 6)
    for size in 0, 17, 18:
        tunnel.websocket.send_binary(message[:size])
    tunnel.websocket.send_frame(ABNF.create_frame(message[:5], ABNF.OPCODE_BINARY, fin=0))
    tunnel.websocket.ping()
    tunnel.websocket.send_frame(ABNF.create_frame(message[5:], ABNF.OPCODE_CONT, fin=0))
    tunnel.websocket.send_frame(ABNF.create_frame(b"", ABNF.OPCODE_CONT))
    assert rig.receive()[0] == message[18:]
    rig.wait_count("drops", "too_short", 3)
    rig.echo(tunnel)


@pytest.mark.parametrize("frames, code, reason", [
    ([(b"hello", ABNF.OPCODE_TEXT, 1)], 1003, "text"),
    ([(bytes(1219), ABNF.OPCODE_BINARY, 1)], 1009, "oversized"),
    ([(bytes(20000), ABNF.OPCODE_BINARY, 1)], 1009, "oversized"),
    ([(bytes(700), ABNF.OPCODE_BINARY, 0), (bytes(700), ABNF.OPCODE_CONT, 1)], 1009, "oversized"),
], ids=["text", "a byte over", "far over", "in fragments"])
def test_a_wrong_message_ends_only_its_connection(fleet, frames, code, reason):
    rig = Rig(fleet)
    wrong, other = rig.tunnel(), rig.tunnel()
    for frame in frames:
        wrong.websocket.send_frame(ABNF.create_frame(*frame))
    assert wrong.close_code() == code
    assert rig.wait_count("closes", reason)["up_datagrams"] == 0
    rig.echo(other)


def test_origins_and_the_subprotocol(fleet):
    rig = Rig(fleet, origins="https://Game.example:443/, https://*.cdn.example")
    for origin in "https://game.example", "https://a.b.cdn.example", None:
        rig.echo(rig.tunnel(origin=origin, subprotocols=["tickrelay.9", "tickrelay.1"]))
    strangers = ["http://game.example", "https://game.example.org", "https://game.example:8443",
                 "https://mycdn.example", "null", "https://" + "a" * 300]
    for origin in strangers:
        assert rig.tunnel(origin=origin).close_code() == 4403
    for offered in [], ["tickrelay.10"]:
        with pytest.raises(WebSocketBadStatusException, match="400"):
            rig.tunnel(subprotocols=offered)
    rig.wait_count("closes", "origin", len(strangers))
    rig.wait_count("closes", "subprotocol", 2)


def test_sighup_renews_the_certificate_and_keeps_connections(fleet):
    rig = Rig(fleet, tls=True)
    gateway, old = rig.gateway, rig.tunnel()
    old_key = gateway.key.read_text()
    gateway.renew_certificate()
    with pytest.raises(ssl.SSLCertVerificationError):
        rig.tunnel()
    gateway.daemon.signal(signal.SIGHUP)
    gateway.wait_status(lambda status: status["certificate_reloads"] == 1)
    rig.echo(rig.tunnel())

    gateway.key.write_text(old_key)
    gateway.daemon.signal(signal.SIGHUP)
    gateway.wait_status(lambda status: status["certificate_failures"] == 1)
    assert "the old certificate stays in use" in gateway.daemon.log()
    rig.echo(old)
    rig.echo(rig.tunnel())
    with pytest.raises(WebSocketBadStatusException, match="400"):
        Tunnel(gateway.url.replace("wss:", "ws:"), origin="http://game.example")


def test_status_metrics_and_a_clean_stop(fleet):
    rig = Rig(fleet, tls=True)
    tunnel = rig.tunnel()
    rig.echo(tunnel)
    metrics = rig.gateway.get("/metrics")
    run("promtool", "check", "metrics", input=metrics)
    assert "tickrelay_gateway_up_bytes_total 5\n" in metrics
    assert 'tickrelay_gateway_drops_total{reason="slow_reader"} 0\n' in metrics
    assert rig.gateway.status()["certificate_expiry_seconds"] > 0

    trust = ssl.create_default_context(cafile=rig.gateway.certificate)
    public = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                         urllib.request.HTTPSHandler(context=trust))
    site = rig.gateway.url.replace("wss:", "https:")
    assert public.open(f"{site}/healthz").read().decode() == rig.gateway.get("/healthz")
    with pytest.raises(OSError, match="400"):
        public.open(f"{site}/status")

    rig.gateway.daemon.stop()
    assert tunnel.close_code() == 1001


@pytest.mark.parametrize("settings, complaint", [
    ({"public_url": "https://a.example"}, "public_url: \"https://a.example\" is not a WebSocket's"),
    ({"origins": "game.example"}, 'origins: "game.example" is not an origin'),
    ({"origins": "https://a.example/play"}, "is not an origin"),
    ({"bind": "127.0.0.1"}, "bind: has no port"),
    ({"cert_file": "absent.pem"}, "absent.pem: No such file or directory"),
    ({"trusted_proxies": "10.0.0.0/33"}, "trusted_proxies: the prefix"),
    ({"trusted_proxies": "proxy.example"}, '"proxy.example" is not an IP address'),
    ({"proxy_protocol": "yes"}, "set trusted_proxies too"),
    ({"key_file": "gateway.key"}, "key_file: is of no use alone")])
def test_check_explains_bad_settings(fleet, settings, complaint):
    node = fleet.add_node("socket", start=False)
    fleet.add_gateway(node, start=False, **settings)
    refused = run(program("tickrelay-gateway"), "--check", "--config", node.config, check=False)
    assert refused.returncode == 1 and complaint in refused.stderr
