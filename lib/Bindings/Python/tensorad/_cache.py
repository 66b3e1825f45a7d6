"""Compiled code on disk. An entry is a file: a checksum, and then the value."""

import hashlib
import marshal
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
MOST_BYTES = 2 << 30
SUFFIX = ".tad"


def get_folder() -> Path | None:
    if (chosen := os.environ.get("TENSORAD_CACHE_DIR")) is not None:
        return Path(chosen) if chosen else None
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "tensorad")


def get_checksum(path: Path, data: bytes) -> bytes:
    """It covers the name, so that one entry cannot pass for another."""
    return hashlib.sha256(path.name.encode() + data).digest()


def read(path: Path) -> bytes | None:
    """Nothing if the entry is missing or damaged."""
    try:
        contents = path.read_bytes()
    except OSError:
        return None
    size = hashlib.sha256().digest_size
    if contents[:size] != get_checksum(path, data := contents[size:]):
        return None
    with suppress(OSError):
        os.utime(path)  # For `evict`.
    return data


def write(path: Path, data: bytes) -> None:
    """A reader finds either the whole entry or none."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The suffix lets `evict` find what a killed process has left.
    descriptor, draft = tempfile.mkstemp(SUFFIX, dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(get_checksum(path, data) + data)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def evict(folder: Path) -> None:
    """Keeps the entries that were used last."""
    entries = [(path.stat(), path) for path in folder.glob(f"*{SUFFIX}")]
    total = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        if (total := total + status.st_size) > MOST_BYTES:
            path.unlink(missing_ok=True)


def get_or_compute(key: object, compute: Callable[[], T]) -> T:
    """The `repr` of `key` must determine the value, which `marshal` must be able to write."""
    if not (folder := get_folder()):
        return compute()
    path = folder / (hashlib.sha256(repr(key).encode()).hexdigest() + SUFFIX)
    if data := read(path):
        stored: T = marshal.loads(data)
        return stored
    value = compute()
    # A full or read-only disk costs only the time to compile again.
    with suppress(OSError):
        write(path, marshal.dumps(value))  # type: ignore[arg-type]
        evict(folder)
    return value
