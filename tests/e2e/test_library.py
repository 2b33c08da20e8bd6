"""libtickrelay as a game's build meets it: installed, and as a Meson subproject."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import ROOT, run
from harness.game import SOURCE, Game, library_sources
from harness.header import INCLUDE, whole_header

STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror"]
QUICK = ["-Doptimization=0", "-Ddebug=false"]
HEADER = whole_header()


def copy_sources(folder):
    """Only what the library needs."""
    for part in "client", "protocol":
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("web", "csharp"))
    for name in "meson.build", "meson_options.txt":
        shutil.copy(ROOT / name, folder)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    sources, installed = tmp_path_factory.mktemp("sources"), tmp_path_factory.mktemp("prefix")
    copy_sources(sources)
    run("meson", "setup", "build", f"--prefix={installed}", "--libdir=lib", "-Drelay=disabled",
        *QUICK, cwd=sources)
    run("meson", "install", "-C", "build", cwd=sources, timeout=300)
    shutil.rmtree(sources)
    return installed


def pkg_config(prefix, *options):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    return run("pkg-config", *options, "tickrelay", env=environment).stdout.split()


def check_symbols(prefix):
    declared = set(re.findall(r"^TICKRELAY_API[^(]*\b(tickrelay_\w+)\(", HEADER, re.M))
    for name, table in ("libtickrelay.so", "--dynamic"), ("libtickrelay.a", "--extern-only"):
        listed = run("nm", table, "--defined-only", "--just-symbols", prefix / "lib" / name)
        assert set(listed.stdout.split()) == declared, name


def check_version(prefix, game):
    major, minor, patch = map(int, pkg_config(prefix, "--modversion")[0].split("."))
    number = 10000 * major + 100 * minor + patch
    assert f"version {number} {number}\n" in game.log()
    assert f"soname: [libtickrelay.so.{major}]" in run("readelf", "-d",
                                                       prefix / "lib/libtickrelay.so").stdout


def check_cmake(prefix, fleet, project):
    moved = shutil.copytree(prefix, project / "moved", symlinks=True)
    (project / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(game C)
        find_package(tickrelay 99 CONFIG QUIET)
        find_package(tickrelay 0.1 CONFIG REQUIRED)
        foreach(kind tickrelay static)
          add_executable(${kind} game.c)
          target_link_libraries(${kind} tickrelay::${kind})
        endforeach()""")
    run("cmake", "-B", "cmake", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={moved}", cwd=project)
    assert str(prefix) not in run("ninja", "-C", "cmake", "--verbose", cwd=project).stdout
    for kind in "tickrelay", "static":
        game = Game(fleet, project / "cmake" / kind)
        game.assert_plays()
        game.finish()
        assert re.search(r"(?s)log joined in epoch 1.*log closed: closed", game.log())


# One test, because each parallel worker that got a part of it would build the library again.
def test_an_empty_project_uses_the_installed_library(prefix, fleet, tmp_path):
    check_symbols(prefix)
    fleet.add_node("socket")
    shared = [*pkg_config(prefix, "--cflags", "--libs"), f"-Wl,-rpath,{prefix}/lib"]
    static = ["-static", *pkg_config(prefix, "--static", "--cflags", "--libs")]
    for language, source in (["gcc", "-std=c99"], "game.c"), (["g++"], "game.cpp"):
        shutil.copy(SOURCE, tmp_path / source)
        for linking in shared, static:
            run(*language, *STRICT, source, *linking, "-o", "game", cwd=tmp_path)
            needs = run("readelf", "-d", tmp_path / "game").stdout
            assert ("libtickrelay.so" in needs) == (linking is shared)
            game = Game(fleet, tmp_path / "game")
            game.assert_plays()
            game.finish()
            assert "replay a system call failed" in game.log()
            check_version(prefix, game)
    check_cmake(prefix, fleet, tmp_path)


def test_the_sources_use_no_gnu_extension():
    """MSVC has none. tests/windows/run also reads them in clang's MSVC mode."""
    sources = library_sources()
    run("clang", "-std=c11", "-D_GNU_SOURCE", "-pedantic-errors", "-Werror=vla", "-fsyntax-only",
        "-I", ROOT, *sources)
    headers = run("clang", "-MM", "-I", ROOT, *sources).stdout.split()
    for path in {word for word in headers if word.endswith((".c", ".h"))}:
        if not path.endswith(("protocol/compiler.h", "tickrelay/base.h")):
            source = Path(path).read_text()
            assert not re.search("__(builtin|attribute|typeof|int128)", source), path


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_header_is_strict_c_and_cpp(compiler):
    structs = re.findall(r"typedef struct (\w+) {\n\tsize_t size;", HEADER)
    assert "tickrelay_event" in structs
    uses = "".join(f"{{ {name} x = TICKRELAY_INIT({name}); (void)x; }}" for name in structs)
    source = f"#include <tickrelay.h>\nint main(void) {{ {uses} return 0; }}\n"
    check = [compiler, *STRICT, "-fsyntax-only", "-I", INCLUDE]
    for language, year in ("c", 99), ("c", 17), ("c++", 11), ("c++", 20):
        run(*check, "-x", language, f"-std={language}{year}", "-", input=source)
    refused = run(*check, "-fshort-enums", "-x", "c", "-", input=source, check=False)
    assert "enums_must_have_32_bits" in refused.stderr


def test_the_header_as_a_release_records_it_compiles_alone():
    run("cc", *STRICT, "-fsyntax-only", "-x", "c", "-", input=HEADER)


def test_a_subproject_needs_only_libsodium(fleet, tmp_path):
    copy_sources(tmp_path / "subprojects/tickrelay")
    shutil.copy(SOURCE, tmp_path)
    (tmp_path / "meson.build").write_text(
        "project('game', 'c')\n"
        "executable('game', 'game.c', dependencies: dependency('tickrelay'))\n")
    (tmp_path / "known").mkdir()
    shutil.copy(run("pkg-config", "--path", "libsodium").stdout.strip(), tmp_path / "known")
    # CMake is Meson's other way of finding zstd.
    environment = {**os.environ, "PKG_CONFIG_LIBDIR": str(tmp_path / "known"), "CMAKE": "false"}
    run("meson", "setup", "build", "--force-fallback-for=tickrelay", "-Ddefault_library=static",
        *QUICK, cwd=tmp_path, env=environment)
    commands = run("ninja", "-C", "build", "--verbose", "game", cwd=tmp_path, timeout=300).stdout
    [own] = [line for line in commands.splitlines() if line.endswith("-c ../game.c")]
    assert "_GNU_SOURCE" not in own and "-Wshadow" not in own

    fleet.add_node("socket")
    game = Game(fleet, tmp_path / "build/game")
    game.assert_plays()
    game.finish()
    assert "replay this library was built without zstd" in game.log()
