"""The commands `tensor-opt` and `tensor-run` of an installed package.

The extension module holds both tools, so that there is one copy of LLVM. It is loaded as a
library and not imported: a tool needs neither NumPy nor anything that the module registers.
"""

import ctypes
import os
import signal
import sys
from importlib.util import find_spec


def run(symbol: str) -> int:
    # Undo what Python does to signals as it starts.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    module = find_spec("tensorad._core")
    assert module is not None, "the package is installed without its extension module"
    main = ctypes.CDLL(module.origin)[symbol]
    words = (ctypes.c_char_p * (len(sys.argv) + 1))(*map(os.fsencode, sys.argv), None)
    return int(main(len(sys.argv), words))


def tensor_opt() -> int:
    return run("tensor_opt_main")


def tensor_run() -> int:
    return run("tensor_run_main")
