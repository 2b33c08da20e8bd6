"""The docs' generated tables are current, their limits hold in TypeScript, and their links work."""

import json
import re

from harness import ROOT, program, run

CODE_BLOCK = re.compile(r"^```.*?^```", re.M | re.S)
# The TypeScript client's constants, and what tests/docs/tables.c calls each.
TYPESCRIPT_LIMITS = {
    "ACTORS_MAX": "actors",
    "DATAGRAM_MAX": "datagram", "DESYNC_LOG_MAX": "desync_log", "EVIDENCE_MAX": "evidence",
    "FRAME_BYTES_MAX": "frame", "INPUT_LEAD_FRAMES_MAX": "input_lead", "INPUT_MAX": "input",
    "LATEST_MAX": "latest", "LATEST_SEATS_MAX": "latest_addressees", "MESSAGE_MAX": "message",
    "PIECES_MAX": "pieces", "REPLAY_BLOCK_BYTES_MAX": "replay_block",
    "REPLAY_RECORDS_BYTES_MAX": "replay_records", "REPORT_TEXT_MAX": "result",
    "RESULT_MAX": "result", "SEATS_MAX": "seats"}


def pages():
    found = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
    for folder in ("client", "examples", "tests"):
        found += [page for page in (ROOT / folder).rglob("README.md")
                  if "node_modules" not in page.parts]
    return found


def anchors_of(page):
    """As GitHub makes them from the headings. A repeated one gets a number."""
    anchors = set()
    for heading in re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", page.read_text()), re.M):
        anchor = first = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while anchor in anchors:
            repeats += 1
            anchor = f"{first}-{repeats}"
        anchors.add(anchor)
    return anchors


def test_the_generated_tables_are_current():
    run(ROOT / "tests/docs/generate", "--check")


def test_typescript_has_the_same_limits_as_c():
    rows = [line.split("\t") for line in run(program("doc-tables")).stdout.splitlines()]
    in_c = {row[1]: int(row[2]) for row in rows if row[0] == "limits"}
    exported = json.loads(run("node", ROOT / "tests/docs/typescript-limits.mjs").stdout)
    for constant, limit in TYPESCRIPT_LIMITS.items():
        assert set(exported[constant]) == {in_c[limit]}, constant


def test_every_relative_link_and_anchor_resolves():
    broken = []
    for page in pages():
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", CODE_BLOCK.sub("", page.read_text())):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in anchors_of(target):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert not broken, "\n".join(broken)
