"""Just past a limit and far past it comes a clear refusal, under caps on memory and CPU time."""

import json
import socket
import struct
import threading
from contextlib import suppress

import pytest

from harness import program, replay_files, run
from harness.processes import TIMEOUT_S
from harness.replay_files import ZSTD_MAGIC, beginning, compress, packed_block, record
from harness.usage import MB, cap, capped

HUGE = 100 * MB
DEEP = "[" * 100000 + "]" * 100000


@pytest.fixture
def relay(fleet):
    """It must still serve when the test is over."""
    node = fleet.add_node("socket")
    yield node
    fleet.match("afterwards", ["ann"])
    assert node.get("/healthz")[0] == 200


def refusal(fleet, text):
    reply = fleet.reply(fleet.send(text))
    assert reply["error"] == "invalid_request"
    return reply["message"]


def create(**fields):
    return json.dumps({"op": "create", "room": "m", "players": ["ann"]} | fields)


def command(*words, name="tickrelay"):
    return run(*capped(32, 1), program(name), *words, check=False)


def huge_file(folder, start=b""):
    path = folder / "huge"
    with path.open("wb") as file:
        file.write(start)
        file.truncate(100 * HUGE)
    return path


def test_requests(fleet, relay):
    cap(relay.control, more_mb=32, cpu_s=2)
    assert fleet.reply(fleet.send('{"op":"list"}'.ljust(2 * MB)))["ok"]
    for size in 2 * MB + 1, HUGE:
        assert f"is {size} bytes; shorten it to {2 * MB}" in refusal(fleet, b" " * size)
    misnamed = fleet.redis.xadd(fleet.key("requests"), {"data": bytes(25 * MB)})
    assert fleet.reply(misnamed)["error"] == "invalid_request"
    assert "depth" in refusal(fleet, create(metadata="?").replace('"?"', DEEP))
    assert "more than 262144 values" in refusal(fleet, create(metadata=[{}] * 500000))
    assert "4096" in refusal(fleet, create(players=list(map(str, range(100000)))))
    assert "shorten it to 1024" in refusal(fleet, create(metadata='",' * 300000))
    assert "shorten it to 64" in refusal(fleet, create(room="x" * MB))
    assert "unknown field" in refusal(fleet, create(**{"x" * MB: 1}))
    assert "at most 64" in refusal(fleet, create(region=["eu"] * 100000))
    assert fleet.redis.xlen(fleet.key("requests")) == 0


def test_a_batch_of_long_requests_is_parsed_a_few_at_a_time(fleet, relay):
    """Each takes over 10 MB once it is parsed, and all wait for the same room."""
    cap(relay.control, more_mb=128, cpu_s=5)
    wide = create(metadata=[[]] * 100000).ljust(MB)
    batch = fleet.redis.pipeline()
    for text in [create()] + [wide] * 16:
        batch.xadd(fleet.key("requests"), {"json": text})
    first, *rest = map(fleet.reply, batch.execute())
    assert first["ok"] and all("shorten it to 1024" in reply["message"] for reply in rest)


def send_without_end(stream, start):
    """Returns how much was sent before the other side hung up."""
    sent = 0
    with suppress(ConnectionError):
        stream.sendall(start)
        while sent < HUGE:
            sent += stream.send(b"x" * MB)
    return sent


def test_http_and_the_gateway(fleet, relay):
    gateway = fleet.add_gateway(relay)
    for daemon in relay.control, gateway.daemon:
        cap(daemon, more_mb=8, cpu_s=2)
    for port in relay.status_port, gateway.port, gateway.status_port:
        for start in (b"GET /", b"GET / HTTP/1.1\r\nCookie: ",
                      b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % HUGE):
            with socket.create_connection(("127.0.0.1", port), TIMEOUT_S) as stream:
                assert send_without_end(stream, start) < HUGE
    gateway.wait_status(lambda status: status["connections"] == 0)


