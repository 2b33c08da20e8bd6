"""The releases that have fixtures, and what it means to keep one's promises."""

import json
import shutil
from pathlib import Path

import pytest

from harness import ROOT, program, run

FOLDER = ROOT / "tests/compat"

# Members whose values differ from run to run, or are for people. Only their shapes are promised.
VARYING = {"boot", "bytes", "created_unix_ms", "frame", "frames", "history_kb_free", "id",
           "input_cells_free", "instance", "key_ids", "largest_room", "load", "logs", "message",
           "path", "players", "scratch_kb_free", "seats", "ticket", "tickets", "unix_ms", "version"}

# What CHANGELOG.md changes on purpose: a path's end, with its old and new values.
CHANGED = [("/settings/encrypt", False, True), ("/replays/max_age_days", "30", "0"),
           ("/dataplane/history_mb", "16384", "2048"), ("x_descriptors", "1024", "4096"),
           ("/gateway/max_connections", "8192", "16384"),
           ("/gateway/max_per_address", "256", "4096"), ("/rooms/0/history_kb", 189, 193)]

COMMITS = {"0.1": "a251c59"}


class Release:
    def __init__(self, name):
        self.name, self.folder = name, FOLDER / name

    def text(self, name):
        return (self.folder / name).read_text()

    def json(self, name):
        return json.loads(self.text(name))

    def build_library(self, folder):
        """This release's own libtickrelay, from the repository's history. Gives its folder."""
        archive = folder / "release.tar"
        try:
            run("git", "archive", "--output", archive, COMMITS[self.name], cwd=ROOT)
        except AssertionError:
            pytest.skip(f"this checkout's history lacks release {self.name}")
        shutil.unpack_archive(archive, folder / "release")
        run("meson", "setup", "build", "-Drelay=disabled", "-Doptimization=0", "-Ddebug=false",
            cwd=folder / "release")
        run("meson", "compile", "-C", "build", "tickrelay:shared_library", cwd=folder / "release")
        return folder / "release/build/client"

    def build_game(self, folder, libraries=None):
        """old_game.c with this release's header, by default on today's library."""
        libraries = libraries or Path(program("libtickrelay.so")).parent
        shutil.copy(self.folder / "tickrelay.h.txt", folder / "tickrelay.h")
        run("cc", "-I", folder, "-o", folder / "old_game", FOLDER / "old_game.c", "-L", libraries,
            f"-Wl,-rpath,{libraries}", "-ltickrelay", "-lsodium")
        return folder / "old_game"


RELEASES = [Release(sums.parent.name) for sums in sorted(FOLDER.glob("*/SHA256SUMS"))]


def _kind(value):
    return float if type(value) is int else type(value)


def losses(old, new, varying=(), exact=True, path=""):
    """
    What `new` lacks of `old`. It may have more members, and longer lists. Inside the members
    that are `varying`, and everywhere unless `exact`, only types count.
    """
    if not exact and None in (old, new):
        return []
    if any(path.endswith(end) and (old, new) == (was, now) for end, was, now in CHANGED):
        return []
    if _kind(old) != _kind(new) or (exact and _kind(old) not in (dict, list) and old != new):
        return [f"{path}: was {old!r}, is {new!r}"]
    if isinstance(old, list):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if not isinstance(old, dict):
        return []
    return [loss for key, value in old.items() for loss in (
        losses(value, new[key], varying, exact and key not in varying, f"{path}/{key}")
        if key in new else [f"{path}/{key}: is gone"])]
