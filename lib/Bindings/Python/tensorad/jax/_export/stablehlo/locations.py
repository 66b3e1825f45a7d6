"""Reduces each of JAX's tracebacks to the user's file and line.

An op of a library's function, or of its rule, gets the line that leads to it, if just one does.
"""

import re
import sysconfig
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
FRAME = re.compile(rf"(#loc\d*)|({STRING})(?::(\d+):(\d+))?")
ALIAS = re.compile(r"^(#loc\d*) = loc\((.*)\)\n", re.MULTILINE)
# A location that is not an alias holds only aliases. A string is matched so as to be skipped.
USE = re.compile(rf'{STRING}| loc\(((?:{STRING}|[^()"]|\([^()"]*\))*)\)')
SYMBOL = re.compile(rf"@({STRING}|[\w$.-]+)")
CALL = re.compile(r"call\b(.*) loc\((#loc\d*)\)$", re.MULTILINE)

EXPORTER = Path(__file__).parents[1]
# A traceback that goes on from these tells where the export was asked for.
TRACERS = {str(EXPORTER / "__init__.py"), str(EXPORTER / "rules" / "custom_call.py")}
LIBRARIES = (sysconfig.get_path("stdlib") + "/", str(EXPORTER.parents[1]) + "/", "<frozen ")

Frame = tuple[str, str, str]


@cache
def is_users(file: str) -> bool:
    """The name of text that was parsed from memory is a dash."""
    is_installed = "/site-packages/" in file or "/dist-packages/" in file
    return file != "-" and not is_installed and not file.startswith(LIBRARIES)


def find_frames(location: str, aliases: dict[str, str]) -> Iterator[Frame]:
    """The innermost first."""
    for alias, file, line, column in FRAME.findall(location):
        if alias:
            yield from find_frames(aliases[alias], aliases)
        elif line:
            yield file[1:-1], line, column


def choose_frame(frames: Iterable[Frame]) -> Frame | None:
    for frame in frames:
        if frame[0] in TRACERS:
            break
        if is_users(frame[0]):
            return frame
    return None


def find_place(op: Any) -> str | None:
    frame = choose_frame(find_frames(str(op.location), {}))
    return frame and f"{frame[0]}:{frame[1]}"


def find_primitive(op: Any) -> str | None:
    """JAX names a location after the scopes and the primitive, as in `jit(f)/while/body/sin`."""
    found = re.match(r'loc\((?:callsite\()*"(?:[^"]*/)?(\w+):?"(?!:)', str(op.location))
    return found and found[1]


def find_origins(
    functions: dict[str, str], find_frame: Callable[[str], Frame | None]
) -> dict[str, set[Frame]]:
    """For each function, the user's lines that lead to it."""
    origins: dict[str, set[Frame]] = defaultdict(set)
    heirs: dict[str, list[str]] = defaultdict(list)
    for name, text in functions.items():
        for call, location in CALL.findall(text):
            for callee in SYMBOL.findall(call):
                if frame := find_frame(location):
                    origins[callee].add(frame)
                else:
                    heirs[name].append(callee)
    pending = list(origins)
    for name in pending:
        for heir in heirs[name]:
            if not origins[name] <= origins[heir]:
                origins[heir] |= origins[name]
                pending.append(heir)
    return origins


def print_module(module: Any) -> str:
    text = module.operation.get_asm(enable_debug_info=True) + "\n"
    aliases = dict(ALIAS.findall(text))
    text = ALIAS.sub("", text)
    # The module itself needs no location.
    head, *bodies = re.split(r"(?m)^(?=  func\.func )", text[: text.rindex("} loc(")])
    functions = {SYMBOL.findall(body[: body.index("\n")])[0]: body for body in bodies}
    find_frame = cache(lambda location: choose_frame(find_frames(location, aliases)))
    origins, places = find_origins(functions, find_frame), dict[Frame, str]()

    def rewrite(default: Frame | None, use: re.Match[str]) -> str:
        if not use[1]:
            return use[0]
        frame = find_frame(use[1]) or default
        return f" loc({places.setdefault(frame, f'#loc{len(places)}') if frame else 'unknown'})"

    parts = [USE.sub(partial(rewrite, None), head)]
    for name, body in functions.items():
        is_one_line = len({frame[:2] for frame in origins[name]}) == 1
        parts.append(USE.sub(partial(rewrite, min(origins[name]) if is_one_line else None), body))
    definitions = (f'{alias} = loc("{x[0]}":{x[1]}:{x[2]})\n' for x, alias in places.items())
    return "".join([*definitions, *parts, "}\n"])
