"""A fleet of the end-to-end harness, in a network namespace, for a benchmark of real clients."""

import os
import sys
import tempfile
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path

import programs

sys.path.append(str(programs.ROOT / "tests/e2e"))
os.environ.setdefault("TICKRELAY_BUILD", str(programs.ROOT / "build-bench"))

from harness import Fleet, network  # noqa: E402


@contextmanager
def fleet():
    """Its logs are shown only after a failure."""
    programs.build("dataplane/tickrelay-dataplane", "control/tickrelay-control", "cli/tickrelay",
                   "gateway/tickrelay-gateway", "shared-library")
    programs.build_npm_package()
    network.gain_privileges()
    network.enter_new_namespace()
    logs = StringIO()
    try:
        with tempfile.TemporaryDirectory(prefix="tickrelay-") as folder, redirect_stdout(logs):
            with Fleet(Path(folder)) as made:
                yield made
    except Exception:
        print(logs.getvalue(), file=sys.stderr)
        raise
