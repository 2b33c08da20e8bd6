#!/usr/bin/env python3
"""The last step of `meson install`: manual pages and completion, from the programs' own help."""

import os
import sys
import time
from pathlib import Path

sys.dont_write_bytecode = True

import completion  # noqa: E402
import helps  # noqa: E402
import man  # noqa: E402


def installed(folder: str) -> Path:
    """A folder from Meson's options, which may be absolute or within the prefix."""
    absolute = Path(os.environ["MESON_INSTALL_PREFIX"], folder)
    return Path(os.environ.get("DESTDIR", "") + str(absolute))


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def main(bindir: str, mandir: str, datadir: str) -> None:
    os.umask(0o022)
    paths = sorted(installed(bindir).glob("tickrelay*"))
    programs = [helps.read_command(path, []) for path in paths]
    version = helps.output_of(installed(bindir) / "tickrelay", "--version").strip()
    built = time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH", time.time())))
    docs = Path(os.environ["MESON_INSTALL_PREFIX"], datadir, "doc/tickrelay")
    pages = man.pages(programs, version, time.strftime("%Y-%m-%d", built), str(docs))
    for name, page in pages.items():
        write(installed(mandir) / name, page)
    for program in programs:
        write(installed(datadir) / "bash-completion/completions" / program.words[0],
              completion.script(program))


if __name__ == "__main__":
    main(*sys.argv[1:])
