"""`meson install` from a clone of the last commit, which is then deleted."""

import shutil

import pytest

from harness import ROOT, processes, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if not (ROOT / ".git").exists():
        pytest.skip("this tree is not a git checkout")
    checkout, installed = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("prefix")
    run("git", "clone", "--quiet", ROOT, checkout)
    run("meson", "setup", "build", f"--prefix={installed}", "-Doptimization=0", "-Ddebug=false",
        cwd=checkout)
    run("meson", "install", "-C", "build", cwd=checkout, timeout=600)
    shutil.rmtree(checkout)
    return installed


def check_manuals(prefix):
    pages = {page.stem: page.read_text() for page in prefix.glob("share/man/man?/*")}
    assert set(pages) == {"tickrelay.conf", *(path.name for path in prefix.glob("bin/*"))}
    assert "history_mb" in pages["tickrelay.conf"]
    assert r"\-\-whole\-group" in pages["tickrelay-nic"]
    assert "tickrelay replay verify" in pages["tickrelay"]


def check_completion(prefix):
    for line, offered in [
        ("tickrelay ro", ["room"]),
        ("tickrelay room cr", ["create"]),
        ("tickrelay room create m1 --tick-", ["--tick-hz"]),
        ("tickrelay-nic apply --json --wh", ["--whole-group"]),
        ("tickrelay-control --che", ["--check"]),
        ("tickrelay-control --config --che", []),
    ]:
        name = line.split()[0]
        script = (f"source {prefix}/share/bash-completion/completions/{name}; COMP_WORDS=({line});"
                  f"COMP_CWORD={line.count(' ')}; _{name.replace('-', '_')}; "
                  "echo ${COMPREPLY[@]}")
        assert run("bash", "-c", script).stdout.split() == offered, line


# One test, because each parallel worker that got a part of it would build everything again.
def test_the_installed_programs_play_and_have_manuals(prefix, fleet, developer, monkeypatch):
    check_manuals(prefix)
    check_completion(prefix)
    monkeypatch.setattr(processes, "BUILD", prefix / "bin")
    node = fleet.add_node()
    assert node.dataplane.command[0] == str(prefix / "bin/tickrelay-dataplane")
    assert fleet.bots(rooms=1, players=3, seconds=1)["frames_received"] > 0
    developer.start_relay(f"{prefix}/bin/tickrelay dev")
    assert developer.json(f"{prefix}/bin/tickrelay room create m ann")["tickets"]
