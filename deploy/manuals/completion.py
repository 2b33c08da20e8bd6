"""Completion for bash, which zsh can load too with bashcompinit."""

import shlex
from pathlib import Path

from helps import Command


def offers(program: Command) -> dict[str, list[str]]:
    """What may follow each run of command words. A flag that takes a value ends in =VALUE."""
    table: dict[str, list[str]] = {}
    for command in [program, *program.subcommands]:
        for depth in range(1, len(command.words)):
            following = table.setdefault(" ".join(command.words[:depth]), [])
            if command.words[depth] not in following:
                following.append(command.words[depth])
        flags = [f"{option.name}={option.value}".rstrip("=") for option in command.options]
        table[" ".join(command.words)] = flags or ["--help", "--version"]
    return table


def script(program: Command) -> str:
    rows = [f"\t\t[{shlex.quote(words)}]={shlex.quote(' '.join(following))}"
            for words, following in offers(program).items()]
    template = Path(__file__).with_name("completion.bash.in").read_text()
    name = program.words[0]
    return (template.replace("@offers@", "\n".join(rows)).replace("@program@", name)
            .replace("@function@", "_" + name.replace("-", "_")))
