"""Reads what the programs say of themselves with --help."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Option:
    name: str
    value: str
    help: str


@dataclass
class Command:
    words: list[str]
    usage: str
    summary: str
    options: list[Option] = field(default_factory=list)
    subcommands: list["Command"] = field(default_factory=list)
    settings: dict[str, dict[str, str]] = field(default_factory=dict)


def output_of(program: Path, *words: str) -> str:
    return subprocess.run([str(program), *words], check=True, capture_output=True,
                          text=True).stdout


def read_settings(text: str) -> dict[str, dict[str, str]]:
    sections = re.findall(r"^  \[(\w+)\]\n((?:    .*\n)+)", text, re.M)
    return {name: dict(re.findall(r"^    (\w+) +(.*)", lines, re.M)) for name, lines in sections}


def read_command(program: Path, words: list[str]) -> Command:
    text = output_of(program, *words, "--help")
    usage, summary, *_ = text.split("\n\n")
    command = Command([program.name, *words], usage.removeprefix("Usage: "), summary,
                      settings=read_settings(text))
    for name, value, help in re.findall(r"^  (--\S+) (\S*) +(.*)", text, re.M):
        command.options.append(Option(name, value, help))
    if not command.options:
        command.subcommands = [read_command(program, name.split())
                               for name in re.findall(r"^  ([a-z-]+(?: [a-z-]+)?) ", text, re.M)]
    return command
