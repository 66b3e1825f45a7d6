"""Fails unless each `tad-*` pass of tensor-opt runs by itself in some FileCheck test.

The argument is the folder of the tests.
"""

import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

DIRECTIVE = re.compile(r"\b(RUN|DEFINE|REDEFINE): *(.*)")
PASS = re.compile(r"(?<![\w-])(?:--)?(tad-[a-z-]+)")


def registered_passes():
    usage = subprocess.run(["tensor-opt", "--help"], capture_output=True, text=True, check=True)
    passes = usage.stdout.partition("Passes:")[2].partition("Pass Pipelines:")[0]
    return set(re.findall(r"^ +--(tad-[a-z-]+)", passes, re.MULTILINE))


def commands(test):
    """The RUN lines of a test, joined where they continue, with its own substitutions made."""
    definitions, pending = {}, ""
    for kind, text in DIRECTIVE.findall(test):
        pending += text.rstrip()
        if pending.endswith("\\"):
            pending = pending[:-1]
            continue
        line, pending = pending, ""
        if kind == "RUN":
            for name, value in reversed(definitions.items()):
                line = line.replace(name, value)
            yield line
        else:
            name, _, value = line.partition("=")
            definitions[name.strip()] = value.strip()


def checked_passes(command):
    """The passes that are the only one of a tensor-opt whose output FileCheck reads."""
    stages = [stage.strip() for stage in command.split("|")]
    for stage, reader in pairwise(stages):
        passes = set(PASS.findall(stage))
        if stage.startswith("tensor-opt") and reader.startswith("FileCheck") and len(passes) == 1:
            yield from passes


def main():
    registered = registered_passes()
    if not registered:
        sys.exit("tensor-opt --help lists no tad pass")
    checked = {
        name
        for path in Path(sys.argv[1]).rglob("*")
        if path.suffix in (".mlir", ".test") and path.parent.name != "Inputs"
        for command in commands(path.read_text(errors="replace"))
        for name in checked_passes(command)
    }
    if missing := sorted(registered - checked):
        sys.exit("no FileCheck test runs these passes by themselves:\n  " + "\n  ".join(missing))


if __name__ == "__main__":
    main()
