"""Manual pages, in roff."""

from helps import Command, Option

SETTINGS_FILE = "tickrelay.conf"
SETTINGS_SYNTAX = (
    "Every tickrelay program reads /etc/tickrelay/tickrelay.conf, or the file that --config names. "
    "It has [section] headings, key = value lines, and comments that start with # or ;. "
    "A key that is unknown, set twice or left empty is an error.")


def section_of(program: str) -> int:
    return 1 if program == "tickrelay" else 8


def escape(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + escaped if escaped.startswith(".") else escaped


def item(name: str, value: str, text: str) -> list[str]:
    return [".TP", rf"\fB{escape(name)}\fR \fI{escape(value)}\fR", escape(text)]


def option_items(options: list[Option]) -> list[str]:
    return [line for option in options for line in item(option.name, option.value, option.help)]


def command_sections(program: Command) -> list[str]:
    lines = [".SH SYNOPSIS", escape(program.usage), ".SH DESCRIPTION", escape(program.summary)]
    shared = program.options or [
        option for option in program.subcommands[0].options
        if all(option in command.options for command in program.subcommands)]
    lines += [".SH OPTIONS", *option_items(shared)]
    if program.subcommands:
        lines.append(".SH COMMANDS")
    for command in program.subcommands:
        lines += [f'.SS "{escape(command.usage)}"', escape(command.summary)]
        lines += option_items([option for option in command.options if option not in shared])
    return [*lines, ".SH EXIT STATUS", "0 on success, 1 on failure, 2 for a wrong command line."]


def settings_sections(settings: dict[str, dict[str, str]]) -> list[str]:
    lines = [".SH DESCRIPTION", escape(SETTINGS_SYNTAX), ".SH SETTINGS"]
    for section, keys in settings.items():
        lines.append(f".SS [{section}]")
        lines += [line for key, text in keys.items() for line in item(key, "", text)]
    return lines


def pages(programs: list[Command], version: str, date: str, docs: str) -> dict[str, str]:
    """By their paths under the folder of manuals."""
    settings = next(program.settings for program in programs if program.settings)
    bodies = {(SETTINGS_FILE, 5): ("The settings of a relay", settings_sections(settings))}
    for program in programs:
        name = program.words[0]
        bodies[name, section_of(name)] = (program.summary, command_sections(program))

    written = {}
    for (name, section), (summary, body) in bodies.items():
        others = [rf"\fB{escape(other)}\fR({number})" for other, number in bodies if other != name]
        lines = [f'.TH {name.upper()} {section} {date} "{version}"', ".nh", ".ad l", ".SH NAME",
                 rf"{escape(name)} \- {escape(summary[0].lower() + summary[1:].rstrip('.'))}",
                 *body, ".SH SEE ALSO", ",\n".join(others), ".PP",
                 escape(f"The operator's guide and the other documents are in {docs}.")]
        written[f"man{section}/{name}.{section}"] = "\n".join(lines) + "\n"
    return written
