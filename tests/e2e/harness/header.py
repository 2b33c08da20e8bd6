"""The library's public header as text."""

import re

from .processes import ROOT

INCLUDE = ROOT / "client/c/include"


def whole_header():
    """tickrelay.h with its parts written in, so that it compiles alone."""
    seen = set()

    def expand(path):
        if path in seen:
            return ""
        seen.add(path)
        return re.sub(r'^#include "(.+)"\n', lambda found: expand(path.parent / found[1]),
                      path.read_text(), flags=re.M)

    return expand(INCLUDE / "tickrelay.h")