def test_the_command_stops_reading_an_endless_status(tmp_path):
    def serve():
        with server.accept()[0] as stream:
            send_without_end(stream, b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n" % HUGE)
    with socket.create_server(("127.0.0.1", 0)) as server:
        config = tmp_path / "cli.conf"
        config.write_text(f"[status]\nlisten = 127.0.0.1:{server.getsockname()[1]}\n")
        threading.Thread(target=serve, daemon=True).start()
        assert "is over" in command("status", "--config", config).stderr


def test_settings_keys_and_schemas(fleet, tmp_path):
    node = fleet.add_node("socket", start=False)
    path = huge_file(tmp_path, b"x" * 3 * MB)

    def check(config):
        return command("--check", "--config", config, name="tickrelay-control").stderr

    def with_schema():
        return command("room", "create", "m", "ann", "--schema", path, "--config", node.config)
    assert "is over 65536 bytes" in check(path)
    node.configure({"node": {"secret_file": path}})
    assert "is over 65536 bytes" in check(node.config)
    node.configure({"node": {"secret_file": fleet.key_file, "name": "x" * 60000}})
    assert "1 to 64" in check(node.config)
    assert f"is over {2 * MB} bytes" in with_schema().stderr
    path.write_text(DEEP)
    assert "depth" in with_schema().stderr


def test_the_command_takes_as_many_names_as_a_room(fleet, relay, tmp_path):
    schema = tmp_path / "schema.json"
    schema.write_text('{"properties":[{"name":"hp","type":"u8"}]}')
    made = fleet.cli("room", "create", "m", *range(2048), "--schema", schema, "--json")
    assert len(json.loads(made.stdout)["tickets"]) == 2048


def zstd_of_zeros(head, blocks, size=128 * 1024):
    repeated = [struct.pack("<I", size << 3 | 2 | last) for last in [0] * (blocks - 1) + [1]]
    return ZSTD_MAGIC + head + b"".join(repeated)


def zstd_of_matches(blocks):
    """Each block has one literal, and then 98,047 matches of 64 KB that take no bytes to state."""
    body = b"\x08a\xff\xff\xff\x54\x00\x00\x34\x01"
    heads = [struct.pack("<I", len(body) << 3 | 4 | last)[:3] for last in [0] * (blocks - 1) + [1]]
    return ZSTD_MAGIC + b"\x60\x00\xff" + b"".join(head + body for head in heads)


def endless_frame():
    packed = compress(record(0, b"\0\x7f".ljust(129, b"\0") * 8, ends_frame=False) * 60)
    return b"".join(packed_block(packed, (60 * i, 60 * i + 60, 0, 0)) for i in range(10000))


@pytest.mark.parametrize("blocks", [
    lambda: packed_block(zstd_of_zeros(b"\xa0" + struct.pack("<I", 16000 << 17), 16000)),
    lambda: packed_block(zstd_of_zeros(b"\x00\x38", 16000)),
    lambda: packed_block(zstd_of_zeros(b"\x60\x00\xff", 1, 65536) * 6000),
    lambda: replay_files.block(replay_files.RECORDS, bytes(MB)),
    endless_frame,
    lambda: packed_block(zstd_of_matches(8)),
], ids=["2 GB stated", "2 GB unstated", "many zstd frames", "a long block", "an endless frame",
        "endless matches"])
def test_a_replay_that_inflates_is_damaged(tmp_path, blocks):
    path = tmp_path / "m.replay"
    path.write_bytes(beginning() + blocks())
    in_c = command("replay", "verify", path)
    assert in_c.returncode == 1 and "a block is corrupt" in in_c.stdout
    in_typescript = run(*capped(256, 2), *replay_files.TYPESCRIPT_READER, path)
    assert json.loads(in_typescript.stdout) == {"frames": 0, "damaged": True}


def test_a_replay_that_repeats_a_block_is_damaged(tmp_path):
    path = tmp_path / "m.replay"
    path.write_bytes(beginning() + packed_block(compress(record(0, b""))) * 2)
    assert "a block is corrupt" in command("replay", "verify", path).stdout
    in_typescript = run(*replay_files.TYPESCRIPT_READER, path)
    assert json.loads(in_typescript.stdout) == {"frames": 1, "damaged": True}


def test_a_replay_of_a_million_seats_lists_the_first(tmp_path):
    seat = bytes([193, 10, 0, 0, 0, 1, ord("a"), 0, 0, 0, 0, 0])
    path = tmp_path / "m.replay"
    path.write_bytes(replay_files.replay_of(12500, seat * 80))
    info = json.loads(command("replay", "info", path, "--json").stdout)
    assert (info["seats_given"], len(info["seats"])) == (1000000, 16384)


def test_a_huge_file_is_no_replay(tmp_path):
    assert "not a replay" in command("replay", "info", huge_file(tmp_path)).stderr
    assert "corrupt" in command("replay", "verify", huge_file(tmp_path, beginning())).stdout
