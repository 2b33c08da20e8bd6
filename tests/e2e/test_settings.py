"""The flags that the programs share."""

import re

import pytest

from harness import program, run

DAEMONS = ["tickrelay-dataplane", "tickrelay-control", "tickrelay-gateway"]


@pytest.mark.parametrize("name", [*DAEMONS, "tickrelay"])
def test_help_and_version(name):
    assert re.fullmatch(rf"{name} \d+\.\d+\.\d+\n", run(program(name), "--version").stdout)
    assert "--config" in run(program(name), "--help").stdout


@pytest.mark.parametrize("words, complaint", [
    (["--confg", "a"], "--confg: no such option; did you mean --config?"),
    (["--conf", "a"], "--conf: no such option; did you mean --config?"),
    (["-config"], "-config: no such option; did you mean --config?"),
    (["--config"], "--config: needs a value"),
    (["--config", "--check"], "--config: needs a value"),
    (["--", "--check"], "--check: not expected here"),
    (["--check=yes"], "--check: takes no value"),
    (["\x1b[2J"], "\\x1b[2J: not expected here")])
def test_a_wrong_flag_is_explained(words, complaint):
    refused = run(program("tickrelay-control"), *words, check=False)
    assert refused.returncode == 2 and complaint in refused.stderr


@pytest.mark.parametrize("name", DAEMONS)
def test_check_passes_a_good_file_and_names_the_line_of_a_bad_one(fleet, name):
    node = fleet.add_node(settings={"gateway": {"max_connections": 100}}, start=False)
    run(program(name), "--check", f"--config={node.config}")
    node.configure({"dataplane": {"udp_port": 0}})
    line = node.config.read_text().splitlines().index("udp_port = 0") + 1
    refused = run(program(name), "--check", "--config", node.config, check=False)
    assert refused.returncode != 0
    assert f"tickrelay.conf:{line}: udp_port: 0 is outside 1..65535" in refused.stderr
