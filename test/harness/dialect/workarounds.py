"""Checks that the workarounds, their reproducers and docs/upstream.md name each other.

A comment in lib says `Reproducer: Folder/name.mlir`. That test says `Workaround: identifier`, and
either runs TensorAD too or says `Tested by: path`. If it says `Fixed in: 23`, so do the
workaround, by `TENSORAD_FIXED_IN(23)`, and the docs.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

REPRODUCER = re.compile(r"// Reproducer: (\S+)")
WORKAROUND = re.compile(r"^// Workaround: (\w+)$", re.MULTILINE)
TESTED_BY = re.compile(r"^// Tested by: (\S+)$", re.MULTILINE)
FIXED_IN = re.compile(r"^// Fixed in: (\d+)$", re.MULTILINE)
RUNS_STOCK = re.compile(r"^// RUN: .*\bmlir-opt\b", re.MULTILINE)
RUNS_OURS = re.compile(r"^// RUN: .*(%expect|tensor-opt|tensor-run)", re.MULTILINE)


def mentions(text, identifier):
    return re.search(rf"\b{identifier}\b", text) is not None


def check_reproducer(root, text, sources, row):
    """`sources` are the texts of the files that name it, and `row` is its line in the docs."""
    if not sources:
        yield "no comment in lib names it"
    if not RUNS_STOCK.search(text):
        yield "it does not run mlir-opt"
    tests = TESTED_BY.findall(text)
    if not tests and not RUNS_OURS.search(text):
        yield "nothing shows that the workaround works"
    for test in tests:
        if not (root / "test" / test).is_file():
            yield f"test/{test} does not exist"
    identifiers = WORKAROUND.findall(text)
    if not identifiers:
        yield "it names no workaround"
    for identifier in identifiers:
        if not any(mentions(source, identifier) for source in sources):
            yield f"{identifier} is in no file that names it"
        if not mentions(row, identifier):
            yield f"docs/upstream.md does not list it with {identifier}"
    releases = FIXED_IN.findall(text)
    if releases != re.findall(r"\(fixed in (\d+)\)", row):
        yield "docs/upstream.md disagrees about the release that fixed it"
    for release in releases:
        if not any(f"TENSORAD_FIXED_IN({release})" in source for source in sources):
            yield f"its workaround is still compiled for MLIR {release}"


def find_faults(root):
    folder = root / "test/Dialect/Workarounds"
    citing = defaultdict(list)
    for path in sorted((root / "lib").rglob("*")):
        if path.suffix not in (".cpp", ".h"):
            continue
        text = path.read_text()
        if "LLVM_VERSION_M" in text and path.name != "Compatibility.h":
            yield f"{path} tests MLIR's version, which only Compatibility.h may"
        names = REPRODUCER.findall(text)
        if not names and path.suffix == ".cpp" and "Workarounds" in path.relative_to(root).parts:
            yield f"{path} names no reproducer"
        for name in names:
            citing[name].append(text)
            if not (folder / name).is_file():
                yield f"{path} names {name}, which does not exist"

    manual = (root / "docs/upstream.md").read_text()
    rows = {
        row[1]: row[0]
        for row in re.finditer(r"^\|.*/Workarounds/(\S+\.mlir)\)", manual, re.MULTILINE)
    }
    reproducers = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.mlir")}
    assert reproducers, f"no reproducers in {folder}"
    for name in sorted(rows.keys() - reproducers.keys()):
        yield f"docs/upstream.md lists {name}, which does not exist"
    for name, path in sorted(reproducers.items()):
        for fault in check_reproducer(root, path.read_text(), citing[name], rows.get(name, "")):
            yield f"{name}: {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(Path(sys.argv[1]).resolve())) or None)
