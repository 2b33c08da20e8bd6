"""What one client of a gateway can take from the others: memory, connections and time."""

import socket
from contextlib import suppress

import pytest
from websocket import ABNF, WebSocketException

from gateway_rig import EITHER_TRANSPORT, Rig
from harness.processes import TIMEOUT_S, program, run
from specification.tunnel import addressed


@EITHER_TRANSPORT
def test_a_slow_reader_loses_whole_datagrams_and_takes_no_memory(fleet, tls):
    rig = Rig(fleet, tls, buffer_kb=8, datagrams_per_s=100000, threads=1)
    slow, other = rig.tunnel(), rig.tunnel()
    client, before_kb, count = rig.echo(slow), rig.resident_kb(), 4000
    for number in range(count):
        rig.answer(number.to_bytes(4, "big") * 300, client)
        if number % 10 == 0:
            rig.echo(other)
    echoes = 1 + count // 10
    status = rig.gateway.wait_status(
        lambda status: status["down_datagrams"] + status["drops"]["slow_reader"] == count + echoes)
    assert status["drops"]["slow_reader"] > count / 2
    assert rig.resident_kb() - before_kb < 500

    kept = [slow.recv() for _ in range(status["down_datagrams"] - echoes)]
    assert kept == sorted(set(kept)) and all(each == each[:4] * 300 for each in kept)
    rig.echo(slow)


def test_connections_are_limited_in_all_and_by_address(fleet):
    rig = Rig(fleet, max_connections=3, max_per_address=2)
    first, _ = rig.tunnel(), rig.tunnel()
    assert rig.tunnel().close_code() == 4429
    rig.tunnel(source="127.0.0.2")
    assert rig.tunnel(source="127.0.0.3").close_code() == 4503
    first.close()
    for reason in "peer", "address_full", "full":
        rig.wait_count("closes", reason)
    rig.echo(rig.tunnel())


def test_few_are_kept_to_be_told_why_and_the_log_has_one_line(fleet):
    rig = Rig(fleet, max_connections=1)
    rig.tunnel()
    for _ in range(70):
        fleet.enter_context(socket.create_connection(("127.0.0.1", rig.gateway.port), TIMEOUT_S))
    rig.wait_count("closes", "full", 70 - 64)
    with pytest.raises((WebSocketException, ConnectionError)):
        rig.tunnel()
    assert rig.gateway.daemon.log().count("max_connections") == 1


def test_the_rate_is_limited_and_a_flood_is_cut_off(fleet):
    rig = Rig(fleet, datagrams_per_s=10)
    hasty, flooding = rig.tunnel(), rig.tunnel()
    frame = ABNF.create_frame(addressed(rig.address, b"x"), ABNF.OPCODE_BINARY).format()
    hasty.stream.sendall(frame * 25)
    assert rig.wait_count("drops", "rate_limited", 15)["up_datagrams"] == 10
    flooding.stream.sendall(frame * 50)
    assert flooding.close_code() == 1008
    rig.wait_count("closes", "flood")
    rig.gateway.wait_status(lambda status: status["uptime_seconds"] >= 2)
    rig.gateway.wait_status(lambda status: hasty.send(b"x") or status["up_datagrams"] > 20)


@EITHER_TRANSPORT
def test_silent_clients_time_out_and_others_do_not(fleet, tls):
    rig = Rig(fleet, tls, handshake_s=1, idle_s=2)
    with socket.create_connection(("127.0.0.1", rig.gateway.port), TIMEOUT_S) as mute:
        busy, idle = rig.tunnel(), rig.tunnel()
        status = rig.gateway.wait_status(lambda status: rig.echo(busy) and status["closes"]["idle"])
        assert (status["closes"]["handshake_timeout"], status["connections"]) == (1, 1)
        assert idle.close_code() == 1000 and mute.recv(1) == b""


def test_other_requests_are_closed_and_leave_nothing_behind(fleet):
    rig = Rig(fleet, handshake_s=1)
    requests = [b"\x16\x03\x01 not HTTP\r\n\r\n", b"CONNECT localhost:1 HTTP/1.1\r\n\r\n",
                b"POST / HTTP/1.1\r\nContent-Length: 99\r\n\r\n",
                b"GET / HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n",
                b"GET / HTTP/1.1\r\nCookie: " + b"x" * 20000 + b"\r\n\r\n"]
    for port in rig.gateway.port, rig.gateway.status_port:
        for request in requests:
            with socket.create_connection(("127.0.0.1", port), TIMEOUT_S) as stream:
                stream.sendall(request)
                with suppress(ConnectionResetError):
                    assert b" 101 " not in stream.makefile("rb").read()
    status = rig.gateway.wait_status(lambda status: status["connections"] == 0)
    assert sum(status["closes"].values()) == len(requests)
    rig.echo(rig.tunnel())


@pytest.mark.parametrize("misdeed, reason", [("key-update", "peer"), ("packets", "flood")])
def test_a_quic_client_that_misbehaves_ends_only_its_connection(fleet, misdeed, reason):
    rig = Rig(fleet, datagrams_per_s=10)
    other = rig.tunnel()
    run(program("quic-misfit"), rig.gateway.port, misdeed, check=False)
    assert rig.wait_count("closes", reason)["sessions"] == 1
    rig.echo(other)


def test_a_quic_client_loses_only_the_datagrams_that_are_too_large_for_it(fleet):
    rig = Rig(fleet, threads=1)
    run(program("quic-misfit"), rig.gateway.port, "small-datagrams", rig.address[1])
    _, client = rig.receive()
    for size in [100] * 30 + [1200, 100] * 2 + [1200]:
        rig.answer(bytes(size), client)
    assert rig.wait_count("drops", "slow_reader", 3)["down_datagrams"] == 32
    rig.echo(rig.tunnel())


def test_the_last_quarter_of_the_places_is_kept_from_crowded_addresses(fleet):
    rig = Rig(fleet, max_connections=8, max_per_address=4)
    for source in ["127.0.0.2"] * 4 + ["127.0.0.3"] * 2:
        rig.echo(rig.tunnel(source=source))
    assert rig.tunnel(source="127.0.0.3").close_code() == 4429
    rig.echo(rig.tunnel(source="127.0.0.4"))
