"""The Windows build under Wine. Only tests/windows/run, which makes it, runs this file."""

import re

import pytest

from harness import ROOT, run
from harness.game import SOURCE, Game, library_sources
from harness.header import INCLUDE

FOLDER = ROOT / "build-windows"
PREFIX = FOLDER / "prefix"
TOOLS = ROOT / "client/csharp/Tools~"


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


def test_cmake_finds_the_windows_libraries(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(game C)
        find_package(tickrelay CONFIG REQUIRED)
        foreach(kind tickrelay static)
          add_executable(${{kind}} {SOURCE})
          target_link_libraries(${{kind}} tickrelay::${{kind}} ws2_32)
        endforeach()""")
    run("cmake", "-B", "build", "-G", "Ninja", "-DCMAKE_SYSTEM_NAME=Windows",
        "-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc",
        f"-DCMAKE_PREFIX_PATH={PREFIX};{FOLDER}/sodium/Library", cwd=tmp_path)
    run("ninja", "-C", "build", cwd=tmp_path)
    assert "tickrelay.dll" in mingw("objdump", "-p", tmp_path / "build/tickrelay.exe")


def test_clang_reads_the_sources_in_its_msvc_mode(tmp_path):
    """There are no Microsoft headers here, so MinGW's stand in."""
    (tmp_path / "zstd.h").symlink_to("/usr/include/zstd.h")
    (tmp_path / "zstd_errors.h").symlink_to("/usr/include/zstd_errors.h")
    # MinGW's headers need GNU's keywords, so the system's are read before those are taken away.
    (tmp_path / "intrin.h").touch()  # its winsock2.h has declared those
    (tmp_path / "system.h").write_text("".join(
        f"#include <{name}.h>\n" for name in
        "assert errno inttypes limits math stdarg stdio stdlib string winsock2 ws2tcpip "
        "sodium zstd".split()) + "#undef __GNUC__\n")
    run("clang", "--driver-mode=cl", "--target=x86_64-pc-windows-msvc", "/Zs", "/std:c11", "/WX",
        "/clang:-Wgnu", "/clang:-Wvla", "/DNOMINMAX", "/DTICKRELAY_BUILDING_DLL", f"/I{ROOT}",
        "/clang:-fgnuc-version=12", f"/I{tmp_path}", f"/imsvc{FOLDER}/sodium/Library/include",
        "/imsvc/usr/share/mingw-w64/include", "/FIsystem.h", "--", *library_sources())


def test_the_unity_package_has_libraries_that_play(wine, fleet, tmp_path):
    run("tar", "xf", *FOLDER.glob("com.tickrelay.client-*.tgz"), cwd=tmp_path)
    package = tmp_path / "package"
    assets = [path for path in package.rglob("*") if path.suffix != ".meta" and "~" not in
              str(path.relative_to(package))]
    assert all(path.with_name(path.name + ".meta").exists() for path in assets)
    linux, windows = package / "Plugins/Linux", package / "Plugins/Windows"
    assert "sodium" not in run("ldd", linux / "libtickrelay.so").stdout
    (linux / "libtickrelay.so.0").symlink_to("libtickrelay.so")
    run("cc", "-I", INCLUDE, SOURCE, f"-L{linux}", "-ltickrelay", f"-Wl,-rpath,{linux}",
        "-o", linux / "game")
    mingw("gcc", "-I", INCLUDE, SOURCE, windows / "tickrelay.dll", "-lws2_32",
          "-o", windows / "game.exe")
    fleet.add_node("socket")
    for command in [linux / "game"], ["wine", windows / "game.exe"]:
        game = Game(fleet, *command)
        game.assert_plays()
        game.finish()


def test_the_android_recipe_aligns_to_16_kb(tmp_path):
    run(TOOLS / "build-plugin", "android", tmp_path, timeout=300)
    segments = run("readelf", "-lW", tmp_path / "libtickrelay.so").stdout
    assert set(re.findall(r"LOAD .* (\w+)\n", segments)) == {"0x4000"}
