"""
Sums JUnit reports into the closing line of tests/run: count_results.py STATUS REPORT...

STATUS is the runners'. A crash, or a leak found at exit, fails a runner but may be in no report.
"""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


if __name__ == "__main__":
    counts: Counter[str] = Counter()
    for report in map(Path, sys.argv[2:]):
        if report.exists():
            counts.update(map(outcome, ElementTree.parse(report).iter("testcase")))
        else:
            print(f"{report} is missing: those tests did not run")
            counts["failed"] += 1
    counts["failed"] = max(counts["failed"], int(sys.argv[1]))
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    sys.exit(counts["failed"] > 0)
