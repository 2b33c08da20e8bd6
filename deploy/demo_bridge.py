"""
Lets the host's browser into the demo's network namespace: demo_bridge.py DESCRIPTOR...

Each descriptor is a socket that listens on the host's loopback. What connects to it is passed on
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


async def main(descriptors: list[str]) -> None:
    servers = [await asyncio.start_server(pass_on, sock=socket.socket(fileno=int(descriptor)))
               for descriptor in descriptors]
    await asyncio.gather(*(server.serve_forever() for server in servers))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
