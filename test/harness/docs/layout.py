"""Holds the tree to the table of folders in docs/architecture.md.

A row of that table is a layer. A file includes only its own layer, those that its row names, and
what they may include. A public header is in the layer of the source file of its name.
"""

import re
import sys
from collections import Counter
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
LIB = ROOT / "lib"
PUBLIC = ROOT / "include" / "tensorad"
SOURCES = {".c", ".cpp", ".h", ".py"}
MOST_FILES = 20
WITHOUT_MLIR = ["Runtime", "Arrays"]


def read_layers():
    """Maps each layer, as a path under lib, to the layers that its row names."""
    section = (ROOT / "docs" / "architecture.md").read_text().split("\n## Folders\n")[1]
    rows = re.findall(r"^\| `([\w/]+)` \|.*\|(.*)\|$", section.split("\n## ")[0], re.MULTILINE)
    return {layer: re.findall(r"`([\w/]+)`", below) for layer, below in rows}


LAYERS = read_layers()


def sources(folder):
    return sorted(file for file in folder.rglob("*") if file.suffix in SOURCES)


@cache
def may_include(layer):
    return {layer}.union(*map(may_include, LAYERS[layer]))


@cache
def layer_of(file):
    """None for a public header that has no source file and could be in several layers."""
    if file.is_relative_to(PUBLIC):
        mirror = LIB / file.relative_to(PUBLIC)
        file = next(mirror.parent.rglob(f"{file.stem}.cpp"), mirror)
    layers = [layer for layer in LAYERS if file.is_relative_to(LIB / layer)]
    return max(layers, key=len, default=None)


def includes(file):
    return re.findall(r'^#include ["<](.*)[">]', file.read_text(), re.MULTILINE)


@cache
def included_layers(file):
    """Maps each layer that the file includes to a header of it."""
    found = {}
    for name in includes(file):
        places = (folder / name for folder in (file.parent, LIB, ROOT / "include"))
        header = next((place for place in places if place.exists()), None)
        if header and header.is_relative_to(PUBLIC.parent) and not layer_of(header):
            found |= included_layers(header)
        elif header:
            found[layer_of(header)] = name
    return found


def check_includes():
    for file in sources(LIB) + sources(PUBLIC):
        name, layer = file.relative_to(ROOT), layer_of(file)
        if not layer:
            if file.is_relative_to(LIB):
                yield f"{name} is in no folder of the table"
            continue
        for other, header in included_layers(file).items():
            if other not in may_include(layer):
                yield f"{name}: {layer} may not include {header}, of {other}"
        if layer in WITHOUT_MLIR and any(path.startswith("mlir") for path in includes(file)):
            yield f"{name}: {layer} may not include MLIR"


def check_folders():
    for layer in LAYERS:
        if not (LIB / layer).is_dir():
            yield f"the table lists lib/{layer}, which is not there"
    files = [file for top in ("include", "lib", "tools", "test") for file in sources(ROOT / top)]
    for folder, count in Counter(file.parent for file in files).items():
        if count > MOST_FILES:
            yield f"{folder.relative_to(ROOT)} holds {count} source files: split it by job"
    for file in files:
        if "Inputs" in file.relative_to(ROOT).parts:
            yield f"{file.relative_to(ROOT)}: Inputs holds only data"


if __name__ == "__main__":
    sys.exit("\n".join([*check_folders(), *check_includes()]) or None)
