"""What the systemd units can learn of the Redis password and the fleet key."""

import re
import shlex
from pathlib import Path

from harness import ROOT, program, run

SETTINGS = "/etc/tickrelay/tickrelay.conf"
PASSWORD = "hunter2"


def directives(name, file):
    path = ROOT / "deploy/systemd" / file
    return re.findall(rf"^{name}=(.*)", path.read_text(), re.M)


def gateway_credential(config):
    """The settings that the gateway's unit is handed, with the test in systemd's place."""
    source, = directives("LoadCredential", "tickrelay-gateway.service.in")
    files = {SETTINGS: config.read_text()}
    for unit in directives("Requires", "tickrelay-gateway.service.in"):
        command, = directives("ExecStart", f"{unit}.in")
        output, = directives("StandardOutput", f"{unit}.in")
        name, *words = shlex.split(command.removeprefix("@bindir@/"))
        files[output.removeprefix("truncate:")] = run(program(name), *words, "--config",
                                                      config).stdout
    return files[source.removeprefix("tickrelay.conf:")]


def test_the_gateway_is_handed_only_what_it_reads_and_serves_with_it(fleet):
    node = fleet.add_node("socket")
    gateway = fleet.add_gateway(node, tls=True, start=False, origins="https://a.example, null")
    gateway.key.rename(node.folder / "the \"key\" #1")
    node.configure({"redis": {"url": f"redis://:{PASSWORD}@main",
                              "sentinels": f"redis://:{PASSWORD}@127.0.0.1"},
                    "gateway": {"key_file": f"'the \"key\" #1' # not {PASSWORD}"}})
    text = gateway_credential(node.config)
    assert PASSWORD not in text
    assert set(re.findall(r"^\w+", text, re.M)) == {
        "run_dir", *node.settings["gateway"].keys() - {"public_url"}}
    for handed, original in zip(text.splitlines(), node.config.read_text().splitlines()):
        assert "=" not in handed or handed.split()[0] == original.split()[0]

    credential = fleet.folder / "credential.conf"
    credential.write_text(text)
    gateway.daemon.command[-1] = str(credential)
    gateway.start()
    status = gateway.status()
    assert status["max_connections"] == 256 and status["certificate_expiry_seconds"]


def test_the_gateway_filters_its_own_system_calls(fleet):
    def filters(process):
        return int(re.search(r"Seccomp_filters:\s*(\d+)",
                             Path(f"/proc/{process}/status").read_text())[1])
    gateway = fleet.add_gateway(fleet.add_node("socket", start=False))
    assert filters(gateway.daemon.process.pid) == filters("self") + 1


def test_a_mistake_in_the_settings_keeps_the_gateway_from_starting(fleet):
    fleet.config.write_text("[gateway]\nidle_s = 5\norigin = https://a.example\n")
    refused = run(program("tickrelay-gateway"), "--print-settings", "--config", fleet.config,
                  check=False)
    assert refused.returncode == 1 and "cli.conf:3: origin: no such setting" in refused.stderr


def test_units_that_read_no_secret_cannot_open_one_and_no_daemon_dumps_core():
    secrets = [Path(SETTINGS), Path(f"{SETTINGS}.old"), Path("/etc/tickrelay/fleet.key")]
    for unit in "tickrelay-gateway.service.in", "tickrelay-nic.service.in":
        hidden = " ".join(directives("InaccessiblePaths", unit)).replace("-/", "/").split()
        assert all(any(map(secret.is_relative_to, hidden)) for secret in secrets)
        assert not directives("(?:EnvironmentFile|SupplementaryGroups)", unit)
    assert directives("(?:User|Group)", "tickrelay-gateway.service.in") == ["tickrelay-gateway"] * 2
    assert directives("LimitCORE", "sandbox.conf") == ["0"]
