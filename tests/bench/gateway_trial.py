"""One run of bench-gateway, around a gateway of its own on loopback."""

import json
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import BUILD, CPUS, PROGRAMS, flags_of, output_of

TARGETS = "gateway/tickrelay-gateway", "tests/bench/gateway/bench-gateway"
CARRIERS = {"ws": {}, "wss": {"tls": True}, "webtransport": {"webtransport": True}}


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, \
            socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def write_settings(folder, node, players, tls, threads):
    """Returns the gateway's port."""
    port, status_port = free_ports()
    lines = ["[node]", "run_dir = .", "[gateway]", f"bind = 127.0.0.1:{port}",
             f"status_listen = 127.0.0.1:{status_port}", f"max_connections = {players}",
             "max_per_address = 0", f"threads = {threads}", "state_dir = ."]
    if tls:
        output_of("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                  "-nodes", "-subj", "/CN=localhost", "-keyout", "key", "-out", "cert", cwd=folder)
        lines += ["cert_file = cert", "key_file = key"]
    (folder / "tickrelay.conf").write_text("\n".join(lines))
    (folder / "game-ports").write_text("{}:{}\n".format(*node.getsockname()))
    return port


def gateway_trial(players, carrier, threads=1):
    """`carrier` is ws, wss or webtransport. Threads get a CPU each, while the load keeps one."""
    cpus = ",".join(map(str, CPUS[1:][-threads:]))
    with tempfile.TemporaryDirectory() as name, socket.socket(type=socket.SOCK_DGRAM) as node:
        node.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        node.bind(("127.0.0.1", 0))
        port = write_settings(Path(name), node, players, carrier != "ws", threads)
        command = ["taskset", "--cpu-list", cpus, BUILD / TARGETS[0], "--config",
                   f"{name}/tickrelay.conf"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as gateway:
            try:
                while "WebSockets at" not in (line := gateway.stderr.readline()):
                    if "warning" not in line and "game ports" not in line:
                        sys.exit(line)
                flags = flags_of({"players": players, "ticks": 45, "port": port, "pid": gateway.pid,
                                  "node_socket": node.fileno(), **CARRIERS[carrier]})
                return {"carrier": carrier, "threads": threads} | json.loads(output_of(
                    "taskset", "--cpu-list", CPUS[0], PROGRAMS / "gateway/bench-gateway", *flags,
                    pass_fds=[node.fileno()]))
            finally:
                gateway.terminate()
