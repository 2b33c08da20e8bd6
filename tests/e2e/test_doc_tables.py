"""The manual's tables of counters and room settings say what the headers' tables do."""

import re

import pytest

from harness import ROOT


def rows_of(header, table):
    """(name, help) for each X(...) of a macro."""
    text = (ROOT / header).read_text().replace("\\\n", "")
    body = re.search(rf"#define {table}\(X\)(.*)", text)[1]
    rows = re.findall(r'X\((?:[A-Z0-9_]+, )?"?(\w+)"?,[^"]*"([^"]*)"\)', body)
    assert len(rows) == len(re.findall(r"\bX\(", body))
    return rows


@pytest.mark.parametrize("header, table, page", [
    ("protocol/counters.h", "DROPS", "operate/monitoring.md"),
    ("protocol/counters.h", "TOTALS", "operate/monitoring.md"),
    ("protocol/counters.h", "GAUGES", "operate/monitoring.md"),
    ("protocol/ipc.h", "NIC_TOTALS", "operate/monitoring.md"),
    ("protocol/ipc.h", "POOLS", "operate/monitoring.md"),
    ("gateway/counters.h", "GATEWAY_TOTALS", "operate/gateway.md"),
    ("gateway/counters.h", "GATEWAY_DROPS", "operate/gateway.md"),
    ("gateway/counters.h", "GATEWAY_CLOSES", "operate/gateway.md"),
    ("protocol/room_settings.h", "ROOM_SETTINGS", "reference/redis-api.md")])
def test_the_manual_has_every_row(header, table, page):
    documented = re.findall(r"^\| `(\w+)` \|(?:.*\|)? (.*) \|$",
                            (ROOT / "docs" / page).read_text(), re.M)
    missing = [f"| `{name}` | {meaning} |" for name, meaning in rows_of(header, table)
               if (name, meaning) not in documented]
    assert not missing, f"add to docs/{page}:\n" + "\n".join(missing)
