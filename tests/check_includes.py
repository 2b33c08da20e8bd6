"""
Checks that each C or TypeScript file includes only the folders and libraries that its own folder
may use. Sub-folders are layers, so no two folders include each other.
"""

import os
import re
import sys
from pathlib import Path
from typing import Iterator

LIBRARIES = {
    "dpdk": r"rte_",
    "hiredis": r"hiredis",
    "inih": r"ini\.h",
    "jansson": r"jansson",
    "libevent": r"event2/",
    "libuv": r"uv\.h",
    "libwebsockets": r"libwebsockets",
    "ngtcp2": r"ngtcp2/|nghttp3/|gnutls/",
    "sodium": r"sodium",
    "utf8proc": r"utf8proc",
    "zstd": r"zstd",
    "io": r"(unistd|time|fcntl|poll|pthread|netdb|winsock2|sys/(socket|epoll|time))\.h|node:",
}

MAY_USE = {
    "protocol": {"sodium", "zstd", "io"},
    "rooms": {"protocol", "sodium"},
    "common": {"protocol", "inih", "jansson", "sodium", "io"},
    "client": {"protocol", "sodium", "zstd", "io"},
    "dataplane": {"protocol", "common", "rooms", "dpdk", "sodium", "io"},
    "control": {"protocol", "common", "hiredis", "jansson", "libevent", "sodium",
                "utf8proc", "zstd", "io"},
    "cli": {"protocol", "common", "client", "control", "hiredis", "jansson", "libevent", "sodium",
            "zstd", "io"},
    "nic-config": {"protocol", "common", "jansson", "io"},
    "examples": {"io"},
    "gateway": {"protocol", "common", "jansson", "libuv", "libwebsockets", "ngtcp2", "sodium",
                "io"},
}

# Each may include those after it. "." is the folder itself.
LAYERS = {
    "protocol": "batch .",
    "rooms": ". rx tick migration lifecycle failover messages state lockstep room log base",
    "dataplane": ". worker dpdk socket net base",
    "control": ". http api migration fleet replay rooms redis base",
    "gateway": ". quic tcp core",
    "cli": ". bots dev",
    "client/c": "os session core messages state determinism base include",
    "client/web/src": "lobby backend node wechat . os session core messages state "
                      "determinism base wire",
}

# The clients' cores do no I/O.
CLIENT_IO = ("client/c/os/", "client/web/src/os/", "client/web/src/node/",
             "client/web/src/backend/", "client/web/src/lobby/")

INCLUDE = re.compile(r'''(?:^\s*#\s*include\s*|\bfrom |^import )[<"](.+?)[>"]''')


def owner_of(header: str) -> str | None:
    for library, pattern in LIBRARIES.items():
        if re.match(pattern, header):
            return library
    folder = header.split("/")[0]
    return folder if folder in MAY_USE or folder == "tests" else None


def layer_of(path: str) -> tuple[str, str]:
    """The key in LAYERS and the sub-folder, or the top folder and its sub-folder."""
    root = next((root for root in LAYERS if path.startswith(root + "/")), path.split("/")[0])
    rest = path[len(root) + 1:].split("/")
    return root, rest[0] if len(rest) > 1 else "."


def fault(path: str, header: str) -> str | None:
    folder, owner = path.split("/")[0], owner_of(header)
    if owner not in {None, folder, *MAY_USE[folder]}:
        return f"{folder}/ may not use {owner}"
    if owner == "io" and folder == "client" and not path.startswith(CLIENT_IO):
        return "a client does its I/O only in os/"
    if owner == "rooms" != folder and header != "rooms/engine.h":
        return "outsiders include only rooms/engine.h"
    (root, layer), (header_root, header_layer) = layer_of(path), layer_of(header)
    order = LAYERS.get(root, ".").split()
    if root == header_root and header_layer not in order[order.index(layer):]:
        return f"in {root}/, {header_layer} is not below {layer}"
    return None


def violations(path: str) -> Iterator[str]:
    root, layer = layer_of(path)
    folder = path.split("/")[0]
    if folder == "tests" or not (path.endswith((".c", ".h")) or root == "client/web/src"):
        return
    if folder not in MAY_USE or (root in LAYERS and layer not in LAYERS[root].split()):
        yield f"{path}: its folder is new; give it a place in tests/check_includes.py"
        return
    for number, line in enumerate(Path(path).read_text().splitlines(), 1):
        if include := INCLUDE.search(line):
            header = include[1]
            if header.startswith("."):
                header = os.path.normpath(Path(path).parent / header)
            if why := fault(path, header):
                yield f"{path}:{number}: may not include {include[1]}: {why}"


if __name__ == "__main__":
    found = [violation for name in sys.argv[1:] for violation in violations(name)]
    sys.exit("\n".join(found) or None)
