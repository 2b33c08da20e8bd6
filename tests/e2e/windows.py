"""The Windows build under Wine. Only tests/windows/run, which makes it, runs this file."""

import re

import pytest

from harness import ROOT, run
from harness.game import SOURCE, Game

FOLDER = ROOT / "build-windows"
PREFIX = FOLDER / "prefix"


def mingw(tool, *arguments):
    return run(f"x86_64-w64-mingw32-{tool}", *arguments).stdout


@pytest.fixture
def wine(monkeypatch):
    for name, value in {"WINEPREFIX": str(FOLDER / "wine"), "WINEDEBUG": "-all",
                        "WINEDLLOVERRIDES": "mscoree,mshtml="}.items():
        monkeypatch.setenv(name, value)
    run("wine", "wineboot", "--init", timeout=300)
    yield
    run("wineserver", "--wait")


def test_only_tickrelay_names_are_exported():
    table = mingw("objdump", "-p", PREFIX / "bin/tickrelay.dll").split("Pointer] Table")[1]
    exported = re.findall(r"\] (\w+)", table.split("\n\n")[0])
    archived = mingw("nm", "--extern-only", "--defined-only", "--just-symbols",
                     PREFIX / "lib/libtickrelay.a").split()
    assert exported and all(name.startswith("tickrelay_") for name in exported)
    assert {name for name in archived if not name.startswith(".refptr.")} == set(exported)


@pytest.mark.parametrize("linking", ["shared", "static"])
def test_a_match(wine, fleet, linking):
    libraries = {
        "shared": [f"-L{PREFIX}/lib", "-ltickrelay"],
        "static": ["-DTICKRELAY_STATIC", PREFIX / "lib/libtickrelay.a",
                   PREFIX / "bin/libsodium.dll"],
    }[linking]
    program = PREFIX / f"bin/game-{linking}.exe"
    mingw("gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{PREFIX}/include",
          SOURCE, *libraries, "-lws2_32", "-o", program)
    assert ("tickrelay.dll" in mingw("objdump", "-p", program)) == (linking == "shared")
    node = fleet.add_node("socket")
    node.lose(10, 10)
    game = Game(fleet, "wine", program)
    game.assert_plays()
    game.finish()
