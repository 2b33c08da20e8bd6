"""The releases that have fixtures, and what it means to keep one's promises."""

import json
import shutil
from pathlib import Path

from harness import ROOT, program, run

FOLDER = ROOT / "tests/compat"

# Members whose values differ from run to run, or are for people. Only their shapes are promised.
VARYING = {"boot", "bytes", "created_unix_ms", "frame", "frames", "history_kb_free", "id",
           "input_cells_free", "instance", "key_ids", "largest_room", "load", "logs", "message",
           "path", "players", "scratch_kb_free", "seats", "ticket", "tickets", "unix_ms", "version"}


class Release:
    def __init__(self, name):
        self.name, self.folder = name, FOLDER / name

    def text(self, name):
        return (self.folder / name).read_text()

    def json(self, name):
        return json.loads(self.text(name))

    def build_game(self, folder):
        """old_game.c with this release's header, on today's library."""
        libraries = Path(program("libtickrelay.so")).parent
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
    if _kind(old) != _kind(new) or (exact and _kind(old) not in (dict, list) and old != new):
        return [f"{path}: was {old!r}, is {new!r}"]
    if isinstance(old, list):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if not isinstance(old, dict):
        return []
    return [loss for key, value in old.items() for loss in (
        losses(value, new[key], varying, exact and key not in varying, f"{path}/{key}")
        if key in new else [f"{path}/{key}: is gone"])]
