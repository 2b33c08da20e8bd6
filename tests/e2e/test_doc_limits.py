"""docs/reference/limits.md gives the values that the sources' constants have, in every language."""

import re
from collections import defaultdict

from harness import ROOT

FOLDERS = "client common control dataplane gateway protocol rooms".split()
SUFFIXES = ".c", ".h", ".lua"
UNITS = {"KiB": 1 << 10, "MiB": 1 << 20, "µs": 1e-6, "ms": 1e-3, "s": 1}
TYPESCRIPT_NAMES = {
    "DATAGRAM_MAX": "DATAGRAM_BYTES_MAX", "INPUT_MAX": "INPUT_BYTES_MAX",
    "RESULT_MAX": "RESULT_BYTES_MAX", "REPORT_TEXT_MAX": "RESULT_BYTES_MAX",
    "DESYNC_LOG_MAX": "DESYNC_LOG_BYTES_MAX", "MESSAGE_MAX": "MESSAGE_DATA_BYTES_MAX",
    "LATEST_MAX": "LATEST_BYTES_MAX", "LATEST_SEATS_MAX": "LATEST_ADDRESSEES_MAX",
    "EVIDENCE_MAX": "EVIDENCE_BYTES_MAX"}


def find_definitions():
    """{name: {file: expression}}"""
    paths = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*.*")
             if path.suffix in SUFFIXES] + list((ROOT / "client/web/src").rglob("*.ts"))
    found = defaultdict(dict)
    for path in paths:
        text = path.read_text()
        if path.suffix == ".lua":
            pairs = [pair for names, values in re.findall(r"^local ([A-Z_, ]+) = (.*)", text, re.M)
                     for pair in zip(names.split(", "), values.replace("'", "").split(", "))]
        else:
            pairs = re.findall(r"\b([A-Z][A-Z_]+) = ([^,;}\n]+)", text)
        for name, expression in pairs:
            found[name][path] = expression
    return found


DEFINITIONS = find_definitions()


def value_of(name, near=None):
    """As the file `near` has it, or else the only file that does, TypeScript's copies aside."""
    places = DEFINITIONS[name]
    if near not in places:
        candidates = [path for path in places if path.suffix != ".ts"] or list(places)
        assert len(candidates) == 1, f"{name} is defined in {candidates}; link to one"
        near = candidates[0]
    return eval(re.sub(r"[A-Z][A-Z_]+", lambda other: str(value_of(other[0], near)), places[near]))


def in_seconds(name, value):
    return value * next((UNITS[unit] for word, unit in (("US", "µs"), ("MS", "ms"))
                         if word in name.split("_")), 1)


def rows():
    """(the value's cell, the constants' names with their links)"""
    for line in (ROOT / "docs/reference/limits.md").read_text().splitlines():
        cells = line.split("|")
        if len(cells) == 6 and "`" in cells[4]:
            yield cells[2], re.findall(r"`(\w+)`(?:\]\(\.\./(.*?)\))?", cells[4])


def test_every_value_is_its_constant():
    for cell, constants in rows():
        stated = [int(digits.replace(",", "")) * UNITS.get(unit, 1)
                  for digits, unit in re.findall(r"(\d[\d,]*) ?(\w*)", cell)]
        assert [round(number, 6) for number in stated] == [
            round(in_seconds(name, value_of(name, ROOT / link)), 6)
            for name, link in constants], constants


def test_every_limit_of_the_formats_has_a_row():
    names = set(re.findall(r"(\w+_MAX) =", (ROOT / "protocol/limits.h").read_text()))
    follow_from_others = {"RECORD_BYTES_MAX"}
    assert names - {name for _, row in rows() for name, _ in row} == follow_from_others


def test_typescript_has_the_same_limits():
    documented = {name for _, row in rows() for name, link in row if not link}
    for name in documented | set(TYPESCRIPT_NAMES):
        copies = [path for path in DEFINITIONS[name] if path.suffix == ".ts"]
        assert copies or name not in TYPESCRIPT_NAMES
        for path in copies:
            assert value_of(name, path) == value_of(TYPESCRIPT_NAMES.get(name, name)), name
