"""Turns a release's header into C that compiles only if today's header keeps all of it."""

import re

# These differ by release or by platform.
FREE_MACROS = {"TICKRELAY_VERSION_NUMBER", "TICKRELAY_API", "TICKRELAY_INIT", "TICKRELAY_H"}


def _code(header):
    return re.sub(r"/\*.*?\*/", "", header, flags=re.S)


def _bodies(header, keyword):
    return dict(re.findall(rf"typedef {keyword} (\w+) {{(.*?)}}", _code(header), re.S))


def _fields(body):
    return re.findall(r"(\w+)(?:\[\w+\])?[,;]", body)


def prototypes(header):
    """By name."""
    found = re.findall(r"^(TICKRELAY_API [^(]*?(\w+)\(.*?;)", _code(header), re.M | re.S)
    return {name: prototype for prototype, name in found}


def _struct_claims(name, body, todays_body):
    old, fields = f"struct old_{name}", _fields(body)
    for field in fields:
        yield f"offsetof({name}, {field}) == offsetof({old}, {field})"
        yield (f"__builtin_types_compatible_p(__typeof__((({name} *)0)->{field}), "
               f"__typeof__((({old} *)0)->{field}))")
    yield f"sizeof({name}) {'>=' if fields[0] == 'size' else '=='} sizeof({old})"
    # In the old struct's padding, `size` would not tell whether a program had set it.
    for field in set(_fields(todays_body)) - set(fields):
        yield f"offsetof({name}, {field}) >= sizeof({old})"


def check_in_c(header, todays_header):
    """A macro, typedef or function may be declared twice only in the same way."""
    lines = ["#include <tickrelay.h>", *prototypes(header).values()]
    lines += re.findall(r"^typedef int\w* \w+;$", header, re.M)
    for line, name in re.findall(r"^(#define (\w+).*)", _code(header), re.M):
        if name not in FREE_MACROS:
            lines += [f"#ifndef {name}", f"#error {name} is gone", "#endif", line]
    claims = [f"{name} == {value}" for body in _bodies(header, "enum").values()
              for value, name in enumerate(re.findall(r"\w+", body))]
    todays = _bodies(todays_header, "struct")
    for name, body in _bodies(header, "struct").items():
        lines.append(f"struct old_{name} {{{body}}};")
        claims += _struct_claims(name, body, todays[name])
    return "\n".join(lines + [f'_Static_assert({claim}, "{claim}");' for claim in claims]) + "\n"
