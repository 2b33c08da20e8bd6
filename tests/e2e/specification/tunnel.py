"""What docs/reference/protocol-gateway.md requires of a client."""

import ipaddress
import socket
import ssl
import struct

import websocket

from harness.processes import TIMEOUT_S

SUBPROTOCOL = "tickrelay.1"


def addressed(node, datagram):
    host, port = node
    ip = ipaddress.IPv6Address(host if ":" in host else f"::ffff:{host}")
    return ip.packed + struct.pack("<H", port) + datagram


class Tunnel:
    """A WebSocket to a gateway, with the calls of a UDP socket that Client uses."""

    def __init__(self, url, trusted=None, source=None, origin=None, subprotocols=(SUBPROTOCOL,),
                 headers=(), preamble=b""):
        host, port = url.split("//")[1].rsplit(":", 1)
        stream = socket.create_connection((host.strip("[]"), int(port)), TIMEOUT_S,
                                          source and (source, 0))
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        stream.sendall(preamble)
        if url.startswith("wss:"):
            context = ssl.create_default_context(cafile=trusted)
            stream = context.wrap_socket(stream, server_hostname=host.strip("[]"))
        self.stream, self.node = stream, None
        self.websocket = websocket.create_connection(
            url, socket=stream, subprotocols=list(subprotocols), origin=origin,
            suppress_origin=not origin, header=list(headers))

    def connect(self, node):
        self.node = node

    def settimeout(self, seconds):
        self.stream.settimeout(seconds)

    def send(self, datagram):
        self.websocket.send_binary(addressed(self.node, datagram))

    def recv(self, _most=None):
        """The next datagram from `node`."""
        address = addressed(self.node, b"")
        try:
            while not (message := self.websocket.recv()).startswith(address):
                pass
        except websocket.WebSocketTimeoutException as timeout:
            raise TimeoutError from timeout
        return message[len(address):]

    def close_code(self):
        """Reads up to the gateway's close frame."""
        while (frame := self.websocket.recv_frame()).opcode != websocket.ABNF.OPCODE_CLOSE:
            pass
        return int.from_bytes(frame.data[:2], "big")

    def close(self):
        self.stream.close()
