"""Runs a module's cases: all of them, or those that the patterns on the command line name."""

import sys
import traceback
from contextlib import contextmanager
from fnmatch import fnmatch


def is_selected(name):
    return any(fnmatch(name, pattern) for pattern in sys.argv[1:] or ["*"])


def run_all(names, run):
    """Calls `run(name)` for each, also after a failure."""
    selected, failed = list(filter(is_selected, names)), []
    assert selected, "there is no such case"
    for name in selected:
        print(name, flush=True)
        try:
            run(name)
        except Exception:
            traceback.print_exc()
            failed.append(name)
    if failed:
        sys.exit(f"failed: {' '.join(failed)}")


def check_all(check, cases):
    """`cases` has the arguments of `check`, by name."""
    run_all(cases, lambda name: check(*cases[name]))


def run_tests(definitions):
    """The functions whose names start with `test_`."""
    run_all([name for name in definitions if name.startswith("test_")], lambda x: definitions[x]())


@contextmanager
def raises(kind, *parts):
    """The block must raise an exception whose message has each of `parts`."""
    try:
        yield
    except kind as error:
        assert all(part in str(error) for part in parts), error
    else:
        raise AssertionError(f"no {kind.__name__}")
