"""A gateway behind a proxy limits the proxy's clients, and believes nobody else."""

import socket
import struct
from contextlib import suppress

import pytest
from websocket import WebSocketException

from gateway_rig import EITHER_TRANSPORT, Rig

ADDRESS_FULL = 4429
STRANGER = "127.0.0.9"


def text_header(client):
    return f"PROXY TCP4 {client} 192.0.2.200 5000 443\r\n".encode()


def binary_header(client):
    body = socket.inet_aton(client) + bytes(8) + b"\x04\x00\x01x"
    return b"\r\n\r\n\0\r\nQUIT\n\x21\x11" + struct.pack(">H", len(body)) + body


def test_x_forwarded_for_counts_the_last_address_that_is_no_proxys(fleet):
    def via(addresses, **options):
        return rig.tunnel(headers=[f"X-Forwarded-For: {addresses}"], **options)

    rig = Rig(fleet, max_per_address=1, trusted_proxies="127.0.0.0/29, 10.0.0.0/8")
    rig.echo(via("192.0.2.1"))
    rig.echo(via("192.0.2.1, 2001:db8::1"))
    assert via("192.0.2.77, 192.0.2.1:5000, 10.1.2.3").close_code() == ADDRESS_FULL
    assert via("192.0.2.78, " * 1000 + "192.0.2.1").close_code() == ADDRESS_FULL
    assert via("2001:db8::2").close_code() == ADDRESS_FULL
    assert "refused 192.0.2.1" in rig.gateway.daemon.log()
    rig.echo(via("192.0.2.1", source=STRANGER))
    assert via("192.0.2.50", source=STRANGER).close_code() == ADDRESS_FULL


@EITHER_TRANSPORT
def test_a_proxy_header_of_either_version_names_the_client(fleet, tls):
    rig = Rig(fleet, tls, max_per_address=1, trusted_proxies="127.0.0.1", proxy_protocol="yes")
    rig.echo(rig.tunnel(preamble=text_header("192.0.2.1")))
    rig.echo(rig.tunnel(preamble=binary_header("192.0.2.2")))
    assert rig.tunnel(preamble=binary_header("192.0.2.1"),
                      headers=["X-Forwarded-For: 192.0.2.3"]).close_code() == ADDRESS_FULL
    for wrong in {}, {"preamble": b"PROXY TCP4 nobody\r\n"}:
        with pytest.raises((WebSocketException, OSError)):
            rig.tunnel(**wrong)
    rig.wait_count("closes", "proxy_header", 2)
    rig.echo(rig.tunnel(source=STRANGER))
    with suppress(WebSocketException, OSError):
        rig.tunnel(source=STRANGER, preamble=text_header("192.0.2.4"))
    rig.wait_count("closes", "address_full", 2)
