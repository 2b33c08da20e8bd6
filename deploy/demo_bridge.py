"""
Lets the host's browser into the demo's network namespace: demo_bridge.py DESCRIPTOR...

Each descriptor is a socket on the host's loopback, TCP or UDP. What comes to it is passed on
to the same address inside the namespace, where this program runs.
"""

import asyncio
import socket
import sys
from contextlib import closing, suppress


async def copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with closing(sink), suppress(OSError):
        while data := await source.read(65536):
            sink.write(data)
            await sink.drain()


async def pass_on(from_host: asyncio.StreamReader, to_host: asyncio.StreamWriter) -> None:
    with closing(to_host), suppress(OSError):
        from_demo, to_demo = await asyncio.open_connection(*to_host.get_extra_info("sockname"))
        await asyncio.gather(copy(from_host, to_demo), copy(from_demo, to_host))


def pass_datagrams(listener: socket.socket) -> None:
    """Each client has a socket inside, by which its answers are known."""
    inner: dict[object, socket.socket] = {}

    def pass_out(client: tuple[str, int]) -> None:
        with suppress(OSError):
            listener.sendto(inner[client].recv(65536), client)

    def pass_in() -> None:
        with suppress(OSError):
            data, client = listener.recvfrom(65536)
            if client not in inner:
                inner[client] = socket.socket(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
                asyncio.get_running_loop().add_reader(inner[client], pass_out, client)
            inner[client].sendto(data, listener.getsockname())

    listener.setblocking(False)
    asyncio.get_running_loop().add_reader(listener, pass_in)


async def main(descriptors: list[str]) -> None:
    servers = []
    for listener in (socket.socket(fileno=int(descriptor)) for descriptor in descriptors):
        if listener.type == socket.SOCK_DGRAM:
            pass_datagrams(listener)
        else:
            servers.append(await asyncio.start_server(pass_on, sock=listener))
    await asyncio.gather(*(server.serve_forever() for server in servers))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
