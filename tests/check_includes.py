"""Checks that each C file includes only the folders and libraries that its own folder may use."""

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
    "sodium": r"sodium",
    "zstd": r"zstd",
    "io": r"(unistd|time|fcntl|poll|pthread|netdb|sys/(socket|epoll|time))\.h",
}

MAY_USE = {
    "protocol": {"sodium", "zstd", "io"},
    "rooms": {"protocol", "sodium"},
    "common": {"protocol", "inih", "jansson", "sodium", "io"},
    "client": {"protocol", "sodium", "zstd", "io"},
    "dataplane": {"protocol", "common", "rooms", "dpdk", "sodium", "io"},
    "control": {"protocol", "common", "hiredis", "jansson", "libevent", "sodium",
                "zstd", "io"},
    "cli": {"protocol", "common", "client", "control", "hiredis", "jansson", "libevent", "sodium",
            "zstd", "io"},
    "nic-config": {"protocol", "common", "jansson", "io"},
    "examples": {"io"},
    "gateway": {"protocol", "common", "jansson", "libuv", "libwebsockets", "io"},
}


def owner_of(header: str) -> str | None:
    for library, pattern in LIBRARIES.items():
        if re.match(pattern, header):
            return library
    folder = header.lstrip("./").split("/")[0]
    return folder if folder in MAY_USE or folder == "tests" else None


def violations(path: Path) -> Iterator[str]:
    folder = path.parts[0]
    if folder == "tests":
        return
    if folder not in MAY_USE:
        yield f"{path}: {folder}/ is new; say what it may use in tests/check_includes.py"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        include = re.match(r'\s*#\s*include\s*[<"](.+?)[>"]', line)
        if include and owner_of(include[1]) not in {None, folder, *MAY_USE[folder]}:
            yield f"{path}:{number}: {folder}/ may not include {include[1]}"


if __name__ == "__main__":
    found = [violation for name in sys.argv[1:] for violation in violations(Path(name))]
    sys.exit("\n".join(found) or None)
